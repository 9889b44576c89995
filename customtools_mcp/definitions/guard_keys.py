"""Reading the guard keys of a definition, valid or not. They are marked on the model, with `Guard`."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from customtools_mcp.definitions.diagnostics import nearest
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Guard, Model, Parameter, Piece
from customtools_mcp.definitions.tree import Text, is_null

_LISTS_OF_PIECES = ("args", "concat", "file")


class GuardValue(NamedTuple):
    path: tuple[str, ...]  # It has no list indexes, so moving a piece changes no guard.
    kind: Guard
    value: Any  # As the model reads it, or as written if the model refuses it.
    is_redundant: bool  # Leaving the key out would mean the same.


def guards_of(model: Model) -> list[GuardValue]:
    """Return the guard keys that the author wrote."""
    return guards_in(type(model), model.written())


def guards_in(model: type[Model], data: object) -> list[GuardValue]:
    """Return the guard keys in a parsed mapping or in JSON data. A misspelt one counts too."""
    return sorted(_find(model, data, ()), key=lambda guard: guard.path)


def adds_to_the_sandbox(definition: Definition) -> bool:
    """Whether it has any confinement or credential beyond the sandbox that it inherits."""
    for guard in guards_of(definition.tool):
        is_inherited = guard.path == ("sandbox",) and guard.value == "inherit"
        if guard.kind in (Guard.CONFINEMENT, Guard.CREDENTIALS) and not is_inherited:
            return True
    return bool(definition.shell or definition.settings.pass_env)


def _find(model: type[Model], data: object, within: tuple[str, ...]) -> Iterator[GuardValue]:
    if not isinstance(data, Mapping):
        return
    for written, value in data.items():
        key = str(written) if written in model.attributes() else nearest(written, model.attributes())
        if key is None or (isinstance(value, Text) and is_null(value) and value != "~"):
            continue
        if key in model.guard_keys():
            yield _read(model, (*within, key), value)
        elif key == "parameters" and isinstance(value, Mapping):
            for name, parameter in value.items():
                yield from _find(Parameter, parameter, (key, str(name)))
        elif key in _LISTS_OF_PIECES and isinstance(value, list):
            for piece in value:
                yield from _find(Piece, piece, ("args",))


def _read(model: type[Model], path: tuple[str, ...], written: object) -> GuardValue:
    kind, attribute = model.guard_keys()[path[-1]], model.attributes()[path[-1]]
    try:
        value = _reader(model, attribute).validate_python(written)
    except ValidationError:
        value = written
    # A confinement key that is left out is inherited, so stating even its default decides something.
    is_redundant = kind != Guard.CONFINEMENT and value == model.model_fields[attribute].default
    return GuardValue(path, kind, value, is_redundant)


@cache
def _reader(model: type[Model], attribute: str) -> TypeAdapter[Any]:
    return TypeAdapter(model.model_fields[attribute].rebuild_annotation())
