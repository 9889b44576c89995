"""A document as the cards that the page starts from."""

from typing import Any

from customtools_mcp.definitions.documents import Document, has_settings, tool_nodes
from customtools_mcp.definitions.edits.files import with_its_comments
from customtools_mcp.definitions.edits.rendering import Style
from customtools_mcp.definitions.tree import Map, Node, is_null
from customtools_mcp.page.form import fits_form
from customtools_mcp.page.wire import spelled


def tools_of(document: Document) -> list[Node]:
    return [node for _, node in tool_nodes(document.root)]


def tool_card(tool: Node) -> dict[str, Any]:
    return {"tree": spelled(tool), "fitsForm": fits_form(tool)}


def settings_card(document: Document) -> dict[str, Any]:
    root = document.root
    settings = Map(root) if isinstance(root, Map) and has_settings(root) else Map()
    settings.pop("tools", None)
    return {"tree": spelled(settings), "fitsForm": takes_settings(root)}


def takes_settings(root: Node | None) -> bool:
    """A bare list of tools has no place for any."""
    return is_null(root) or has_settings(root)


def source_of(tool: Node, document: Document) -> str:
    """The tool as YAML that stands alone."""
    return Style().block(with_its_comments(tool, document))
