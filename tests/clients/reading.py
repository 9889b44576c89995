"""Reading an entry as a client would, with parsers other than the product's."""

import json
import tomllib

from ruamel.yaml import YAML

from customtools_mcp.clients.config_file import ConfigFile
from customtools_mcp.clients.known import CLIENTS
from customtools_mcp.state.host import Host

SERVERS = {
    "vscode": "servers",
    "codex": "mcp_servers",
    "opencode": "mcp",
    "zed": "context_servers",
    "goose": "extensions",
}
PARSERS = {"codex": tomllib.loads, "goose": YAML(typ="safe", pure=True).load}


def user_file(client):
    return ConfigFile.of_user(CLIENTS[client], Host.current()).path


def entry_in(text, client):
    document = PARSERS.get(client, json.loads)(text)
    return document[SERVERS.get(client, "mcpServers")]["customtools"]


def installed_entry(client):
    return entry_in(user_file(client).read_text(encoding="utf-8"), client)


def launch_of(client):
    """The argv and the variables that the client would start the server with."""
    entry = installed_entry(client)
    if client == "opencode":
        return entry["command"], entry.get("environment", {})
    if client == "goose":
        return [entry["cmd"], *entry["args"]], entry.get("envs", {})
    return [entry["command"], *entry["args"]], entry.get("env", {})
