"""Edits to tools by name, whichever file they are in."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from customtools_mcp.catalog.clashes import holders_of_names
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.documents import Declaration, Document
from customtools_mcp.definitions.edits.drafts import Operation, Set
from customtools_mcp.definitions.edits.overrides import leaving_out, overriding, using
from customtools_mcp.definitions.edits.saving import Stale, appending, edit_file, removing
from customtools_mcp.definitions.tree import Node
from customtools_mcp.failures import Refusal
from customtools_mcp.state.folders import Folders


def set_enabled(snapshot: Snapshot, name: str, folders: Folders, *, enabled: bool) -> Path:
    def change(document: Document) -> list[Operation]:
        declaration = _declaration(document, name)
        if declaration.is_shell:
            raise Refusal(f"a shell is on while it is named under `shells`; `customtools-mcp remove {name}` ends that")
        if declaration.definition and declaration.definition.tool.enabled == enabled:
            return []
        if declaration.toolkit:
            is_back_to_default = enabled and not _is_off_in_its_own_file(declaration)
            changes = {"enabled": None if is_back_to_default else enabled}
            return overriding(document, declaration.toolkit, name, changes)
        return [Set((*declaration.path, "enabled"), enabled)]

    file = snapshot.entry(name).file
    return edit_file(file, change, folders, earlier=snapshot.documents.get(file))


def remove_tool(snapshot: Snapshot, name: str, folders: Folders) -> Path:
    def change(document: Document) -> list[Operation]:
        declaration = _declaration(document, name)
        if declaration.toolkit:
            return leaving_out(document, declaration.toolkit, name)
        return [removing(declaration.path)]

    file = snapshot.entry(name).file
    return edit_file(file, change, folders, earlier=snapshot.documents.get(file))


def use_toolkits(snapshot: Snapshot, toolkits: Sequence[str], folders: Folders) -> Path:
    file = snapshot.sources.file_for_new_tools()
    earlier = snapshot.documents.get(file)
    return edit_file(file, lambda document: using(document, toolkits), folders, earlier=earlier)


def add_tools(
    snapshot: Snapshot, tools: Mapping[str, Node], folders: Folders, *, may_replace: Collection[str] | None
) -> Path:
    """`may_replace` holds the names whose replacement was agreed to; None stands for any."""

    def change(document: Document) -> list[Operation]:
        paths = {each.name: each.path for each in reversed(document.declarations) if not each.toolkit}
        unasked = [name for name in tools if name in paths and name not in (may_replace or ())]
        if unasked and may_replace is not None:
            raise Stale(f"{', '.join(unasked)} was added by something else meanwhile; nothing was written")
        replacements: list[Operation] = [Set(paths[name], node) for name, node in tools.items() if name in paths]
        new = [node for name, node in tools.items() if name not in paths]
        if new and [operation.path for operation in replacements] == [()]:  # The file was that one definition.
            return [Set((), list(tools.values()))]
        return replacements + appending(document, new) if new else replacements

    file = file_for(snapshot, tools)
    return edit_file(file, change, folders, earlier=snapshot.documents.get(file), replaced=tools)


def file_for(snapshot: Snapshot, names: Collection[str]) -> Path:
    """The one file that an addition goes to: where the tools that it replaces are, else the first."""
    files = {snapshot.entries[name].file for name in names if name in snapshot.entries}
    if len(files) > 1:
        listed = " and ".join(sorted(map(str, files)))
        reason = f"this would replace tools in {listed}, which can't be done all or nothing"
        raise Refusal(f"{reason}; add them file by file")
    return files.pop() if files else snapshot.sources.file_for_new_tools()


def _is_off_in_its_own_file(declaration: Declaration) -> bool:
    used = declaration.definition and declaration.definition.used_from
    original = used.own_tools[str(declaration.name)].definition if used else None
    return original is not None and not original.tool.enabled


def _declaration(document: Document, name: str) -> Declaration:
    holders, _ = holders_of_names({document.file: document})
    if name in holders:
        return holders[name].declaration
    raise Stale(f"{name} is no longer in {document.file}; nothing was written")
