"""The terminal card that shell calls carry, for clients with the MCP Apps extension. Others see nothing of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from customtools_mcp import __version__

EXTENSION = "io.modelcontextprotocol/ui"
MIME_TYPE = "text/html;profile=mcp-app"
URIS = {name: f"ui://customtools/{name}" for name in ("cmd", "bash", "pwsh")}


def is_shown_by(client_capabilities: Mapping[str, Any]) -> bool:
    match client_capabilities:
        case {"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": list(mime_types)}}}:
            return MIME_TYPE in mime_types
    return False


def with_card(tool: dict[str, Any]) -> dict[str, Any]:
    if tool["name"] not in URIS:
        return tool
    # Only the model may call a shell; the card just shows what happened.
    return {**tool, "_meta": {"ui": {"resourceUri": URIS[tool["name"]], "visibility": ["model"]}}}


def resource(name: str) -> dict[str, Any]:
    return {"uri": URIS[name], "name": f"{name.title()} terminal card", "mimeType": MIME_TYPE}


def contents(name: str) -> dict[str, Any]:
    html = Path(__file__).with_name("card.html").read_text("utf-8")
    html = html.replace("{{title}}", name.title()).replace("{{version}}", __version__)
    # It draws its own border, and with no `csp` the host lets it load nothing.
    return {"uri": URIS[name], "mimeType": MIME_TYPE, "text": html, "_meta": {"ui": {"prefersBorder": False}}}
