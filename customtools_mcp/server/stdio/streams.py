"""The wire as the SDK's message streams. Its own stdio transport hops threads twice a call and has no limits.

A request waits here while the client isn't reading its replies, which bounds what is kept for it. One that is
cancelled while it waits, as during a launch, never reaches the SDK.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from typing import Self

import anyio
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCMessage, JSONRPCNotification, JSONRPCRequest

from customtools_mcp.server.messages import BATCHING_REVISION, Decoded, Rejected, decoded, serialised
from customtools_mcp.server.stdio.descriptors import PolledReader, PolledWriter, ThreadedReader, ThreadedWriter
from customtools_mcp.server.stdio.early import ACKNOWLEDGED, LISTEN, SUBSCRIPTION_ID
from customtools_mcp.server.stdio.wire import Wire, is_pollable

_CANCELLED = "notifications/cancelled"
_MOST_UNSENT_BYTES = 1 << 20
_MOST_WAITING_BYTES = 1 << 20
_MOST_IN_A_ROW = 32  # Then those get to run, and may fill the output.
# At the end of the input, how long the next reply may take. Then what still runs is stopped.
_LAST_REPLY_SECONDS = 0.5
_LAST_WRITE_SECONDS = 2


@asynccontextmanager
async def open_streams(wire: Wire, answered_early: Collection[object]) -> AsyncIterator[tuple["Incoming", "Outgoing"]]:
    """Closes the wire's descriptors."""
    outgoing = Outgoing(wire, answered_early)
    with closing(outgoing), closing(Incoming(wire, outgoing)) as incoming:
        try:
            yield incoming, outgoing
        finally:
            with anyio.move_on_after(_LAST_WRITE_SECONDS, shield=True):
                await outgoing.flush()


class _Stream:
    """The SDK closes its streams, but these are `open_streams`'s to close."""

    async def aclose(self) -> None:
        pass

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        pass


@dataclass
class _Batch:
    unsettled: int
    replies: list[bytes] = field(default_factory=list)


class Outgoing(_Stream):
    def __init__(self, wire: Wire, answered_early: Collection[object]) -> None:
        self.stirred = asyncio.Event()  # There is more input, more room, or one reply fewer to wait for.
        self.owed: dict[object, _Batch | None] = {}  # By request id.
        self._wire = wire
        self._answered_early = set(answered_early)
        writer = PolledWriter if is_pollable(wire.output) else ThreadedWriter
        self._writer = writer(wire.output, self.stirred.set)

    @property
    def is_clogged(self) -> bool:
        return self._writer.backlog > _MOST_UNSENT_BYTES

    async def send(self, item: SessionMessage) -> None:
        message = item.message
        if self._answered_early and self._is_a_repeat(message):
            return
        if not isinstance(message, JSONRPCRequest | JSONRPCNotification):
            self.settle(message.id, serialised(message))
        elif not (self.is_clogged and message.method == "notifications/progress"):
            self._writer.write(serialised(message) + b"\n")

    def settle(self, request_id: object, reply: bytes | None) -> None:
        """A request has its reply, or will get none."""
        self.deliver(reply, self.owed.pop(request_id, None))
        if self._wire.is_at_end:
            self.stirred.set()

    def deliver(self, reply: bytes | None, batch: _Batch | None) -> None:
        if batch is None:
            if reply:
                self._writer.write(reply + b"\n")
            return
        batch.unsettled -= 1
        if reply:
            batch.replies.append(reply)
        if batch.replies and not batch.unsettled:
            self._writer.write(b"[%b]\n" % b",".join(batch.replies))

    async def flush(self) -> None:
        while self._writer.backlog:
            self.stirred.clear()
            await self.stirred.wait()

    def close(self) -> None:
        self._writer.close()

    def _is_a_repeat(self, message: JSONRPCMessage) -> bool:
        request_id: object = None
        if not isinstance(message, JSONRPCRequest | JSONRPCNotification):
            request_id = message.id
        elif message.method == ACKNOWLEDGED and message.params:
            request_id = message.params["_meta"][SUBSCRIPTION_ID]
        if request_id not in self._answered_early:
            return False
        self._answered_early.remove(request_id)
        self.settle(request_id, None)
        return True


