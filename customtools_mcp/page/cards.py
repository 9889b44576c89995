"""A document and a draft of it, as the cards that the page draws."""

import json
from typing import Any

from customtools_mcp.definitions.documents import Document
from customtools_mcp.definitions.edits.rendering import Style
from customtools_mcp.definitions.edits.saving import with_its_comments
from customtools_mcp.definitions.rules import judge
from customtools_mcp.definitions.tree import Map, Node, Seq, child, is_null, to_json
from customtools_mcp.page.applying import (
    SETTINGS,
    Applied,
    Card,
    apply,
    edits_by_card,
    operated_on,
    other_keys_of,
    settings_of,
    starting_point,
    takes_settings,
    tools_of,
)
from customtools_mcp.page.draft import Changes
from customtools_mcp.page.form import fits_form
from customtools_mcp.page.other_keys import OWN, overridden_tools
from customtools_mcp.plans.usage import shape_of

_JSON_KEYS = ("schema", "default")  # A parameter's keys that can hold any JSON object.


def cards_of(document: Document, changes: Changes) -> dict[str, Any]:
    """Each has the tree that its edit starts from. One with an edit also has that, and the tree that it leads to."""
    applied = apply(changes, document)
    cards: dict[Card, dict[str, Any]] = {}
    tools = tools_of(document)
    for index, tool in enumerate(tools):
        cards[index] = {**tool_card(tool), "index": index}
    for card, edit in edits_by_card(changes).items():
        start = starting_point(edit, Map() if edit.index is None else tools[edit.index])
        edited = tool_card(operated_on(start, edit) or Map())
        cards[card] = {**tool_card(start), **edit.model_dump(), "edited": edited["tree"]}
    settings = {
        **changes.settings.model_dump(),
        "tree": spelled(settings_of(document.root)),
        "edited": spelled(settings_of(applied.operated.get(SETTINGS))),
        "fitsForm": takes_settings(document.root),
    }
    return {"tools": list(cards.values()), "settings": settings}


def open_cards(applied: Applied, cards: list[Card]) -> dict[Card, dict[str, Any]]:
    """What only the server can draw: the text of the other keys, and the command's shape."""
    drawn: dict[Card, dict[str, Any]] = {}
    for card in cards:
        node = applied.operated.get(card)
        boxes = [OWN, *overridden_tools(node)] if card == SETTINGS else [OWN]
        texts = {name: other_keys_of(card, name, node).text(node) for name in boxes}
        shape = None if card == SETTINGS else _shape(applied.tools[card])
        drawn[card] = {"otherKeys": texts, "shape": shape}
    return drawn


def tool_card(tool: Node) -> dict[str, Any]:
    tree = spelled(tool)
    parameters = child(tool, "parameters")
    if isinstance(parameters, Map):
        for name, parameter in parameters.items():
            for key in _JSON_KEYS:
                value = child(parameter, key)
                if isinstance(value, Map):  # Its control is a box of JSON text.
                    tree["parameters"][name][key] = json.dumps(to_json(value), ensure_ascii=False)
    return {"tree": tree, "fitsForm": fits_form(tool)}


def source_of(tool: Node, document: Document) -> str:
    """The tool as YAML that stands alone."""
    return Style().block(with_its_comments(tool, document))


def spelled(node: Node) -> Any:
    """The tree as JSON data in which each scalar is its spelling."""
    if isinstance(node, Seq):
        return [spelled(item) for item in node]
    if not isinstance(node, Map):
        return node
    tree = {}
    for key, value in node.items():
        # A lone ~ often stands for the home folder, so it is shown.
        tree[key] = None if is_null(value) and value != "~" else spelled(value)
    return tree


def _shape(tool: Node) -> list[dict[str, Any]] | None:
    """None while the pieces are too faulty to compile."""
    verdict, pieces = judge(tool), child(tool, "args")
    if verdict.salvaged is None or (isinstance(pieces, Seq) and len(pieces) != len(verdict.slots)):
        return None
    return [box._asdict() for box in shape_of(verdict.salvaged, verdict.slots)]
