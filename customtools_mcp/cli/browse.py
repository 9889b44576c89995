"""`list`, `show`, `export` and `schema`."""

from pathlib import Path

import click

from customtools_mcp.cli import options, output
from customtools_mcp.cli.output import counted, show_json, show_table, tell
from customtools_mcp.failures import Refusal


@click.command("list", epilog="\b\nExample:\n  customtools-mcp list --json\n")
@options.config
@options.as_json
def list_tools(config: tuple[Path, ...], as_json: bool) -> None:
    """List the declared tools."""
    from customtools_mcp.definitions.diagnostics import errors_among

    snapshot = options.load(config)
    rows = []
    for name, entry in snapshot.entries.items():
        tool = entry.definition and entry.definition.tool
        about = {"mode": tool.mode, "description": tool.description} if tool else {"mode": "", "description": ""}
        rows.append({"name": name, "state": entry.state, **about, "file": str(entry.file)})
    if as_json:
        show_json([{**row, "enabled": row["state"] == "enabled"} for row in rows])
    else:
        show_table([[row["name"], row["state"], row["mode"], row["description"].partition("\n")[0]] for row in rows])
    if errors := errors_among(snapshot.diagnostics):
        tell(f"{counted(len(errors), 'error')}: `customtools-mcp check` shows where", colour="red")
    elif not rows:
        tell("No tools yet. `customtools-mcp init` writes a starter file, and `add --toolkit` lists ready-made sets.")


@click.command(epilog="\b\nExample:\n  customtools-mcp show git_log\n")
@options.tool_name
@options.config
@options.as_json
def show(name: str, config: tuple[Path, ...], as_json: bool) -> None:
    """Show a tool's definition and the shape of its command."""
    from customtools_mcp.definitions.edits.drafts import to_node
    from customtools_mcp.definitions.edits.rendering import Style
    from customtools_mcp.definitions.schemas import export
    from customtools_mcp.plans.usage import shape_of, usage_line
    from customtools_mcp.server.listing import listed

    definition = options.load(config).entry(name).usable(name)
    tool = definition.tool
    written = definition.shell.written() if definition.shell else export(tool)
    if as_json:
        show_json({**listed(tool), "file": str(definition.file), "definition": written})
        return
    output.show(f"# {definition.file}", colour="bright_black")
    if not definition.shell:
        output.show(f"# {usage_line(shape_of(tool, definition.slots))}", colour="bright_black")
    output.show(Style().block(to_node(written)))


@click.command(epilog="\b\nExample:\n  customtools-mcp export git_log | customtools-mcp add - --config team.yaml\n")
@click.argument("name", required=False, shell_complete=options.complete_tool_name)
@options.config
@options.always_json
def export(name: str | None, config: tuple[Path, ...]) -> None:
    """Print one definition, or all of them, as JSON."""
    from customtools_mcp.definitions import schemas
    from customtools_mcp.definitions.diagnostics import errors_among, report

    snapshot = options.load(config)
    if name is not None:
        if (definition := snapshot.entry(name).usable(name)).shell:
            raise Refusal(f"{name} is a setting under `shells`, not a definition")
        show_json(schemas.export(definition.tool))
        return
    if errors := errors_among(snapshot.diagnostics):
        raise Refusal(f"an export would leave out what is not valid:\n{report(errors)}")
    definitions = (entry.usable(name) for name, entry in snapshot.entries.items())
    show_json({"tools": [schemas.export(each.tool) for each in definitions if not each.shell]})


@click.command(epilog="\b\nExample:\n  customtools-mcp schema > tools.schema.json\n")
@options.always_json
def schema() -> None:
    """Print the JSON Schema of a definitions file, for editors."""
    from customtools_mcp.definitions.schemas import file_schema

    show_json(file_schema())
