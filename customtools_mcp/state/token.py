"""The bearer token of the HTTP transport."""

import secrets

from customtools_mcp.state.host import Host
from customtools_mcp.state.writing import locked, write_atomically


def bearer_token(host: Host) -> str:
    chosen = host.environ.get("CUSTOMTOOLS_TOKEN", "").strip()
    if chosen:
        return chosen
    file = host.folders.private() / "token"
    with locked(file, host.folders):
        if not (file.exists() and file.read_bytes().strip()):
            write_atomically(file, secrets.token_urlsafe(32).encode())
        return file.read_bytes().decode().strip()