class Incoming(_Stream):
    def __init__(self, wire: Wire, outgoing: Outgoing) -> None:
        self._wire = wire
        self._outgoing = outgoing
        self._arrived: deque[JSONRPCMessage] = deque()
        self._held: deque[JSONRPCMessage] = deque()  # Requests that others have passed, while the output is clogged.
        self._waiting_bytes = 0  # Read since nothing was waiting.
        self._in_a_row = 0
        self._takes_batches = False
        reader = PolledReader if is_pollable(wire.input) else ThreadedReader
        self._reader = reader(wire.input, self._on_data)
        self._decode_lines()

    async def opens_with_a_handshake(self) -> bool:
        while not (self._arrived or self._wire.is_at_end):
            await self._wait()
        return bool(self._arrived) and getattr(self._arrived[0], "method", None) == "initialize"

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        self._in_a_row += 1
        if self._in_a_row > _MOST_IN_A_ROW:
            self._in_a_row = 0
            await anyio.lowlevel.checkpoint()
        while True:
            message = self._next()
            if message is not None:
                return SessionMessage(message)
            self._in_a_row = 0
            if not self._wire.is_at_end:
                await self._wait()
            elif not await self._wait_for_a_last_reply():
                raise StopAsyncIteration

    async def receive(self) -> SessionMessage:
        try:
            return await anext(self)
        except StopAsyncIteration:
            raise anyio.EndOfStream from None

    def close(self) -> None:
        self._reader.close()

    def _next(self) -> JSONRPCMessage | None:
        is_clogged = self._outgoing.is_clogged
        if self._held and not is_clogged:
            return self._held.popleft()
        while self._arrived:
            message = self._arrived.popleft()
            if not (is_clogged and isinstance(message, JSONRPCRequest)):
                return message
            self._held.append(message)
        return None

    async def _wait(self) -> None:
        if not (self._held or self._outgoing.is_clogged):
            self._waiting_bytes = 0
        if self._waiting_bytes <= _MOST_WAITING_BYTES:
            self._reader.want_more()
        self._outgoing.stirred.clear()
        await self._outgoing.stirred.wait()

    async def _wait_for_a_last_reply(self) -> bool:
        if not self._outgoing.owed:
            return False
        self._outgoing.stirred.clear()
        with anyio.move_on_after(_LAST_REPLY_SECONDS):
            await self._outgoing.stirred.wait()
        return self._outgoing.stirred.is_set()

    def _on_data(self, data: bytes) -> None:
        self._wire.take_in(data)
        self._waiting_bytes += len(data)
        if self._wire.is_at_end or self._waiting_bytes > _MOST_WAITING_BYTES:
            self._reader.pause()
        self._decode_lines()
        self._outgoing.stirred.set()

    def _decode_lines(self) -> None:
        lines = self._wire.lines
        while lines:
            content = decoded(lines.popleft(), takes_batches=self._takes_batches)
            if isinstance(content, list):
                batch = _Batch(len(content))
                for each in content:
                    self._take(each, batch)
            else:
                self._take(content, None)

    def _take(self, message: Decoded, batch: _Batch | None) -> None:
        outgoing = self._outgoing
        if isinstance(message, Rejected):
            outgoing.deliver(serialised(message.reply), batch)
            return
        self._arrived.append(message)
        if isinstance(message, JSONRPCRequest):
            if message.method == "initialize" and message.params:
                self._takes_batches = message.params.get("protocolVersion") == BATCHING_REVISION
            if message.method != LISTEN and message.id not in outgoing.owed:
                outgoing.owed[message.id] = batch
                return
        elif isinstance(message, JSONRPCNotification) and message.method == _CANCELLED:
            self._cancel((message.params or {}).get("requestId"))
        outgoing.deliver(None, batch)

    def _cancel(self, request_id: object) -> None:
        if not isinstance(request_id, int | str):
            return
        self._outgoing.settle(request_id, None)
        for waiting in (self._arrived, self._held):
            requests = [message for message in waiting if isinstance(message, JSONRPCRequest)]
            for message in requests:
                if message.id == request_id and message.method != "initialize":
                    waiting.remove(message)
