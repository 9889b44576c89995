"""Warnings for text that a shell or a template would expand, and that here reaches the program as it stands."""

import ntpath
import re
from collections.abc import Iterator, Mapping, Sequence

from customtools_mcp.definitions.diagnostics import Problem
from customtools_mcp.definitions.model import Piece, Tool
from customtools_mcp.definitions.rules.findings import as_warning
from customtools_mcp.definitions.tree import KeyPath

_VARIABLE = r"(?<!\\)\$(?:\{?[A-Z][A-Z0-9_]{2,}\b\}?|env:\w+)|%[A-Z][A-Z_]{2,}%"
_HOME = r"(?:^|=)~[/\\]"
_OPERATORS = ("|", "||", "&&", ">", ">>", "2>", "2>&1", ">/dev/null", "2>/dev/null")
# Programs that expand variables themselves or hand text to a shell, and the options that bring source code.
_EXPANDERS = {"awk", "gawk", "jq", "yq", "perl", "envsubst", "make", "ssh", "scp", "rsync", "watch", "cmd", "wsl"}
_SOURCE_OPTIONS = {"-c", "-lc", "-ec", "-e", "--eval", "-Command", "/c"}


def nothing_awaits_a_shell(tool: Tool) -> Iterator[Problem]:
    yield from variables_are_plain(tool.env)
    paths = {"cwd": tool.folder, "executable": tool.executable, "interpreter": tool.interpreter, "script": tool.script}
    for key, text in paths.items():
        variable = _variable_in(text or "")
        if variable:
            yield _not_expanded((key,), variable, "Write the path itself. It may start with ~.")
    for index, credential in enumerate(tool.credentials):
        if credential.ref and credential.ref.startswith("$"):
            hint = f"Write the name alone: `ref: {credential.ref.strip('${}')}`."
            yield _not_expanded(("credentials", index, "ref"), credential.ref, hint)
    suspects = [(path, text) for path, text in fixed_texts(tool.args) if _looks_like_shell(text)]
    if suspects and not takes_source(tool):
        for path, text in suspects:
            yield _in_argument(path, text)


def variables_are_plain(env: Mapping[str, str]) -> Iterator[Problem]:
    for name, value in env.items():
        variable = _variable_in(value)
        if variable and name.upper() == "PATH":
            yield _not_expanded(("env", name), variable, "List the folders to add in the file's `path` setting.")
        elif variable:
            hint = f"Write the value itself. For a secret: `credentials: [{{env: {name}, ref: {_name_of(variable)}}}]`."
            yield _not_expanded(("env", name), variable, hint)
        elif value.startswith(("~/", "~\\")):
            yield _not_expanded(("env", name), "~", "Write the home folder's whole path.")


def fixed_texts(pieces: Sequence[Piece], within: KeyPath = ("args",)) -> list[tuple[KeyPath, str]]:
    """The author's own text in `args`, with its place."""
    texts: list[tuple[KeyPath, str]] = []
    for index, piece in enumerate(pieces):
        path = (*within, index)
        if piece.literal is not None:
            texts.append((path, piece.literal))
            continue
        if piece.prefix or piece.suffix:
            texts += [((*path, "prefix"), piece.prefix), ((*path, "suffix"), piece.suffix)]
        if piece.flag:
            texts += [((*path, "as"), word) for word in piece.as_]
            texts += [((*path, "else"), word) for word in piece.else_]
        elif piece.concat:
            texts += fixed_texts(piece.concat, (*path, "concat"))
        elif piece.file:
            texts += fixed_texts(piece.file, (*path, "file"))
    return texts


def takes_source(tool: Tool) -> bool:
    """Whether an argument may be code, in which `$NAME` and `{name}` mean something."""
    program = ntpath.basename(tool.executable or "").lower().removesuffix(".exe")
    return program in _EXPANDERS or any(piece.literal in _SOURCE_OPTIONS for piece in tool.args)


def _looks_like_shell(text: str) -> bool:
    return text in _OPERATORS or bool(_variable_in(text)) or ("~" in text and bool(re.search(_HOME, text)))


def _in_argument(path: KeyPath, text: str) -> Problem:
    variable = _variable_in(text)
    if variable:
        piece = f"{{option: -H, prefix: '@', file: ['Authorization: Bearer ', {{credential: {_name_of(variable)}}}]}}"
        hint = f"Write the value itself. A secret goes in `credentials`, or in a `file` piece, as for curl:\n{piece}"
        return _not_expanded(path, variable, hint)
    if text in _OPERATORS:
        return _not_expanded(path, text, "For a pipeline or a redirection, use `mode: bash` with a `command`.")
    return _not_expanded(path, "~", "Write the home folder's whole path.")


def _variable_in(text: str) -> str | None:
    if "$" not in text and "%" not in text:
        return None
    found = re.search(_VARIABLE, text)
    return found[0] if found else None


def _name_of(variable: str) -> str:
    return variable.strip("${}%").removeprefix("env:")


def _not_expanded(path: KeyPath, written: str, hint: str) -> Problem:
    message = f"no shell reads this, so {written} is taken as it stands"
    return as_warning(Problem("NOT_EXPANDED", path, message, hint))
