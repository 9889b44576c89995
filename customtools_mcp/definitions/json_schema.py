"""Holding a value to an author's JSON Schema. Nothing is ever fetched."""

from typing import Any, NoReturn

from customtools_mcp.definitions.diagnostics import dotted

Schema = dict[str, Any]

_LONGEST_MESSAGE = 200


def fault_in(schema: Schema) -> str | None:
    """Why the schema can't be used."""
    try:
        _validator(schema)
    except ValueError as error:
        return _worded(error)
    return None


def mismatch(schema: Schema, value: object) -> str | None:
    """The first way in which `value` breaks the schema."""
    try:
        _validator(schema).validate(value)
    except ValueError as error:
        return _worded(error)
    return None


def _validator(schema: Schema) -> Any:
    import jsonschema_rs

    def refuse(_uri: str) -> NoReturn:
        raise ValueError("none is ever fetched")

    linear_time = jsonschema_rs.RegexOptions()
    return jsonschema_rs.validator_for(schema, retriever=refuse, pattern_options=linear_time, validate_formats=False)


def _worded(error: ValueError) -> str:
    message = str(getattr(error, "message", error))
    if len(message) > _LONGEST_MESSAGE:  # It starts with the whole value, and ends with what is wrong.
        message = f"… {message[-_LONGEST_MESSAGE:]}"
    place = dotted(("$", *getattr(error, "instance_path", ())))
    return f"at {place}: {message}"
