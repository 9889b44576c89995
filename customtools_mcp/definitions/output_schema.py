"""A tool's `output.schema`, as clients get it. Some fail the whole tool list over one schema."""

from collections.abc import Iterator
from copy import deepcopy

from customtools_mcp.definitions import patterns
from customtools_mcp.definitions.json_schema import Schema

# In structured content, the key for the server's notes: stderr, an exit code, notices.
NOTES_KEY = "_customtools"

_REFUSE_OTHER_KEYS = ("additionalProperties", "unevaluatedProperties")
_MAY_REFUSE_ANY_KEY = ("propertyNames", "patternProperties", "maxProperties", "const", "enum", "not")
_APPLY_IN_PLACE = ("$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "if", "dependentSchemas", "dependencies")
_HOLD_DATA = ("const", "enum", "default", "examples", "dependentRequired")
_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies")
# With these, what a reference means depends on where the schema stands.
_SCOPES = ("$id", "id", "$dynamicRef", "$recursiveRef")


def is_wrapped(schema: Schema) -> bool:
    """MCP carries only objects, so any other output travels as {"result": …}."""
    return schema.get("type") != "object"


def published(schema: Schema) -> Schema:
    """The schema of the structured content. One that clients would misread is only enforced here."""
    schema = deepcopy(schema)
    if is_wrapped(schema):
        return _wrapped(schema)
    if not (_has_common_patterns(schema) and _can_take_notes(schema)):
        return {"type": "object"}
    if any(keyword in schema for keyword in _REFUSE_OTHER_KEYS):
        schema.setdefault("properties", {})[NOTES_KEY] = {"type": "string"}
    for name, inner in schema.get("properties", {}).items():
        if isinstance(inner, bool):
            schema["properties"][name] = {} if inner else {"not": {}}
    return schema


def _wrapped(schema: Schema) -> Schema:
    schema.pop("$id", None)
    dialect = {"$schema": schema.pop("$schema")} if "$schema" in schema else {}
    if not (_has_common_patterns(schema) and _can_move(schema)):
        schema = {}
    for inner in _subschemas(schema):
        reference = inner.get("$ref")
        if isinstance(reference, str) and reference[:2] in ("#", "#/"):
            inner["$ref"] = f"#/properties/result{reference[1:]}"
    return {**dialect, "type": "object", "properties": {"result": schema}, "required": ["result"]}


def _can_take_notes(schema: Schema) -> bool:
    """Whether naming the notes' key among its properties is enough to let it through."""
    if NOTES_KEY in schema.get("properties", {}) or any(keyword in schema for keyword in _MAY_REFUSE_ANY_KEY):
        return False
    if not any(keyword in schema for keyword in _APPLY_IN_PLACE):
        return True
    closing = {*_REFUSE_OTHER_KEYS, *_MAY_REFUSE_ANY_KEY}
    return not any(closing & inner.keys() for inner in _subschemas(schema))


def _can_move(schema: Schema) -> bool:
    for inner in _subschemas(schema):
        reference = inner.get("$ref")
        if isinstance(reference, str) and (not reference.startswith("#") or reference.startswith("#%")):
            return False
        if any(isinstance(inner.get(keyword), str) for keyword in _SCOPES):
            return False
    return True


def _has_common_patterns(schema: Schema) -> bool:
    found = []
    for inner in _subschemas(schema):
        found.append(inner.get("pattern"))
        if isinstance(inner.get("patternProperties"), dict):
            found += inner["patternProperties"]
    return all(patterns.compiles_everywhere(each) for each in found if isinstance(each, str))


def _subschemas(schema: object) -> Iterator[Schema]:
    """Unknown keywords count too, since a reference may lead there. So a value may be of any type."""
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
