"""Rules on the pieces in `args`."""

import re
from collections.abc import Iterator

from customtools_mcp.definitions.diagnostics import Problem
from customtools_mcp.definitions.model import Choice, Parameter, Piece, Tool
from customtools_mcp.definitions.rules.findings import KEEP_ONE, as_warning, conflict, placeholder, unknown_parameter
from customtools_mcp.definitions.rules.habits import fixed_texts, takes_source
from customtools_mcp.definitions.slots import Slot, misreading
from customtools_mcp.definitions.tree import KeyPath
from customtools_mcp.definitions.values import as_text, brief, items_of, read_scalar
from customtools_mcp.definitions.variables import loads_code

_TEXT_KEYS = {"literal", "arg", "prefix", "suffix", "json", "encode", "omitIfEmpty"}
_ALLOWANCES = {"allowLeadingDash", "allowResponseFile"}
# By the key that makes a piece what it is: the keys that such a piece may have.
_KEYS = {
    "literal": {"literal"},
    "flag": {"flag", "as", "else"},
    "concat": {"concat", "option"},
    "file": {"file", "option", "prefix"},
    "credential": {"credential"},
    "map": {"map", "arg"},
    "arg": _TEXT_KEYS | _ALLOWANCES | {"option", "repeat", "join", "env", "stdin"},
    "stdin": {"stdin"},
}
_KEYS_INSIDE = {"concat": _TEXT_KEYS | _ALLOWANCES, "file": _TEXT_KEYS | {"join", "credential"}}
_EXCLUSIVE = [
    *(("repeat", "join"), ("repeat", "json"), ("join", "json"), ("repeat", "env")),
    *(("env", "stdin"), ("option", "env"), ("option", "stdin")),
]
_PIECE_SHAPES = "A piece is text, {arg: NAME}, {flag: NAME, as: -x}, {concat: [...]}, {file: [...]} or {stdin: json}."
_HOW_TO_PASS = {
    "bash": 'Add the piece {{arg: {name}}} to `args`, and write "$1" in the command.',
    "powershell": "Add the piece {{arg: {name}, env: {variable}}} to `args`, and write $env:{variable} in the command.",
    "cmd": "Add the piece {{arg: {name}, env: {variable}}} to `args`, and write !{variable}! in the command.",
}
_HOW_TO_PASS_IN_ARGV = "Write the piece {{arg: {name}}}; `prefix`, `suffix` or `concat` put text around the value."
_MARKER = r"\{\{\s*\.?([\w.-]+)\s*\}\}|<<([\w.-]+)>>|\{([\w.-]+)\}"


def each_is_coherent(tool: Tool) -> Iterator[Problem]:
    for index, piece in enumerate(tool.args):
        if piece.model_fields_set != _KEYS["literal"] or piece.literal is None:
            yield from _piece_is_coherent(piece, ("args", index), tool, inside=None)


def _piece_is_coherent(piece: Piece, path: KeyPath, tool: Tool, inside: str | None) -> Iterator[Problem]:
    given = set(piece.departures())
    if piece.repeat is False:
        given.remove("repeat")
    kind = next((key for key in _KEYS if key in given), None)
    if kind is None or _adds_nothing(piece, kind):
        yield Problem("INVALID_PIECE", path, "this piece adds nothing", _PIECE_SHAPES)
        return
    if kind == "credential" and inside != "file":
        hint = "Put it inside a `file` piece, or hand it over in a variable with `credentials`."
        yield conflict((*path, kind), "a secret can't go in argv, which every process can read", hint)
        return
    allowed = _KEYS[kind] & _KEYS_INSIDE[inside] if inside else _KEYS[kind]
    for key in sorted(given - allowed):
        place = f"inside `{inside}`" if inside else f"beside `{kind}`"
        yield conflict((*path, key), f"`{key}` has no meaning {place}", _PIECE_SHAPES)
    for one, other in _EXCLUSIVE:
        if one in given and other in given:
            yield conflict((*path, other), f"`{one}` and `{other}` exclude each other", KEEP_ONE)
    if kind in _KEYS_INSIDE:
        for index, part in enumerate(getattr(piece, kind)):
            yield from _piece_is_coherent(part, (*path, kind, index), tool, inside=kind)
    if kind in ("arg", "flag", "map"):
        yield from _fits_its_parameter(piece, kind, path, tool, inside)


