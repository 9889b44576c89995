"""Reading a value as its declared type, the way that clients really send them and people really write them."""

import json
import math
import re
from collections.abc import Callable
from typing import Any, TypeAlias

from customtools_mcp.definitions.tree import Text, to_json

Scalar: TypeAlias = str | int | float | bool
Value: TypeAlias = Scalar | list[Scalar] | dict[str, Any]

_LONGEST_PATH = 4096
_DEEPEST_OBJECT = 64
_NUMBER = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_WHOLE = re.compile(r"([-+]?[0-9]{1,1000})(?:\.0*)?")
_BROKEN_ARRAY = re.compile(r"""\s*\[\s*["']""")  # Meant as a list, unlike `[id].tsx`.
_SURROGATE = re.compile("[\ud800-\udfff]")
_BOOLEANS = {"true": True, "false": False}
_YAML_BOOLEANS = {**_BOOLEANS, "yes": True, "no": False, "on": True, "off": False}


def read_value(value: object, kind: str, item_kind: str = "string") -> Value | None:
    """The value as a `kind`, or None if it counts as absent. A ValueError says what it should have been."""
    if value is None or (value == "" and kind != "string"):
        return None
    if kind == "object":
        return read_object(value)
    if kind == "array":
        return _array(value, item_kind)
    return _READERS[kind](value)


def read_scalar(value: object, kind: str) -> Scalar:
    if kind not in _READERS:
        raise ValueError(f"has no meaning for an {kind}")
    return _READERS[kind](value)


def read_object(value: object) -> dict[str, Any]:
    """A mapping, or its JSON text, as data that any JSON writer can write."""
    data = from_json_text(value)
    if not isinstance(data, dict):
        raise ValueError(f"must be a JSON object, not {brief(value)}")
    _check_writable(data, _DEEPEST_OBJECT)
    return dict(to_json(data))


def items_of(value: Value | None) -> list[Scalar]:
    """The scalars that a value holds."""
    if value is None or isinstance(value, dict):
        return []
    return value if isinstance(value, list) else [value]


def from_json_text(value: object) -> Any:
    """What `value` spells if it is JSON text, else `value` itself."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def as_text(value: Scalar) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value)


def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def brief(value: object) -> str:
    """A value to quote in a message. A long one is described, since a cut could leave half a secret unredacted."""
    if isinstance(value, list | dict):
        return "an array" if isinstance(value, list) else "an object"
    is_unquoted = isinstance(value, Text) and value and not value.style
    text = _SURROGATE.sub("\ufffd", str(value) if is_unquoted else compact_json(value))
    return text if len(text) <= 120 else f"a value of {len(str(value))} characters"


def _string(value: object) -> str:
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return as_text(value)
    if not isinstance(value, str):
        raise ValueError(f"must be a string, not {brief(value)}")
    if "\0" in value:
        raise ValueError("must not contain a NUL character")
    _check_surrogates(value)
    return str(value)


def _path(value: object) -> str:
    text = _string(value)
    if not text:
        raise ValueError("must not be an empty path")
    if len(text) > _LONGEST_PATH:
        raise ValueError(f"must be a path of at most {_LONGEST_PATH} characters")
    return text


def _array(value: object, item_kind: str) -> list[Scalar]:
    items = from_json_text(value)
    if not isinstance(items, list):
        if isinstance(value, dict) or (isinstance(value, str) and _BROKEN_ARRAY.match(value)):
            raise ValueError(f"must be an array, not {brief(value)}")
        items = [value]
    scalars = []
    for number, item in enumerate(items, 1):
        try:
            scalars.append(read_scalar(item, item_kind))
        except ValueError as error:
            raise ValueError(f"item {number} {error}") from None
    return scalars


def _check_writable(value: object, levels_left: int) -> None:
    if isinstance(value, dict | list):
        if not levels_left:
            raise ValueError(f"must not be nested deeper than {_DEEPEST_OBJECT} levels")
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_writable(inner, levels_left - 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"must not hold {brief(value)}, which JSON lacks")
    elif isinstance(value, str):
        _check_surrogates(value)


def _check_surrogates(text: str) -> None:
    if not text.isascii() and _SURROGATE.search(text):
        raise ValueError("must not contain half of a surrogate pair")


def _number(value: object, wanted: str = "a number") -> int | float:
    number = value
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        whole = _WHOLE.fullmatch(value.strip())
        number = int(whole[1]) if whole else float(value)
    if isinstance(number, float) and math.isfinite(number):
        return int(number) if number.is_integer() and abs(number) <= 2**53 else number
    if isinstance(number, int) and not isinstance(number, bool):
        return number
    raise ValueError(f"must be {wanted}, not {brief(value)}")


def _integer(value: object) -> int:
    number = _number(value, "an integer")
    if not isinstance(number, int):
        raise ValueError(f"must be an integer, not {brief(value)}")
    return number


def _boolean(value: object) -> bool:
    if isinstance(value, bool):
        return value
    words = _YAML_BOOLEANS if isinstance(value, Text) else _BOOLEANS
    if isinstance(value, str) and value.lower() in words:
        return words[value.lower()]
    raise ValueError(f"must be true or false, not {brief(value)}")


_READERS: dict[str, Callable[[object], Scalar]] = {
    "string": _string,
    "path": _path,
    "number": _number,
    "integer": _integer,
    "boolean": _boolean,
}
