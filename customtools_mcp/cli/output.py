"""Printing. Data goes to stdout and messages to stderr, and nobody's text gets to drive the terminal."""

import json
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
