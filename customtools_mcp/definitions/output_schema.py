"""A tool's `output.schema`: checking it, publishing it, and holding output to it. Nothing is ever fetched."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from customtools_mcp.definitions import patterns
from customtools_mcp.definitions.diagnostics import dotted

Schema = dict[str, Any]

_HOLD_DATA = ("const", "enum", "default", "examples")
_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")


def is_wrapped(schema: Schema) -> bool:
    """MCP carries only objects, so any other output travels as {"result": …}."""
    return schema.get("type") != "object"


def published(schema: Schema) -> Schema:
    from copy import deepcopy

    schema = deepcopy(schema)
    if not is_wrapped(schema):
        # Some clients fail the whole tool list over a property whose schema is true or false.
        for name, inner in schema.get("properties", {}).items():
            if isinstance(inner, bool):
                schema["properties"][name] = {} if inner else {"not": {}}
        return schema
    schema.pop("$id", None)
    for inner in _subschemas(schema):
        if (reference := inner.get("$ref", "")) == "#" or reference.startswith("#/"):
            inner["$ref"] = f"#/properties/result{reference[1:]}"
    dialect = {"$schema": schema.pop("$schema")} if "$schema" in schema else {}
    return {**dialect, "type": "object", "properties": {"result": schema}, "required": ["result"]}


def fault_in(schema: Schema) -> str | None:
    """Why the schema can't be used."""
    from jsonschema import SchemaError
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    try:
        _validator_class(_dialect(schema)).check_schema(schema, format_checker=None)
        resolver = Registry().resolver_with_root(Resource.from_contents(schema, DRAFT202012))
        for inner in _subschemas(schema):
            for pattern in [inner.get("pattern", ""), *inner.get("patternProperties", ())]:
                patterns.checked(pattern)
            if not (reference := inner.get("$ref", "#")).startswith("#"):
                return f"$ref {reference} is outside the schema, and none is ever fetched"
            resolver.lookup(reference)
    except SchemaError as error:
        return f"{dotted(tuple(error.path)) or 'the schema'}: {error.message}"
    except Unresolvable as error:
        return f"$ref {error.ref} leads nowhere"
    except (ValueError, TypeError, AttributeError) as error:
        return f"a pattern or reference {error}"
    return None


def mismatch(schema: Schema, value: object) -> str | None:
    """The first way in which `value` breaks the schema."""
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        error = next(_validator_class(_dialect(schema))(schema, registry=Registry()).iter_errors(value), None)
    except (RecursionError, Unresolvable):
        return "because a reference in the schema goes round in a circle or leads nowhere"
    if error is None:
        return None
    return f"at {error.json_path}: {error.message if len(error.message) < 300 else f'it fails `{error.validator}`'}"


def _dialect(schema: Schema) -> str:
    return str(schema.get("$schema", ""))


@cache
def _validator_class(dialect: str) -> Any:
    """jsonschema's validator, but with our linear-time `pattern` in place of its backtracking one."""
    from jsonschema import Draft202012Validator, ValidationError, validators

    def pattern(_validator: object, expression: str, value: object, _schema: object) -> Iterator[ValidationError]:
        if isinstance(value, str) and not patterns.found_in(expression, value):
            yield ValidationError(f"{value!r} does not match {expression!r}")

    base = validators.validator_for({"$schema": dialect}, default=Draft202012Validator)
    return validators.extend(base, {"pattern": pattern})  # type: ignore[no-untyped-call]


def _subschemas(schema: object) -> Iterator[Schema]:
    if isinstance(schema, list):
        for item in schema:
            yield from _subschemas(item)
    elif isinstance(schema, dict):
        yield schema
        for keyword, value in schema.items():
            if keyword in _HOLD_NAMED_SCHEMAS and isinstance(value, dict):
                yield from _subschemas(list(value.values()))
            elif keyword not in _HOLD_DATA:
                yield from _subschemas(value)
