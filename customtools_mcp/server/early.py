"""Answering a stdio client's first questions before the SDK, whose import is most of a launch, is there.

Clients wait for the tool list before they start. This module answers `initialize`, `server/discover` and `tools/list`
for the revisions that it knows, and leaves all else on the wire. Without it the server works the same, only later.
"""

import json
import os
import select
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from customtools_mcp import NAME, __version__
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.server.offer import NOT_CACHEABLE, Offer
from customtools_mcp.server.wire import READ_BYTES, Oversized, Wire
from customtools_mcp.state import listings
from customtools_mcp.state.folders import Folders

if TYPE_CHECKING:
    from customtools_mcp.catalog.snapshot import Snapshot

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MODERN_REVISION = "2026-07-28"

_META = "io.modelcontextprotocol/"
_SERVER_INFO = {"name": NAME, "version": __version__}
_POLL_SECONDS = 0.005

Data = dict[str, Any]


class EarlyAnswers:
    def __init__(self, wire: Wire, sources: Sources, folders: Folders) -> None:
        self.has_listed = False
        self.needs_the_sdk = False
        self.answered_id: object = None  # The SDK must see `initialize` too, but not answer it again.
        self._wire = wire
        self._sources = sources
        self._contents = sources.read()
        self._snapshot: Snapshot | None = None
        self._capabilities: Data | None = None  # Once there has been a handshake.
        self._for_the_sdk: list[bytes | Oversized] = []
        if recalled := listings.recall(self._contents.values(), folders):
            self.offer = Offer(*recalled)
        else:
            from customtools_mcp.server.listing import offer_of

            self.offer = offer_of(self.snapshot())
            listings.remember(self._contents.values(), self.offer, folders)

    def snapshot(self) -> "Snapshot":
        """The catalog as it was at launch. The watcher takes it from there."""
        from customtools_mcp.catalog.snapshot import Snapshot

        self._snapshot = self._snapshot or Snapshot(self._sources).following(self._contents)
        return self._snapshot

    def answer_until(self, is_done: Callable[[], bool]) -> None:
        wire = self._wire
        while not is_done():
            if wire.lines:
                line = wire.lines.popleft()
                if not self._settles(line):
                    self._for_the_sdk.append(line)
            elif wire.is_at_end:
                return
            elif _has_input(wire.input):
                wire.take_in(os.read(wire.input, READ_BYTES))

    def hand_over(self) -> None:
        self._wire.lines.extendleft(reversed(self._for_the_sdk))

    def _settles(self, line: bytes | Oversized) -> bool:
        """Answer the message if it is one of ours. True if the SDK needn't see it."""
        result = None
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            message = json.loads(line)  # type: ignore[arg-type]
            method, params = message["method"], message.get("params", {})
            if "id" not in message:
                return False
            is_sound = message["jsonrpc"] == "2.0" and type(message["id"]) in (int, str)
            if is_sound and self._sources.read() == self._contents:
                result = self._result(method, params)
        if result is None:
            self.needs_the_sdk = True
            return False
        reply = {"jsonrpc": "2.0", "id": message["id"], "result": result}
        self._wire.write_blocking(json.dumps(reply, separators=(",", ":")).encode() + b"\n")
        self.has_listed |= method == "tools/list"
        if method == "initialize":
            self.answered_id, self._capabilities = message["id"], params["capabilities"]
        return bool(method != "initialize")

    def _result(self, method: str, params: Data) -> Data | None:
        meta, is_bare = params.get("_meta", {}), params.keys() <= {"_meta"}
        if self._capabilities is not None:
            is_plain_list = method == "tools/list" and is_bare and f"{_META}protocolVersion" not in meta
            return self.offer.tool_list(self._capabilities) if is_plain_list else None
        if self.needs_the_sdk:  # Its first request decides a connection's era, and the SDK has yet to see that one.
            return None
        if method == "initialize":
            return self._handshake(params)
        capabilities = meta[f"{_META}clientCapabilities"]
        if meta[f"{_META}protocolVersion"] != MODERN_REVISION or not isinstance(capabilities, dict) or not is_bare:
            return None
        envelope = {**NOT_CACHEABLE, "_meta": {f"{_META}serverInfo": _SERVER_INFO}}
        if method == "server/discover":
            introduction = self.offer.introduction(capabilities, is_modern=True)
            return {"supportedVersions": [MODERN_REVISION], **introduction, **envelope}
        return self.offer.tool_list(capabilities) | envelope if method == "tools/list" else None

    def _handshake(self, params: Data) -> Data | None:
        match params:
            case {"capabilities": dict(capabilities), "clientInfo": {"name": str(), "version": str()}}:
                if (revision := params["protocolVersion"]) in HANDSHAKE_REVISIONS:
                    introduction = self.offer.introduction(capabilities, is_modern=False)
                    return {"protocolVersion": revision, "serverInfo": _SERVER_INFO, **introduction}
        return None


def _has_input(descriptor: int) -> bool:
    """Waits a moment for it."""
    if sys.platform != "win32":
        return bool(select.select([descriptor], [], [], _POLL_SECONDS)[0])
    import _winapi
    import msvcrt

    try:
        if _winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor), 0)[0]:
            return True
    except BrokenPipeError:
        return True  # Reading it gives its end.
    except OSError:
        pass  # It is no pipe, and has to wait for the SDK's reader.
    time.sleep(_POLL_SECONDS)
    return False
