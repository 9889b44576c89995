"""stdout as JSON, held to its schema."""

import math
from typing import Any

from pydantic_core import from_json

from customtools_mcp.definitions import output_schema
from customtools_mcp.failures import Code, Failure

MAX_DEPTH = 64


def structured_content(stdout: str, schema: output_schema.Schema | None) -> dict[str, Any]:
    try:
        value = from_json(stdout.removeprefix("\ufeff"), allow_inf_nan=False)
        _check_sendable(value)
    except ValueError as error:
        raise Failure(Code.INVALID_JSON_OUTPUT, f"stdout is not valid JSON: {error}") from None
    if schema is not None and (fault := output_schema.mismatch(schema, value)):
        raise Failure(Code.OUTPUT_SCHEMA_MISMATCH, f"stdout breaks `output.schema` {fault}")
    is_wrapped = not isinstance(value, dict) if schema is None else output_schema.is_wrapped(schema)
    return {"result": value} if is_wrapped else dict(value)


def _check_sendable(value: object) -> None:
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH + 1):
        if any(type(each) is float and math.isinf(each) for each in level):
            raise ValueError("a number is too large")
        holders = (each.values() if type(each) is dict else each for each in level if type(each) in (dict, list))
        if not (level := [item for holder in holders for item in holder]):
            return
    raise ValueError(f"it is nested deeper than {MAX_DEPTH} levels")
