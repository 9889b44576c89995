"""Tables within tables, as every client's config has them once it is parsed."""

from collections.abc import Sequence
from typing import Any


def follow(value: Any, keys: Sequence[str]) -> tuple[tuple[str, ...], Any]:
    """As many of the keys as exist, one within the other, and the value that they lead to."""
    for depth, key in enumerate(keys):
        if not isinstance(value, dict) or key not in value:
            return tuple(keys[:depth]), value
        value = value[key]
    return tuple(keys), value


def nested(keys: Sequence[str], value: Any) -> Any:
    for key in reversed(keys):
        value = {key: value}
    return value
