"""`list`, `show`, `export` and `schema`."""

from typing import TYPE_CHECKING, Any

import click

from customtools_mcp.cli import options, printing
from customtools_mcp.cli.choice import Choice
from customtools_mcp.cli.printing import counted, show_json, show_table, tell
from customtools_mcp.failures import Refusal

if TYPE_CHECKING:
    from customtools_mcp.catalog.snapshot import Entry


@click.command("list", epilog="\b\nExample:\n  customtools-mcp list --json\n")
@options.definitions
@options.as_json
def list_tools(choice: Choice, as_json: bool) -> None:
    """List the declared tools."""
    from customtools_mcp.catalog.availability import unmet_needs
    from customtools_mcp.definitions.diagnostics import errors_among

    snapshot = choice.load()
    chosen, host = choice.workspace(), choice.host
    unmet = unmet_needs(snapshot, chosen, host)
    policies = snapshot.planner(chosen, host).policies
    rows = []
    for name, entry in snapshot.entries.items():
        sandbox = policies.mode_of(entry.definition) if entry.definition else None
        hosts = policies.hosts_of(entry.definition) if entry.definition else ()
        rows.append(_row(name, entry, unmet.get(name, []), sandbox, list(map(str, hosts))))
    if as_json:
        show_json(rows)
    else:
        show_table([_cells(row) for row in rows])
    errors = errors_among(snapshot.diagnostics)
    if errors:
        tell(f"{counted(len(errors), 'error')}: `customtools-mcp check` shows where", colour="red")
    elif not rows:
        tell("No tools yet. `customtools-mcp init --project` finds some for a project, and `init` writes a starter.")


def _row(name: str, entry: "Entry", missing: list[str], sandbox: str | None, hosts: list[str]) -> dict[str, Any]:
    definition = entry.definition
    state = "unavailable" if missing else entry.state
    entry_of_use = definition.origin.toolkit if definition and definition.origin else None
    is_from_a_file = definition is not None and definition.used_from is not None
    return {
        "name": name,
        "state": state,
        "mode": definition.tool.mode if definition else "",
        "description": definition.tool.description if definition else "",
        "file": str(entry.file),
        "toolkit": None if is_from_a_file else entry_of_use,
        "from": entry_of_use if is_from_a_file else None,
        "confined": sandbox is not None,
        "sandbox": sandbox,
        "hosts": hosts,
        "missing": missing,
        "enabled": state == "enabled",
    }


def _cells(row: dict[str, Any]) -> list[str]:
    kind = f"{row['toolkit']} toolkit" if row["toolkit"] else row["mode"]
    if row["from"]:
        kind = f"from {row['from']}"
    summary = row["description"].partition("\n")[0]
    if row["missing"]:
        summary = f"Needs {', '.join(row['missing'])}. {summary}"
    return [row["name"], row["state"], kind, _confinement(row), summary]


def _confinement(row: dict[str, Any]) -> str:
    if not row["mode"]:  # It has no valid definition.
        return ""
    hosts = counted(len(row["hosts"]), "host")
    if row["sandbox"] == "danger-full-access":
        return hosts if row["hosts"] else "no network"
    if row["hosts"]:
        return f"{row['sandbox']}, {hosts}"
    return str(row["sandbox"] or "unconfined")


@click.command(epilog="\b\nExample:\n  customtools-mcp show git_log\n")
@options.tool_name
@options.definitions
@options.as_json
def show(name: str, choice: Choice, as_json: bool) -> None:
    """Show a tool's definition and the shape of its command."""
    from customtools_mcp.definitions.edits.drafts import to_node
    from customtools_mcp.definitions.edits.rendering import Style
    from customtools_mcp.definitions.schemas import export
    from customtools_mcp.plans.usage import shape_of, usage_line
    from customtools_mcp.server.tool_listing import listed

    definition = choice.load().entry(name).usable(name)
    tool = definition.tool
    written = definition.shell.written() if definition.shell else export(tool)
    if as_json:
        show_json({**listed(tool), "file": str(definition.own_file), "definition": written})
        return
    source = ""
    if definition.used_from:
        source = f"{definition.own_file}, used by "
    elif definition.origin:
        source = f"the {definition.origin.toolkit} toolkit, used by "
    printing.show(f"# {source}{definition.file}", colour="bright_black")
    if not definition.shell:
        printing.show(f"# {usage_line(shape_of(tool, definition.slots))}", colour="bright_black")
    printing.show(Style().block(to_node(written)))


@click.command(epilog="\b\nExample:\n  customtools-mcp export git_log | customtools-mcp add - --config team.yaml\n")
@click.argument("name", required=False, shell_complete=options.complete_tool_name)
@options.definitions
@options.always_json
def export(name: str | None, choice: Choice) -> None:
    """Print one definition, or all of them, as JSON."""
    from customtools_mcp.definitions.diagnostics import errors_among, report
    from customtools_mcp.definitions.edits.additions import portable_export

    snapshot = choice.load()
    if name is not None:
        definition = snapshot.entry(name).usable(name)
        if definition.shell:
            raise Refusal(f"{name} is a setting under `shells`, not a definition")
        show_json(portable_export(definition))
        return
    errors = errors_among(snapshot.diagnostics)
    if errors:
        raise Refusal(f"an export would leave out what is not valid:\n{report(errors)}")
    definitions = [entry.usable(name) for name, entry in snapshot.entries.items()]
    show_json({"tools": [portable_export(each) for each in definitions if not each.shell]})


@click.command(epilog="\b\nExample:\n  customtools-mcp schema > tools.schema.json\n")
@options.always_json
def schema() -> None:
    """Print the JSON Schema of a definitions file, for editors."""
    from customtools_mcp.definitions.schemas import file_schema

    show_json(file_schema())
