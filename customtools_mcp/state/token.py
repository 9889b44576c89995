"""The bearer token of the HTTP transport."""

import os
import secrets

from customtools_mcp.state.files import locked, write_atomically
from customtools_mcp.state.folders import private_folder


def bearer_token() -> str:
    if chosen := os.environ.get("CUSTOMTOOLS_TOKEN", "").strip():
        return chosen
    file = private_folder() / "token"
    with locked(file):
        if not (file.exists() and file.read_bytes().strip()):
            write_atomically(file, secrets.token_urlsafe(32).encode())
        return file.read_bytes().decode().strip()
