"""Answering a stdio client's first questions while the SDK, which takes most of a second to import, is not yet there.

Clients wait for the tool list before they start. This module answers `initialize`, `server/discover` and `tools/list`
for the revisions that it knows, and leaves all else on the wire. Without it the server works the same, only later.
"""

import hashlib
import json
import os
import select
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from customtools_mcp import NAME, __version__
from customtools_mcp.definitions.sources import Contents, Sources
from customtools_mcp.server.offer import NOT_CACHEABLE, Offer
from customtools_mcp.server.wire import READ_BYTES, Wire
from customtools_mcp.state.files import write_atomically
from customtools_mcp.state.folders import private_folder, state_folder

if TYPE_CHECKING:
    from customtools_mcp.catalog.snapshot import Snapshot

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MODERN_REVISION = "2026-07-28"

_META = "io.modelcontextprotocol/"
_SERVER_INFO = {"name": NAME, "version": __version__}
_POLL_SECONDS = 0.005
_CACHE_FOLDER = "listings"
_MOST_CACHED = 16

Data = dict[str, Any]


class EarlyAnswers:
    def __init__(self, wire: Wire, sources: Sources) -> None:
        self.listed: Offer | None = None  # What the client was told the tools are.
        self.answered_id: object = None  # The SDK must see `initialize` too, but not answer it again.
        self._wire = wire
        self._sources = sources
        self._snapshot: Snapshot | None = None
        self._offer: tuple[Contents, Offer] | None = None
        self._capabilities: Data | None = None  # Once there has been a handshake.
        self._for_the_sdk: list[Any] = []
        self.needs_the_sdk = False

    def answer_until(self, is_done: Callable[[], bool]) -> None:
        wire = self._wire
        while not is_done():
            if wire.lines:
                line = wire.lines.popleft()
                if not (isinstance(line, bytes) and self._settles(line)):
                    self._for_the_sdk.append(line)
            elif wire.is_at_end:
                return
            elif _has_input(wire.input):
                wire.take_in(os.read(wire.input, READ_BYTES))

    def hand_over(self) -> "Snapshot":
        """Put back what the SDK has to see, and return the catalog as it is now."""
        self._wire.lines.extendleft(reversed(self._for_the_sdk))
        return self._load(self._sources.read())

    def _settles(self, line: bytes) -> bool:
        """Answer the message if it is one of ours. True if the SDK needn't see it."""
        try:
            message = json.loads(line)
            method, params = message["method"], message.get("params") or {}
            if "id" not in message:
                return False
            result = self._result(method, params) if message["jsonrpc"] == "2.0" else None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            result = None
        if result is None or type(message["id"]) not in (int, str):
            self.needs_the_sdk = True
            return False
        reply = {"jsonrpc": "2.0", "id": message["id"], "result": result}
        self._wire.write_blocking(json.dumps(reply, separators=(",", ":")).encode() + b"\n")
        if method == "initialize":
            self.answered_id, self._capabilities = message["id"], params["capabilities"]
        return bool(method != "initialize")

    def _result(self, method: str, params: Data) -> Data | None:
        meta = params.get("_meta") or {}
        if self._capabilities is not None:
            return self._tools(self._capabilities) if method == "tools/list" and not meta and not params else None
        if self.needs_the_sdk:  # Its first request decides a connection's era, and the SDK has yet to see that one.
            return None
        match method, params:
            case "initialize", {
                "protocolVersion": revision,
                "capabilities": dict(capabilities),
                "clientInfo": {"name": str(), "version": str()},
            } if revision in HANDSHAKE_REVISIONS:
                introduction = self._current().introduction(capabilities, is_modern=False)
                return {"protocolVersion": revision, "serverInfo": _SERVER_INFO, **introduction}
        capabilities = meta[f"{_META}clientCapabilities"]
        if meta[f"{_META}protocolVersion"] != MODERN_REVISION or not isinstance(capabilities, dict) or len(params) > 1:
            return None
        envelope = {**NOT_CACHEABLE, "_meta": {f"{_META}serverInfo": _SERVER_INFO}}
        if method == "server/discover":
            introduction = self._current().introduction(capabilities, is_modern=True)
            return {"supportedVersions": [MODERN_REVISION], **introduction, **envelope}
        return self._tools(capabilities) | envelope if method == "tools/list" else None

    def _tools(self, capabilities: Data) -> Data:
        self.listed = self._current()
        return self.listed.tool_list(capabilities)

    def _current(self) -> Offer:
        """The offer for what the files hold at this moment. The cache is keyed by that, so it can't be out of date."""
        contents = self._sources.read()
        if self._offer is None or self._offer[0] != contents:
            try:
                offer = Offer(*json.loads((state_folder() / _CACHE_FOLDER / _key(contents)).read_bytes()))
            except (OSError, ValueError, TypeError):
                from customtools_mcp.server.listing import offer_of

                offer = offer_of(self._load(contents))
            self._offer = contents, offer
        return self._offer[1]

    def _load(self, contents: Contents) -> "Snapshot":
        from customtools_mcp.catalog.snapshot import Snapshot

        if self._snapshot is None or self._snapshot.contents != contents:
            self._snapshot = (self._snapshot or Snapshot(self._sources)).following(contents)
        return self._snapshot


def remember(contents: Contents, offer: Offer) -> None:
    """Save the next launch on these files from parsing them before it answers."""
    with suppress(OSError):
        folder = private_folder(_CACHE_FOLDER)
        write_atomically(folder / _key(contents), json.dumps(offer).encode(), durable=False)
        for old in sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime)[:-_MOST_CACHED]:
            old.unlink()


def _key(contents: Contents) -> str:
    installation = (__version__, __file__, Path(__file__).stat().st_mtime_ns)
    digest = hashlib.sha256(repr(installation).encode())
    for content in contents.values():
        digest.update(hashlib.sha256(content if isinstance(content, bytes) else b"").digest())
    return digest.hexdigest()


def _has_input(descriptor: int) -> bool:
    """Waits a moment for it."""
    if sys.platform != "win32":
        return bool(select.select([descriptor], [], [], _POLL_SECONDS)[0])
    import _winapi
    import msvcrt

    with suppress(OSError):  # It has ended, or is no pipe: the SDK's reader will find out.
        if _winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor), 0)[0]:
            return True
    time.sleep(_POLL_SECONDS)
    return False
