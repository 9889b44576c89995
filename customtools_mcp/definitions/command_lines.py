"""A command line that was typed where a program belongs, read as a shell would read it.

shlex splits it and takes the quotes off. What shlex lacks is done first: it knows no continued
line and no `\\$` in double quotes, and it takes the `#` of a URL for a comment.
"""

import os
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from customtools_mcp.definitions.edits.drafts import to_node
from customtools_mcp.definitions.edits.rendering import Style
from customtools_mcp.failures import Refusal

Piece = str | dict[str, object]

_COMMENT = r"(?:\A|[ \t\n])(?:\\\n)*#[^\n]*"
_STRETCH = (
    rf"(?s)(?P<comment>{_COMMENT})|(?P<single>'[^']*')|"
    r'(?P<double>"(?:\\.|[^"\\])*")|(?P<escaped>\\.)|'
    rf"""(?P<bare>(?:(?!{_COMMENT})[^'"\\])+)|(?P<unclosed>.)"""
)
# {name} and {{name}}, but not git's @{u}, curl's %{url} or a shell's ${HOME}.
_IN_BRACES = r"(?ai)(?<![$@^%{<])(?:\{\{ *([a-z_][\w-]*) *\}\}|\{([a-z_][\w-]*)\})"
_IN_ANGLES = r"(?ai)(?<![$@^%{<])<<?([a-z_][\w-]*)>>?"
_WINDOWS_PATH = r"""(?:\A|[\s="])(?:[A-Za-z]:\\|\.\.?\\\w|\\\\[\w.-]+\\\w)"""
_EXPANSION = r"""\$[\w{(@*#?!$'"]|`"""
_SHELL_SYNTAX = rf"{_EXPANSION}|[|&;<>*\n]|\s~|\A\w+="
_MARK = "\0"  # It stands on both sides of a value's name. No command line can hold one.


class CommandLine(NamedTuple):
    """It has a program, or else it needs a shell and has that shell's source."""

    program: str | None
    source: str | None
    pieces: list[Piece]
    names: list[str]  # Those of the values, which were typed as {name}.


class _Stretch(NamedTuple):
    """Text that is quoted in one way. `kind` names a group of _STRETCH."""

    kind: str | None
    text: str


def read_command_line(line: str) -> CommandLine:
    stretches = list(_stretches(line))
    plain = "".join(map(_for_shlex, stretches))
    names = list(dict.fromkeys(plain.split(_MARK)[1::2]))
    if re.search(_SHELL_SYNTAX, "".join(map(_unprotected, stretches)).strip()):
        source = "".join(_as_source(stretch, names) for stretch in stretches)
        return CommandLine(None, source, [{"arg": name} for name in names], names)
    program, *words = shlex.split(plain) or [""]
    if not program or _MARK in program:
        raise Refusal("the line must start with the name of a program")
    return CommandLine(program, None, list(map(_piece, words)), names)


def advice_on(line: str, template: str) -> str:
    """How to write the line instead. The template has places for {program} and {pieces}."""
    try:
        command = read_command_line(line)
    except Refusal:
        return "Give the program alone, and each argument as an item of a list."
    if command.program is None:
        return "Only a shell can run this line: make it the `command` of a tool with `mode: bash`."
    program = Style().inline(to_node(command.program), flow=True)
    pieces = Style().inline(to_node(command.pieces), flow=True)
    return template.format(program=program, pieces=pieces[1:-1])


def is_placeholder(word: str) -> bool:
    return bool(re.fullmatch(_IN_BRACES, word) or re.fullmatch(_IN_ANGLES, word))


def _stretches(line: str) -> Iterator[_Stretch]:
    if _MARK in line:
        raise Refusal("a command line can't hold a NUL character")
    line = line.replace("\r\n", "\n")
    if os.name == "nt" or re.search(_WINDOWS_PATH, line):
        # A backslash then parts folders. It escapes only a double quote or a line's end.
        line = re.sub(r"""('[^']*')|\\(?!["\n])""", lambda found: found[1] or r"\\", line)
    for found in re.finditer(_STRETCH, line):
        kind, text = found.lastgroup, found[0]
        if kind == "unclosed" and text == "\\":
            raise Refusal("the line ends in a backslash; remove it, or type the rest")
        if kind == "unclosed":
            raise Refusal(f"a `{text}` is never closed; close it, or put a backslash before it")
        if kind != "comment":
            text = re.sub(_IN_BRACES, _marked, text)
        if kind in ("bare", "double"):  # In single quotes, <br> is more often markup.
            text = re.sub(_IN_ANGLES, _marked, text)
        yield _Stretch(kind, text)


def _marked(placeholder: re.Match[str]) -> str:
    return _MARK + "".join(placeholder.groups("")) + _MARK


def _for_shlex(stretch: _Stretch) -> str:
    if stretch.kind == "comment" or stretch.text == "\\\n":
        return ""
    if stretch.kind == "double":
        return re.sub(r"\\\n|\\([$`])|(\\.)", r"\1\2", stretch.text)
    return stretch.text


def _unprotected(stretch: _Stretch) -> str:
    """Only those of the characters that a shell would act on."""
    if stretch.kind == "bare" or not _for_shlex(stretch):
        return _for_shlex(stretch)
    if stretch.kind == "double":
        inside = re.sub(r"(?s)\\.", ".", stretch.text[1:-1])
        return '"' + "".join(re.findall(_EXPANSION, inside))
    return "'"


def _as_source(stretch: _Stretch, names: list[str]) -> str:
    """A value never becomes source: it arrives as "$1", "$2" and so on."""
    if _MARK not in stretch.text:
        return stretch.text
    quote = "" if stretch.kind == "bare" else stretch.text[0]
    parts = stretch.text.removeprefix(quote).removesuffix(quote).split(_MARK)
    source = ""
    for index, part in enumerate(parts):
        if index % 2:
            number = names.index(part) + 1
            source += f'"${number}"' if number < 10 else f'"${{{number}}}"'
        elif part:
            backslashes = len(part) - len(part.rstrip("\\"))
            would_escape_quote = quote == '"' and backslashes % 2
            source += quote + part + ("\\" if would_escape_quote else "") + quote
    return source


def _piece(word: str) -> Piece:
    parts = word.split(_MARK)
    if len(parts) == 1:
        return word
    if len(parts) == 3:
        keys = {"arg": parts[1], "prefix": parts[0], "suffix": parts[2]}
        return {key: text for key, text in keys.items() if text}
    joined = [{"arg": part} if index % 2 else part for index, part in enumerate(parts) if part]
    return {"concat": joined}
