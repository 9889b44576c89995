"""Rules on a shell `command`. They are a simple reading, not a parser, and stay quiet when in doubt."""

import re
from collections.abc import Iterator

from customtools_mcp.definitions.diagnostics import Problem
from customtools_mcp.definitions.model import Tool
from customtools_mcp.definitions.slots import Slot

# A model can propose any command, and unclosed brackets cost these patterns time by the square of its length.
_MOST_READ = 16_000
# Text that bash doesn't expand. Double quotes are matched only so that a ' or # inside them starts nothing.
_INERT = re.compile(
    r"""(?P<keep>"(?:\\.|\$\((?:'[^']*'|[^()'])*\)|[^"\\])*+") | \\. | '[^']*' | (?<![^\s;])\#[^\n]*
      | <<-?\s*['"\\](?P<end>\w++)['"]?(?P<rest>[^\n]*+).*?\n\t*(?P=end)$""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_INERT_IN_QUOTES = re.compile(r"\\.|\$\((?P<code>(?:'[^']*'|[^()'])*)\)", re.DOTALL)
# A function's $1 is its own.
_FUNCTION = re.compile(r"\b(?:\w++\s*+\(\)|function\s+\w+)\s*\{.*?(?<=[\s;])\}", re.DOTALL)
_POSITION = re.compile(r"\$\{?([1-9])")
_EVALUATED = re.compile(
    r"""(?:^|[;&|({]|\b(?:then|do|else))[ \t]*(?:eval|let)\s[^\n;&|]* | \(\(.*?\)\) | \[\[.*?\]\]""",
    re.VERBOSE | re.MULTILINE,
)
_COMPARISON = re.compile(r"(?<!\S)\S++\s++-(?:eq|ne|lt|le|gt|ge)\s+\S+")
_SUBSTITUTION = re.compile(r"\$\((?!\()[^()]*\)|\$\{#[^}]*\}")


def values_stay_data(tool: Tool, slots: tuple[Slot, ...]) -> Iterator[Problem]:
    if tool.mode == "bash":
        code = _FUNCTION.sub("", _live_code((tool.command or "")[:_MOST_READ]))
        in_argv = [slot for slot in slots if slot.target == "argv"]
        yield from _positions_hold(code, in_argv)
        yield from _nothing_is_evaluated(code, tool, slots)
    elif tool.mode in ("powershell", "cmd"):
        for index, slot in enumerate(slots):
            if slot.target == "argv":
                message = f"mode {tool.mode} has no argv: its shell would read the value as code"
                yield Problem(
                    "ARGV_NOT_ALLOWED", ("args", index), message, "Use {arg: NAME, env: VAR} or {stdin: json}."
                )
            name = slot.piece.env
            if tool.mode == "cmd" and name and re.search(rf"(?i)%{re.escape(name)}[%:]", tool.command or ""):
                message = f"cmd.exe would run what %{name}% expands to as code"
                yield Problem("VALUE_EVALUATED", ("command",), message, f"Write !{name}! instead.")


def _live_code(command: str) -> str:
    def in_quotes(match: re.Match[str]) -> str:
        return "" if match["code"] is None else f"$({_live_code(match['code'])})"

    def outside(match: re.Match[str]) -> str:
        return _INERT_IN_QUOTES.sub(in_quotes, match["keep"]) if match["keep"] else match["rest"] or ""

    return _INERT.sub(outside, command)


def _positions_hold(code: str, in_argv: list[Slot]) -> Iterator[Problem]:
    highest = max(map(int, _POSITION.findall(code)), default=0)
    # Such a command walks its arguments, or has set its own.
    if re.search(r"\$#.*\bshift\b|\bgetopts\b|\bset\s+--", code, re.DOTALL):
        return
    position = 1
    for slot in in_argv[:-1]:
        if (slot.optional or slot.repeats or len(slot.widths) > 1) and position <= highest:
            message = f"`{slot.names[0]}` may vanish or repeat, which moves the pieces after it to another ${position}"
            hint = "Make it required or give it a default, put it last, or pass it as {arg: NAME, env: VAR}."
            yield Problem("POSITION_SHIFT", ("command",), message, hint)
            return
        position += max(slot.widths)


def _nothing_is_evaluated(code: str, tool: Tool, slots: tuple[Slot, ...]) -> Iterator[Problem]:
    evaluated = []
    for stretch in _EVALUATED.findall(_SUBSTITUTION.sub("", code)):
        is_test = stretch.startswith("[[")
        evaluated.append(" ".join(_COMPARISON.findall(stretch)) if is_test else stretch)
    if not evaluated:
        return
    position = 0
    for slot in slots:
        if slot.target == "argv":
            position += max(slot.widths)
        free = [name for name in slot.names if tool.parameters[name].is_free_text]
        if not free or slot.target == "stdin" or slot.kind == "file":
            continue
        if _reaches(slot, position, code, evaluated):
            message = f"`{free[0]}` reaches `eval` or bash arithmetic, which would run it as code"
            hint = "Make it an integer, give it an `enum` or a `pattern`, or don't evaluate it."
            yield Problem("VALUE_EVALUATED", ("command",), message, hint)


def _reaches(slot: Slot, position: int, code: str, evaluated: list[str]) -> bool:
    variable = re.escape(slot.piece.env) if slot.piece.env else rf"(?:{position}|[@*])"
    copies = re.findall(rf"""\b(\w+)="?\$\{{?{variable}(?!\w)""", code)
    names = [*copies, variable] if slot.piece.env else copies
    expanded = rf"\$\{{?(?:{'|'.join([variable, *copies])})(?!\w)"
    bare = rf"\b(?:{'|'.join(names)})\b" if names else expanded  # Arithmetic needs no $.
    for stretch in evaluated:
        if re.search(expanded, stretch) or ("eval" not in stretch and re.search(bare, stretch)):
            return True
    return False
