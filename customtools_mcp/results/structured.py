"""Parsing output as JSON, and checking it against its schema."""

import gc
import json
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic_core import from_json

from customtools_mcp.definitions import json_schema, output_schema
from customtools_mcp.definitions.diagnostics import dotted
from customtools_mcp.definitions.model import Output
from customtools_mcp.definitions.tree import KeyPath
from customtools_mcp.failures import Code, Failure

MAX_DEPTH = 64
_LARGEST_EXACT_INTEGER = 2**53 - 1  # In JavaScript, which most clients are written in.


class Structured(NamedTuple):
    fields: dict[str, Any]  # The value as MCP carries it.
    has_large_integers: bool

    def with_notes(self, notes: list[str]) -> dict[str, Any]:
        """Return the fields with the notes among them, for a client that shows nothing else."""
        if self.has_large_integers:
            integers = _large_integers(self.fields, ())
            notes = [*notes, "[exact integers, which a client may round]", *integers]
        if not notes:
            return self.fields
        key = output_schema.NOTES_KEY
        if key in self.fields:
            notes = [*notes, f"[the program's own {key}]", str(self.fields[key])]
        others = {name: value for name, value in self.fields.items() if name != key}
        return {key: "\n".join(notes), **others}


def parse(text: str, output: Output, source: str) -> Structured:
    """Parse and check the text. `source` names it in a failure."""
    text, schema = text.removeprefix("\ufeff"), output.json_schema
    try:
        value: Any
        if output.parse == "jsonl":
            value = _parse_lines(text)
        else:
            value = _parse_value(text)
        has_large_integers = _survey(value)
    except ValueError as error:
        raise Failure(Code.INVALID_JSON_OUTPUT, f"{source} is not valid JSON: {error}") from None
    fault = None if schema is None else json_schema.mismatch(schema, value)
    if fault:
        raise Failure(Code.OUTPUT_SCHEMA_MISMATCH, f"{source} breaks `output.schema` {fault}")
    is_wrapped = not isinstance(value, dict) if schema is None else output_schema.is_wrapped(schema)
    return Structured({"result": value} if is_wrapped else value, has_large_integers)


def is_bare_json(text: str) -> bool:
    try:
        return not isinstance(json.loads(text), dict)
    except json.JSONDecodeError:
        return False
    except (ValueError, RecursionError):  # Too long a number or too deep for Python, but not for others.
        return True


def _parse_value(text: str) -> Any:
    """Nothing else runs during this, and the collector would double its time and find nothing."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return from_json(text, allow_inf_nan=False, cache_strings="keys")
    finally:
        if was_collecting:
            gc.enable()


def _parse_lines(text: str) -> list[Any]:
    values = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                values.append(_parse_value(line))
        except ValueError as error:
            raise ValueError(str(error).replace("at line 1 ", f"at line {number} ")) from None
    return values


def _survey(value: object) -> bool:
    """Say whether there is a large integer. Raise ValueError for what can't be sent."""
    has_large_integers, level = False, [value]
    for _ in range(MAX_DEPTH + 1):
        inner: list[object] = []
        for each in level:
            if type(each) is dict:
                inner += each.values()
            elif type(each) is list:
                inner += each
            elif type(each) is int:
                has_large_integers |= abs(each) > _LARGEST_EXACT_INTEGER
            elif type(each) is float and math.isinf(each):
                raise ValueError("a number is too large")
        if not inner:
            return has_large_integers
        level = inner
    raise ValueError(f"it is nested deeper than {MAX_DEPTH} levels")


def _large_integers(value: object, path: KeyPath) -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _large_integers(each, (*path, key[:100]))
    elif isinstance(value, list):
        for index, each in enumerate(value):
            yield from _large_integers(each, (*path, index))
    elif isinstance(value, int) and abs(value) > _LARGEST_EXACT_INTEGER:
        yield f"{dotted(path)[-200:]} = {value}"
