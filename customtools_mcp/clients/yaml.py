"""Editing YAML, in the way that definitions are edited."""

from collections.abc import Sequence
from typing import Any

from customtools_mcp.definitions import reading
from customtools_mcp.definitions.edits.drafts import Delete, Operation, Set, draft
from customtools_mcp.definitions.edits.splicing import splice
from customtools_mcp.definitions.tree import to_json


def parse(text: str) -> Any:
    try:
        root = reading.parse(text).root
    except reading.Unreadable as error:
        line = text.count("\n", 0, error.span.start) + 1
        raise ValueError(f"{error}: line {line}") from error
    if root is None:
        return {}
    document = to_json(root)
    if not isinstance(document, dict):
        return document
    # A key with nothing under it is how an empty table looks once its entries are deleted.
    return {key: value for key, value in document.items() if value is not None}


def put(text: str, path: Sequence[str], value: object) -> str:
    return _edited(text, Set(tuple(path), value))


def remove(text: str, path: Sequence[str]) -> str:
    return _edited(text, Delete(tuple(path)))


def _edited(text: str, operation: Operation) -> str:
    parsed = reading.parse(text)
    return splice(text, parsed, draft(parsed.root, [operation]))
