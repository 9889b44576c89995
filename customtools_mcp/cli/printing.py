"""Printing. Data goes to stdout and messages to stderr, and nobody's text gets to drive the terminal."""

import json
import sys
import time
from collections.abc import Sequence

import click

from customtools_mcp.failures import visible


def show(text: str, *, colour: str | None = None, err: bool = False) -> None:
    click.secho(visible(text, keep="\n\t"), fg=colour, err=err)


def tell(message: str, *, colour: str | None = None) -> None:
    show(message, colour=colour, err=True)


def show_json(data: object) -> None:
    text = json.dumps(data, indent=2, ensure_ascii=False)
    click.echo(text if text.replace("\n", "").isprintable() else json.dumps(data, indent=2))


def show_table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    click.echo("".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells), nl=False)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def has_terminal() -> bool:
    """Whether there is a person to ask."""
    if sys.stdin is None or not sys.stdin.isatty():
        return False
    if sys.platform == "win32":  # There the null device passes for a terminal too.
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stdin.fileno()))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    return True


def confirm(facts: str, question: str) -> bool:
    tell(facts)
    return click.confirm(visible(question), default=False, err=True)


def when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
