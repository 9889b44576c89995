"""The answers to `initialize`, `server/discover` and `tools/list`, worded once for the SDK and for early answers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from customtools_mcp.server import card

TASKS = "io.modelcontextprotocol/tasks"


class Listing(NamedTuple):
    tools: list[dict[str, Any]]
    instructions: str | None

    def introduction(self, client_capabilities: Mapping[str, Any], *, is_modern: bool) -> dict[str, Any]:
        capabilities: dict[str, Any] = {"tools": {"listChanged": True}}
        extensions: dict[str, Any] = {}
        if card.is_shown_by(client_capabilities):
            capabilities["resources"] = {}
            extensions[card.EXTENSION] = {}
        match client_capabilities:
            case {"extensions": {"io.modelcontextprotocol/tasks": dict()}}:
                extensions[TASKS] = {}
        if extensions and is_modern:  # Earlier revisions have no place for a server's extensions.
            capabilities["extensions"] = extensions
        if self.instructions:
            return {"capabilities": capabilities, "instructions": self.instructions}
        return {"capabilities": capabilities}

    def tool_list(self, client_capabilities: Mapping[str, Any]) -> dict[str, Any]:
        if card.is_shown_by(client_capabilities):
            return {"tools": [card.with_card(tool) for tool in self.tools]}
        return {"tools": self.tools}


# The list can change at any moment, and is this user's own.
NOT_CACHEABLE = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
