"""Reading an entry as a client would, with parsers other than the product's."""

import json
import tomllib

from customtools_mcp.clients.known import CLIENTS


def entry_in(text, client):
    if client == "codex":
        return tomllib.loads(text)["mcp_servers"]["customtools"]
    return json.loads(text)["servers" if client == "vscode" else "mcpServers"]["customtools"]


def installed_entry(client):
    return entry_in(CLIENTS[client].user_file().read_text(encoding="utf-8"), client)
