"""`approval: {when: …}`. Values are compared by what they mean, so that no other spelling slips past."""

import os
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Choice, Piece, Tool
from customtools_mcp.definitions.slots import Slot
from customtools_mcp.definitions.values import Scalar, Value, as_text, items_of, read_scalar
from customtools_mcp.paths import identity_of, is_within


def needs_approval(definition: Definition, values: Mapping[str, Value], cwd: str, base: str) -> bool:
    """Whether these values need a person's yes. Their paths must have been confined already.

    `base` is the tool's own folder, which differs from `cwd` if the model picks that.
    """
    condition = definition.tool.approval
    if isinstance(condition, str):
        return condition == "always"
    for name, texts in condition.when.items():
        parameter = definition.tool.parameters[name]
        slots = [slot for slot in definition.slots if name in slot.names]
        pieces = [part for slot in slots for part in slot.parts if part.arg == name]
        listed = [read_scalar(text, parameter.scalar_type) for text in texts]
        given = items_of(values.get(name, _meaning_of_absence(name, definition.tool)))
        if parameter.type == "array":
            given = _as_the_program_splits(given, pieces)
        if parameter.scalar_type == "path":
            suffixes = {"", *(piece.suffix for piece in pieces)}
            guarded = _resolved(listed, suffixes, {base, cwd})
            is_met = _any_covers(guarded, _resolved(given, suffixes, {cwd}))
        else:
            meanings = {_meaning(value, slots) for value in listed}
            is_met = any(_meaning(value, slots) in meanings for value in given)
        if is_met:
            return True
    return False


def _meaning_of_absence(name: str, tool: Tool) -> Scalar | None:
    if isinstance(tool.cwd, Choice) and tool.cwd.arg == name:
        return "."
    return False if tool.parameters[name].type == "boolean" else None


def _as_the_program_splits(items: Sequence[Scalar], pieces: Iterable[Piece]) -> list[Scalar]:
    """Add the parts of each item that holds the separator, since the program will split it."""
    found = list(items)
    for piece in pieces:
        if piece.separator and not (piece.repeat or piece.as_json):
            for item in items:
                if isinstance(item, str):
                    found += item.split(piece.separator)
    return found


def _meaning(value: Scalar, slots: Sequence[Slot]) -> Hashable:
    if slots and all(slot.piece.map for slot in slots):  # Two keys may give the same elements.
        return tuple(slot.choices.get(value) for slot in slots)
    text = _folded(as_text(value)).strip()
    with suppress(ValueError):
        return read_scalar(text, "number")
    return text


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _resolved(paths: Sequence[Scalar], suffixes: set[str], folders: set[str]) -> set[str]:
    names = [os.path.expanduser(f"{path}{suffix}") for path in paths for suffix in suffixes]
    return {os.path.realpath(os.path.join(folder, name)) for folder in folders for name in names}


def _any_covers(listed: set[str], given: set[str]) -> bool:
    folders = [_folded(path) for path in listed]
    if any(is_within(_folded(path), folder) for path in given for folder in folders):
        return True
    return not _identities(listed).isdisjoint(_identities(given))


def _identities(paths: set[str]) -> set[tuple[int, int]]:
    return set(filter(None, map(identity_of, paths)))
