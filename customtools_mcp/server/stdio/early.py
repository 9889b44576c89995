"""Answering a stdio client's first questions before the SDK, whose import is most of a launch, is there.

Clients wait for the tool list before they start. This module answers the four requests that lead up to it, for the
revisions that it knows, and leaves all else on the wire. Without it the server works the same, only later.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from customtools_mcp import NAME, __version__
from customtools_mcp.server.listing import NOT_CACHEABLE, Listing
from customtools_mcp.server.missing_programs import MissingPrograms
from customtools_mcp.server.remembered import recall_listing, remember_listing
from customtools_mcp.server.serve_options import Options
from customtools_mcp.server.stdio.wire import MAX_MESSAGE_BYTES, Oversized, Wire, write_all

if TYPE_CHECKING:
    from customtools_mcp.catalog.snapshot import Snapshot

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MODERN_REVISION = "2026-07-28"

_META = "io.modelcontextprotocol/"
LISTEN = "subscriptions/listen"
ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
SUBSCRIPTION_ID = f"{_META}subscriptionId"

_LISTS = ("toolsListChanged", "promptsListChanged", "resourcesListChanged")
_SERVER_INFO = {"name": NAME, "version": __version__}
_POLL_SECONDS = 0.005

Data = dict[str, Any]


class EarlyAnswers:
    def __init__(self, wire: Wire, options: Options) -> None:
        self.has_listed = False
        self.needs_the_sdk = False
        self.answered: list[object] = []  # The ids of requests that the SDK must see too, but not answer again.
        self._snapshot: Snapshot | None = None
        self._wire = wire
        self._sources = options.sources
        self._contents = options.sources.read()
        self._capabilities: Data | None = None  # Once there has been a handshake.
        self._is_modern = False
        self._for_the_sdk: list[bytes | Oversized] = []
        self.listing = recall_listing(self._contents, options) or self._make_listing(options)

    def snapshot(self) -> "Snapshot":
        """The catalog as it was at launch. The watcher takes it from there."""
        from customtools_mcp.catalog.snapshot import Snapshot

        self._snapshot = self._snapshot or Snapshot(self._sources).following(self._contents)
        return self._snapshot

    def _make_listing(self, options: Options) -> Listing | None:
        from customtools_mcp.server.listing_maker import listing_of

        try:
            needs = MissingPrograms.of(self.snapshot(), options)
            listing = listing_of(self.snapshot(), needs.lacking)
            remember_listing(listing, needs.stamps, self._contents, options)
        except Exception:  # The service meets it again, and knows how to go on.
            return None
        return listing

    def answer_until(self, is_done: Callable[[], bool]) -> None:
        wire = self._wire
        while not is_done():
            if wire.lines:
                line = wire.lines.popleft()
                if not self._settles(line):
                    self._for_the_sdk.append(line)
            elif wire.is_at_end:
                return
            else:
                wire.read_once(_POLL_SECONDS)

    def hand_over(self) -> None:
        """Leave the SDK all that has come by now, so that a call doesn't run ahead of its cancellation."""
        self._wire.lines.extendleft(reversed(self._for_the_sdk))
        room = MAX_MESSAGE_BYTES
        while room > 0:
            size = self._wire.read_once(0)
            if not size:
                break
            room -= size

    def _settles(self, line: bytes | Oversized) -> bool:
        """Answer the message if it is one of ours. True if the SDK needn't see it."""
        answer = None
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            request = json.loads(line)  # type: ignore[arg-type]
            method = request["method"]
            if "id" not in request:
                return False
            is_sound = request["jsonrpc"] == "2.0" and type(request["id"]) in (int, str)
            if is_sound and self.listing and self._sources.read() == self._contents:
                answer = self._answer(self.listing, request["id"], method, request.get("params", {}))
        if answer is None:
            self.needs_the_sdk = True
            return False
        text = json.dumps({"jsonrpc": "2.0", **answer}, separators=(",", ":"))
        write_all(self._wire.output, text.encode() + b"\n")
        self.has_listed |= method == "tools/list"
        if method in ("initialize", LISTEN):
            self.answered.append(request["id"])
            return False
        return True

    def _answer(self, listing: Listing, request_id: object, method: str, params: Data) -> Data | None:
        if self._capabilities is not None:
            result = self._after_handshake(listing, self._capabilities, method, params)
        elif self.needs_the_sdk and not self._is_modern:
            return None  # The SDK's first request decides the connection's era, and it has yet to see that one.
        elif method == "initialize":
            result = None if self._is_modern else self._handshake(listing, params)
        elif method == LISTEN:
            return self._acknowledgement(request_id, params)
        else:
            result = self._modern(listing, method, params)
        return None if result is None else {"id": request_id, "result": result}

    def _handshake(self, listing: Listing, params: Data) -> Data | None:
        match params:
            case {
                "protocolVersion": revision,
                "capabilities": dict(capabilities),
                "clientInfo": {"name": str(), "version": str()},
            } if revision in HANDSHAKE_REVISIONS:
                self._capabilities = capabilities
                introduction = listing.introduction(capabilities, is_modern=False)
                return {"protocolVersion": revision, "serverInfo": _SERVER_INFO, **introduction}
        return None

    def _after_handshake(self, listing: Listing, capabilities: Data, method: str, params: Data) -> Data | None:
        has_envelope = f"{_META}protocolVersion" in params.get("_meta", {})
        if method == "tools/list" and params.keys() <= {"_meta"} and not has_envelope:
            return listing.tool_list(capabilities)
        return None

    def _modern(self, listing: Listing, method: str, params: Data) -> Data | None:
        capabilities = _modern_capabilities(params)
        if capabilities is None or params.keys() != {"_meta"}:
            return None
        envelope = {**NOT_CACHEABLE, "_meta": {f"{_META}serverInfo": _SERVER_INFO}}
        if method == "server/discover":
            introduction = listing.introduction(capabilities, is_modern=True)
            return {"supportedVersions": [MODERN_REVISION], **introduction, **envelope}
        if method == "tools/list":
            return listing.tool_list(capabilities) | envelope
        return None

    def _acknowledgement(self, request_id: object, params: Data) -> Data | None:
        wanted = params["notifications"]
        is_plain = all(name in _LISTS and isinstance(value, bool) for name, value in wanted.items())
        if _modern_capabilities(params) is None or not is_plain:
            return None
        self._is_modern = True
        granted = {name: True for name in wanted if wanted[name]}
        meta = {SUBSCRIPTION_ID: request_id}
        return {"method": ACKNOWLEDGED, "params": {"_meta": meta, "notifications": granted}}


def _modern_capabilities(params: Data) -> Data | None:
    meta = params["_meta"]
    capabilities = meta[f"{_META}clientCapabilities"]
    if meta[f"{_META}protocolVersion"] == MODERN_REVISION and isinstance(capabilities, dict):
        return capabilities
    return None
