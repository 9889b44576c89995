"""Rules on the pieces in `args`."""

import re
from collections.abc import Iterator

from customtools_mcp.definitions.diagnostics import Problem, suggest
from customtools_mcp.definitions.model import Piece, Tool
from customtools_mcp.definitions.rules.shape import placeholder
from customtools_mcp.definitions.rules.tools import conflict
from customtools_mcp.definitions.slots import Slot
from customtools_mcp.definitions.tree import KeyPath
from customtools_mcp.definitions.variables import loads_code

_VALUE_KEYS = {"arg", "prefix", "suffix", "json", "encode", "omitIfEmpty", "allowLeadingDash", "allowResponseFile"}
# By the key that makes a piece what it is: the keys that such a piece may have.
_KEYS = {
    "literal": {"literal"},
    "flag": {"flag", "as"},
    "concat": {"concat", "option"},
    "arg": _VALUE_KEYS | {"option", "repeat", "join", "env", "stdin"},
    "stdin": {"stdin"},
}
_EXCLUSIVE = [("repeat", "join"), ("repeat", "json"), ("join", "json"), ("repeat", "env")]
_EXCLUSIVE += [("env", "stdin"), ("option", "env"), ("option", "stdin")]
_PIECE_SHAPES = "A piece is text, {arg: NAME}, {flag: NAME, as: -x}, {concat: [...]} or {stdin: json}."
_HOW_TO_PASS = {
    "bash": 'Add the piece {{arg: {name}}} to `args`, and write "$1" in the command.',
    "powershell": "Add the piece {{arg: {name}, env: {variable}}} to `args`, and write $env:{variable} in the command.",
    "cmd": "Add the piece {{arg: {name}, env: {variable}}} to `args`, and write !{variable}! in the command.",
}
_HOW_TO_PASS_IN_ARGV = "Write the piece {{arg: {name}}}; `prefix`, `suffix` or `concat` put text around the value."


def each_is_coherent(tool: Tool) -> Iterator[Problem]:
    for index, piece in enumerate(tool.args):
        if piece.model_fields_set != _KEYS["literal"] or piece.literal is None:
            yield from _piece_is_coherent(piece, ("args", index), tool, in_concat=False)


def _piece_is_coherent(piece: Piece, path: KeyPath, tool: Tool, *, in_concat: bool) -> Iterator[Problem]:
    given = piece.departures().keys() - ({"repeat"} if piece.repeat is False else set())
    kind = next((key for key in _KEYS if key in given), None)
    if kind is None or (kind == "stdin" and piece.stdin == "raw") or (kind == "concat" and not piece.concat):
        yield Problem("INVALID_PIECE", path, "this piece adds nothing", _PIECE_SHAPES)
        return
    allowed = _KEYS[kind] & (_VALUE_KEYS | {"literal"}) if in_concat else _KEYS[kind]
    for key in sorted(given - allowed):
        place = "inside `concat`" if in_concat else f"beside `{kind}`"
        yield conflict((*path, key), f"`{key}` has no meaning {place}", _PIECE_SHAPES)
    for one, other in _EXCLUSIVE:
        if one in given and other in given:
            yield conflict((*path, other), f"`{one}` and `{other}` exclude each other", "Keep one of them.")
    for index, part in enumerate(piece.concat or ()):
        yield from _piece_is_coherent(part, (*path, "concat", index), tool, in_concat=True)
    if kind in ("arg", "flag"):
        yield from _fits_its_parameter(piece, kind, path, tool, in_concat)


def _fits_its_parameter(piece: Piece, kind: str, path: KeyPath, tool: Tool, in_concat: bool) -> Iterator[Problem]:
    name = getattr(piece, kind)
    if (parameter := tool.parameters.get(name)) is None:
        hint = f"Declare it under `parameters`. {suggest(name, tool.parameters, 'parameters')}"
        yield Problem("UNKNOWN_PARAMETER", (*path, kind), f"`{name}` is not a parameter", hint)
    elif kind == "flag":
        if parameter.type != "boolean":
            yield conflict((*path, kind), f"a flag needs a boolean, and `{name}` is not one", f"Write {{arg: {name}}}.")
        if not piece.as_:
            yield Problem("MISSING_KEY", (*path, "as"), "a flag needs `as`", f"Write {{flag: {name}, as: --{name}}}.")
    elif parameter.type != "array":
        if piece.repeat or piece.join is not None:
            yield conflict((*path, "repeat" if piece.repeat else "join"), f"`{name}` is not an array")
    elif in_concat:
        yield conflict((*path, kind), f"`concat` takes scalars, and `{name}` is an array", "Use `prefix` and `suffix`.")
    elif piece.join is None and not (piece.repeat or piece.as_json or piece.stdin or parameter.items == "path"):
        message = f"the items of `{name}` become one element, with spaces between them"
        hint = "Add `repeat: true` for one element an item, or `join: ' '` if this is what you mean."
        yield Problem("ARRAY_JOINED", path, message, hint, severity="warning")
    if piece.env and loads_code(piece.env):
        message = f"{piece.env} picks or loads code, so a model's value can't go there"
        yield Problem("UNSAFE_VARIABLE", (*path, "env"), message, "Use another variable, or fix this one under `env`.")


def all_parameters_are_used(tool: Tool, slots: tuple[Slot, ...]) -> Iterator[Problem]:
    if any(slot.piece.stdin == "json" for slot in slots):
        return
    used = {name for slot in slots for name in slot.names}
    for name in tool.parameters:
        if name not in used:
            yield _unused(name, tool)


def _unused(name: str, tool: Tool) -> Problem:
    variable = re.sub(r"\W", "_", name).upper()
    variable = f"ARG_{variable}" if loads_code(variable) else variable
    right_way = _HOW_TO_PASS.get(tool.mode, _HOW_TO_PASS_IN_ARGV).format(name=name, variable=variable)
    marker = re.compile(r"\{\{\s*NAME\s*\}\}|\{NAME\}|<<NAME>>".replace("NAME", re.escape(name)))
    texts: dict[KeyPath, str | None] = {("args", index): piece.literal for index, piece in enumerate(tool.args)}
    for path, text in {("command",): tool.command, **texts}.items():
        if found := marker.search(text or ""):
            return placeholder(path, found[0], right_way)
    return Problem("PARAMETER_UNUSED", ("parameters", name), f"no piece uses `{name}`", right_way, at_key=True)


def targets_are_distinct(tool: Tool, slots: tuple[Slot, ...]) -> Iterator[Problem]:
    taken = {credential.env for credential in tool.credentials}
    for index, slot in enumerate(slots):
        if slot.target != "argv":
            target = slot.piece.env or "the standard input"
            if target in taken:
                hint = "Keep one of them. {stdin: json} carries all the values at once."
                yield conflict(("args", index), f"something else already feeds {target}", hint)
            taken.add(target)