def _adds_nothing(piece: Piece, kind: str) -> bool:
    if kind == "stdin":
        return piece.stdin == "raw"
    if kind == "map":
        return not piece.map or piece.arg is None
    return kind in _KEYS_INSIDE and not getattr(piece, kind)


def _fits_its_parameter(piece: Piece, kind: str, path: KeyPath, tool: Tool, inside: str | None) -> Iterator[Problem]:
    key = "flag" if kind == "flag" else "arg"
    name = getattr(piece, key)
    parameter = tool.parameters.get(name)
    if parameter is None:
        yield unknown_parameter((*path, key), name, tool)
    elif kind == "flag":
        if parameter.type != "boolean":
            yield conflict((*path, key), f"a flag needs a boolean, and `{name}` is not one", f"Write {{arg: {name}}}.")
        if not piece.as_ and not piece.else_:
            yield Problem("MISSING_KEY", (*path, "as"), "a flag needs `as`", f"Write {{flag: {name}, as: --{name}}}.")
    elif kind == "map":
        yield from _map_is_whole(piece, parameter, (*path, "map"))
    elif parameter.type == "array":
        yield from _array_has_a_form(piece, parameter, path, inside)
    elif piece.repeat or piece.join is not None:
        yield conflict((*path, "repeat" if piece.repeat else "join"), f"`{name}` is not an array")
    if piece.env and loads_code(piece.env):
        message = f"{piece.env} picks or loads code, so a model's value can't go there"
        yield Problem("UNSAFE_VARIABLE", (*path, "env"), message, "Use another variable, or fix this one under `env`.")


def _array_has_a_form(piece: Piece, parameter: Parameter, path: KeyPath, inside: str | None) -> Iterator[Problem]:
    is_one_text = piece.join is not None or piece.as_json
    if inside == "concat":
        message = f"`concat` takes scalars, and `{piece.arg}` is an array"
        yield conflict((*path, "arg"), message, "Use `prefix` and `suffix`.")
    elif inside == "file" and not is_one_text:
        yield conflict((*path, "arg"), f"`{piece.arg}` is an array", "Add `join` or `json: true`.")
    elif not (is_one_text or piece.repeat or piece.stdin or parameter.items == "path"):
        message = f"the items of `{piece.arg}` become one element, with spaces between them"
        hint = "Add `repeat: true` for one element an item, or `join: ' '` if this is what you mean."
        yield as_warning(Problem("ARRAY_JOINED", path, message, hint))


def _map_is_whole(piece: Piece, parameter: Parameter, path: KeyPath) -> Iterator[Problem]:
    if parameter.scalar_type in ("path", "object"):
        yield conflict(path, f"`map` is for a choice, and `{piece.arg}` has type {parameter.scalar_type}")
        return
    keys = []
    for text in piece.map or ():
        try:
            keys.append(read_scalar(text, parameter.scalar_type))
        except ValueError as error:
            hint = f"Each key is a value of `{piece.arg}`."
            yield Problem("INVALID_VALUE", (*path, text), str(error), hint, at_key=True)
            return
    missing = [brief(value) for value in parameter.enum if value not in keys]
    if missing:
        hint = "Give each value its elements, or [] for none. A parameter with a `map` needs no `enum`."
        yield conflict(path, f"there is no entry for {', '.join(missing)}", hint)


def all_parameters_are_used(tool: Tool, slots: tuple[Slot, ...]) -> Iterator[Problem]:
    used = {name for slot in slots for name in slot.names}
    if isinstance(tool.cwd, Choice):
        used.add(tool.cwd.arg)
    if any(slot.piece.stdin == "json" for slot in slots):
        used.update(tool.parameters)
    markers = _markers(tool, used) if tool.parameters else {}
    for name in tool.parameters:
        if name in markers:
            problem = placeholder(*markers[name], _how_to_pass(name, tool))
            yield as_warning(problem) if name in used else problem
        elif name not in used:
            hint = _how_to_pass(name, tool)
            yield Problem("PARAMETER_UNUSED", ("parameters", name), f"no piece uses `{name}`", hint, at_key=True)


