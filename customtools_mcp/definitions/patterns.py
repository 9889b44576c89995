"""Regular expressions, always in Rust's dialect: it matches in linear time, whatever a model sends."""

import re
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

# The syntax that means the same to Rust, JavaScript and Python.
_ESCAPE = r"\\[\\^$.|?*+()\[\]{}/nrt]"
_MEMBER = rf"(?:{_ESCAPE}|\\-|(?!&&|~~|\|\|)[^\\\[\]-])"
_CLASS = rf"\[\^?+-?(?:{_MEMBER}(?:-{_MEMBER})?)++-?\]"
_ATOM = rf"(?:[^\\^$.|?*+(\[\]{{}}]|{_ESCAPE}|{_CLASS})"
_REPEAT = r"(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??"
_PORTABLE = rf"(?:{_ATOM}(?:{_REPEAT})?|\((?:\?:)?|[|^$])*+"
# All three have these, but differ on which letters, digits and line ends they cover.
_SHORTHANDS = {".", *(rf"\{letter}" for letter in "dDwWsSb")}


@lru_cache(maxsize=4096)
def _compile(pattern: str) -> SchemaValidator:
    return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))


def checked(pattern: str) -> str:
    """The pattern, or a ValueError that says why it is none."""
    try:
        # Alone first, or `a)|(b` would pass and break out of its anchors.
        _compile(pattern)
        _compile(_anchored(pattern))
    except SchemaError as error:
        reason = str(error).rpartition("error: ")[2]
        raise ValueError(f"is not a valid regular expression (Rust's dialect): {reason}") from None
    return pattern


def found_in(pattern: str, text: str) -> bool:
    return _compile(pattern).isinstance_python(text)


def matches_whole(pattern: str, text: str) -> bool:
    return found_in(_anchored(pattern), text)


def is_portable(pattern: str) -> bool:
    """Whether JavaScript and Python read this valid pattern as we do."""
    return re.fullmatch(_PORTABLE, pattern) is not None


def compiles_everywhere(pattern: str) -> bool:
    tokens = re.findall(r"(?s)\\?.", pattern)
    return is_portable("".join("a" if token in _SHORTHANDS else token for token in tokens))


def _anchored(pattern: str) -> str:
    return rf"\A(?:{pattern})\z"
