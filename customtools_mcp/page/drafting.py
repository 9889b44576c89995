"""Applying the browser's draft to the document that it was made on."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from customtools_mcp.definitions.diagnostics import Problem, Source
from customtools_mcp.definitions.documents import Document, tool_nodes
from customtools_mcp.definitions.edits.drafts import Operation, Set, draft
from customtools_mcp.definitions.edits.files import appending, removing, with_its_comments
from customtools_mcp.definitions.reading import Unreadable, parse
from customtools_mcp.definitions.tree import Map, Node
from customtools_mcp.failures import Refusal
from customtools_mcp.page.cards import takes_settings
from customtools_mcp.page.form import SETTINGS_KEYS, TOOL_KEYS, fits_form
from customtools_mcp.page.remainder import read_remainder, remainder_of
from customtools_mcp.page.wire import Draft, Edit

SETTINGS = "settings"

Card = int | str  # A tool's position in the draft, or SETTINGS.


@dataclass
class Drafted:
    root: Node | None = None
    remainders: dict[Card, str] = field(default_factory=dict)  # The free-form block of each open card.
    unread: dict[Card, Problem] = field(default_factory=dict)  # Why what was typed in one could not be applied.

    def edited(self, card: Card, node: Node | None, edit: Edit, controlled: Collection[str]) -> Node | None:
        node = draft(node, [operation.for_draft() for operation in edit.operations])
        if edit.open:
            self.remainders[card] = remainder_of(node, controlled)
        typed = [] if edit.remainder is None else read_remainder(edit.remainder, node, controlled)
        if isinstance(typed, Problem):
            self.unread[card] = typed
            return node
        return draft(node, typed)

    def edited_tool(self, position: int, start: Node, edit: Edit) -> Node:
        if edit.source is not None:
            start = _tool_from(edit.source)
        tool = self.edited(position, start, edit, TOOL_KEYS if fits_form(start) else ())
        assert tool is not None
        is_new = edit.index is None and edit.source is None
        return _in_usual_order(tool) if is_new and isinstance(tool, Map) else tool


def apply(changes: Draft, document: Document) -> Drafted:
    drafted, tools = Drafted(), tool_nodes(document.root)
    edits = {edit.index: edit for edit in changes.tools if edit.index is not None}
    if edits and max(edits) >= len(tools):
        raise Refusal(f"the document has no tool number {max(edits) + 1}")
    replacements: list[Operation] = []
    removals: list[Operation] = []
    for index, edit in sorted(edits.items()):
        path, node = tools[index]
        if edit.removed:
            removals.insert(0, removing(path))
        elif (tool := drafted.edited_tool(index - len(removals), node, edit)) is not node:
            replacements.append(Set(path, tool))
    root = draft(document.root, replacements + removals)

    new = [edit for edit in changes.tools if edit.index is None and not edit.removed]
    if added := [drafted.edited_tool(at, Map(), edit) for at, edit in enumerate(new, len(tools) - len(removals))]:
        root = draft(root, appending(replace(document, parsed=document.parsed._replace(root=root)), added))
    drafted.root = drafted.edited(SETTINGS, root, changes.settings, SETTINGS_KEYS) if takes_settings(root) else root
    return drafted


@lru_cache(maxsize=4096)  # A large import comes again with every keystroke.
def _tool_from(source: str) -> Node:
    try:
        tool = parse(source).root
    except Unreadable as error:
        raise Refusal(str(error)) from None
    return Map() if tool is None else with_its_comments(tool, Document(Path(), Source("", source)))


def _in_usual_order(tool: Map) -> Map:
    return Map({key: tool[key] for key in TOOL_KEYS if key in tool} | tool)