def _markers(tool: Tool, used: set[str]) -> dict[str, tuple[KeyPath, str]]:
    """For each name, the first place where it stands as in a template."""
    texts: list[tuple[KeyPath, str]] = [(("command",), tool.command or ""), (("cwd",), tool.folder)]
    texts += fixed_texts(tool.args)
    texts += [(("env", name), value) for name, value in tool.env.items()]
    markers: dict[str, tuple[KeyPath, str]] = {}
    for path, text in texts:
        if "{" not in text and "<<" not in text:
            continue
        for found in re.finditer(_MARKER, text):
            name = found[1] or found[2] or found[3]
            # In code, ${name} and f"{name}" are fine.
            if not (found[3] and name in used and (path == ("command",) or takes_source(tool))):
                markers.setdefault(name, (path, found[0]))
    return markers


def _how_to_pass(name: str, tool: Tool) -> str:
    variable = re.sub(r"\W", "_", name).upper()
    if loads_code(variable):
        variable = f"ARG_{variable}"
    return _HOW_TO_PASS.get(tool.mode, _HOW_TO_PASS_IN_ARGV).format(name=name, variable=variable)


def targets_are_distinct(tool: Tool, slots: tuple[Slot, ...]) -> Iterator[Problem]:
    taken = {credential.env for credential in tool.credentials}
    for index, slot in enumerate(slots):
        if slot.target == "argv":
            continue
        target = slot.piece.env or "the standard input"
        if slot.target == "stdin" and tool.interactive:
            yield conflict(("args", index, "stdin"), "an interactive tool's input is its terminal", KEEP_ONE)
        elif target in taken:
            hint = "Keep one of them. {stdin: json} carries all the values at once."
            yield conflict(("args", index), f"something else already feeds {target}", hint)
        taken.add(target)


def defaults_can_be_passed(tool: Tool, slots: tuple[Slot, ...]) -> Iterator[Problem]:
    for slot in slots:
        if slot.kind != "variable" or slot.target != "argv":
            continue
        for place, part in enumerate(slot.parts):
            if part.arg is not None and tool.parameters[part.arg].default is not None:
                lead, _ = slot.text_around(place)
                yield from _default_can_be_passed(part, tool.parameters[part.arg], lead)


def _default_can_be_passed(piece: Piece, parameter: Parameter, lead: str) -> Iterator[Problem]:
    if parameter.scalar_type == "path" or (piece.as_json and parameter.type in ("string", "array")):
        return
    for value in items_of(parameter.default):
        text = as_text(value)
        risk = misreading(piece, parameter, value, text, lead)
        if risk and not (piece.encode and text.startswith("@")):
            key = "allowResponseFile" if text.startswith("@") else "allowLeadingDash"
            message = f"a call that uses this default is refused: it {risk}"
            hint = f"List the safe values in `enum`, or use a `map`. `{key}: true` on the piece allows any such value."
            yield as_warning(Problem("INVALID_DEFAULT", ("parameters", str(piece.arg), "default"), message, hint))
            return


def files_keep_their_shape(tool: Tool, slots: tuple[Slot, ...]) -> Iterator[Problem]:
    """A call can't break a line of a file. So free text is safe at the end of a line that the author began."""
    for index, slot in enumerate(slots):
        if slot.kind != "file":
            continue
        for place, part in enumerate(slot.parts):
            if not _is_unguarded(part, tool):
                continue
            before, after = slot.text_around(place)
            ends_a_begun_line = before[-1:] not in ("", "\n") and after[:1] in ("", "\r", "\n")
            if (before + after).strip() and not ends_a_begun_line:
                message = f"`{part.arg}` is free text, and could change the meaning of the text around it"
                hint = "Give it an `enum` or a `pattern`, or add `json: true` or `encode: url` to this piece."
                yield as_warning(Problem("VALUE_UNESCAPED", ("args", index, "file", place), message, hint))


def _is_unguarded(part: Piece, tool: Tool) -> bool:
    if part.arg is None or part.as_json or part.encode:
        return False
    parameter = tool.parameters[part.arg]
    return parameter.is_free_text and parameter.not_pattern is None and parameter.type != "object"
