"""The command line. Commands are thin, and each imports what it needs when it runs, which keeps launches fast."""

import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from customtools_mcp import NAME, __version__
from customtools_mcp.failures import Failure, Refusal, visible

# By heading in --help: each command, and the module that holds it.
COMMANDS = {
    "Get started": {"init": "init", "install": "install", "serve": "serve", "ui": "ui", "doctor": "doctor"},
    "Look at tools": {"check": "check", "list": "browse", "show": "browse", "export": "browse", "schema": "browse"},
    "Try tools": {"preview": "preview", "test": "preview"},
    "Change tools": {"add": "edit", "enable": "edit", "disable": "edit", "remove": "edit"},
    "Watch servers": {"status": "status", "jobs": "jobs", "history": "history", "daemon": "daemon"},
    "Grant access": {"approve": "approving", "trust": "trust", "credential": "approving", "token": "approving"},
    "Set up your shell": {"completion": "completion"},
}
MODULES = {command: module for section in COMMANDS.values() for command, module in section.items()}

EXAMPLES = f"""\b
Examples:
  {NAME} init
  {NAME} add --toolkit git
  {NAME} test git_status
  {NAME} install claude-code
"""


def _command(name: str) -> click.Command:
    members = vars(import_module(f"{__name__}.{MODULES[name]}")).values()
    commands = (member for member in members if isinstance(member, click.Command))
    return next(command for command in commands if command.name == name)


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in MODULES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            rows = [(f"{name:10}", _command(name).get_short_help_str(66)) for name in names]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `… | head` expects.
        except (Refusal, Failure, OSError) as error:
            raise click.ClickException(visible(str(error), keep="\n\t")) from error


@click.group(NAME, cls=LazyGroup, epilog=EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name=NAME)
def commands() -> None:
    """Serve the programs, scripts and shell snippets you declare in YAML as MCP tools."""


def main() -> None:
    # Imports make many objects and no garbage. Commands that keep running turn collection back on.
    gc.disable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        commands(prog_name=NAME, windows_expand_args=False)
    finally:
        gc.freeze()  # Spares the interpreter a last collection on its way out.
