"""`completion`."""

import click

from customtools_mcp import NAME


@click.command(
    epilog="""\b
Examples:
  eval "$(customtools-mcp completion bash)"    # in ~/.bashrc
  eval "$(customtools-mcp completion zsh)"     # in ~/.zshrc
  customtools-mcp completion fish | source     # in config.fish
"""
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish", "powershell"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a script that completes commands and tool names."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    root = context.find_root().command
    click.echo(completer(root, {}, NAME, "_CUSTOMTOOLS_MCP_COMPLETE").source())
