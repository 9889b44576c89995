"""An item of `examples`."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from customtools_mcp.definitions.model.base import (
    Model,
    Pattern,
    Words,
    key,
)
from customtools_mcp.definitions.tree import to_json
from customtools_mcp.definitions.values import from_json_text
from customtools_mcp.failures import Code


def _arguments(value: object) -> object:
    return from_json_text(value or "{}") if isinstance(value, str) else to_json(value, keep_spelling=True)


class Expectation(Model):
    """What an example's result must be. Without `code`, it must also succeed."""

    contains: Words = key((), "Text, or a list of texts, that the result contains.")
    equals: str | None = key(None, "The whole of stdout. A final newline doesn't matter.")
    matches: Pattern | None = key(None, "A regular expression to find in the result.")
    as_json: Annotated[Any, BeforeValidator(to_json)] = key(None, "The JSON value that stdout holds.", alias="json")
    code: Code | None = key(None, "The failure code that the call ends with.")


class Example(Model):
    """A sample call. `customtools-mcp test` runs those that have `expect`."""

    name: str = key(..., "What the example shows.")
    args: Annotated[dict[str, Any], BeforeValidator(_arguments)] = key({}, "The call's arguments.")
    expect: Expectation | None = key(None, "What the result must be.")
