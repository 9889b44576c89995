"""Applying a draft's changes to the document that they were made on."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from customtools_mcp.definitions.diagnostics import Problem, Source
from customtools_mcp.definitions.documents import Document, has_settings, tool_nodes
from customtools_mcp.definitions.edits.drafts import Operation, Set, draft
from customtools_mcp.definitions.edits.saving import appending, removing, with_its_comments
from customtools_mcp.definitions.reading import Unreadable, parse
from customtools_mcp.definitions.tree import Map, Node, is_null
from customtools_mcp.failures import Refusal
from customtools_mcp.page.draft import Changes, Edit
from customtools_mcp.page.form import TOOL_KEYS
from customtools_mcp.page.other_keys import OtherKeys

SETTINGS = "settings"

Card = int | str  # A tool's index in the document, the id of a new tool's card, or SETTINGS.


@dataclass
class Applied:
    root: Node | None = None
    tools: dict[Card, Node] = field(default_factory=dict)  # Those that a save would write, in order.
    operated: dict[Card, Node | None] = field(default_factory=dict)  # As the controls have it, before any typed YAML.
    unread: dict[Card, dict[str, Problem]] = field(default_factory=dict)  # Why typed YAML was not applied, by box.


def tools_of(document: Document) -> list[Node]:
    return [node for _, node in tool_nodes(document.root)]


def settings_of(root: Node | None) -> Map:
    """All that the file has besides its tools."""
    if not isinstance(root, Map) or not has_settings(root):
        return Map()
    return Map({key: value for key, value in root.items() if key != "tools"})


def takes_settings(root: Node | None) -> bool:
    """A bare list of tools has no place for any."""
    return is_null(root) or has_settings(root)


def edits_by_card(changes: Changes) -> dict[Card, Edit]:
    edits: dict[Card, Edit] = {}
    for number, edit in enumerate(changes.tools):
        card = edit.index if edit.index is not None else f"new {edit.id or number}"
        edits[card] = edit
    return edits


def apply(changes: Changes, document: Document) -> Applied:
    applied = Applied()
    edits = edits_by_card(changes)
    existing = tool_nodes(document.root)
    replacements: list[Operation] = []
    removals: list[Operation] = []
    for index, (path, node) in enumerate(existing):
        edit = edits.pop(index, None)
        if edit is not None and edit.removed:
            removals.insert(0, removing(path))
            continue
        applied.tools[index] = node if edit is None else _edited_tool(applied, index, node, edit)
        if applied.tools[index] is not node:
            replacements.append(Set(path, applied.tools[index]))
    root = draft(document.root, replacements + removals)

    added = []
    for card, edit in edits.items():
        if edit.index is not None:
            raise Refusal(f"the document has no tool number {edit.index + 1}")
        if not edit.removed:
            applied.tools[card] = _edited_tool(applied, card, Map(), edit)
            added.append(applied.tools[card])
    if added:
        so_far = replace(document, parsed=document.parsed._replace(root=root))
        root = draft(root, appending(so_far, added))

    if takes_settings(root):
        root = _edited(applied, SETTINGS, root, changes.settings)
    applied.root = root
    return applied


def starting_point(edit: Edit, in_file: Node) -> Node:
    return in_file if edit.source is None else _tool_from(edit.source)


def operated_on(node: Node | None, edit: Edit) -> Node | None:
    return draft(node, [operation.for_tree() for operation in edit.operations])


def other_keys_of(card: Card, name: str, node: Node | None) -> OtherKeys:
    return OtherKeys.of_settings(name) if card == SETTINGS else OtherKeys.of_tool(node)


def _edited_tool(applied: Applied, card: Card, in_file: Node, edit: Edit) -> Node:
    tool = _edited(applied, card, starting_point(edit, in_file), edit)
    assert tool is not None
    if edit.index is None and edit.source is None and isinstance(tool, Map):
        in_usual_order = {key: tool[key] for key in TOOL_KEYS if key in tool}
        return Map(in_usual_order | tool)
    return tool


def _edited(applied: Applied, card: Card, node: Node | None, edit: Edit) -> Node | None:
    node = operated_on(node, edit)
    applied.operated[card] = node
    for name, text in edit.other_keys.items():
        typed = other_keys_of(card, name, applied.operated[card]).read(text, node)
        if isinstance(typed, Problem):
            applied.unread.setdefault(card, {})[name] = typed
        else:
            node = draft(node, typed)
    return node


@lru_cache(maxsize=4096)  # A large import comes again with every keystroke.
def _tool_from(source: str) -> Node:
    try:
        tool = parse(source).root
    except Unreadable as error:
        raise Refusal(str(error)) from None
    if tool is None:
        return Map()
    return with_its_comments(tool, Document(Path(), Source("", source)))
