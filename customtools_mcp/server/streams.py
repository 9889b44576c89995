"""The wire as the SDK's message streams. Its own stdio transport hops threads twice a call and has no size limit."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from typing import Self

import anyio
from mcp.shared.message import SessionMessage
from mcp_types import (
    INVALID_REQUEST,
    PARSE_ERROR,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    jsonrpc_message_adapter,
)
from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

from customtools_mcp.server.wire import READ_BYTES, TOO_LARGE, Oversized, Wire, is_pollable


class _Stream:
    async def aclose(self) -> None:
        pass

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.aclose()


class Outgoing(_Stream):
    def __init__(self, wire: Wire, already_answered: object) -> None:
        self._wire = wire
        self._already_answered = already_answered
        self._unsent = bytearray()  # Kept here, so that a cancelled sender can't leave half a message on the wire.
        self._flushing = anyio.Lock(fast_acquire=True)
        self._is_pollable = is_pollable(wire.output)
        if sys.platform != "win32" and self._is_pollable:
            os.set_blocking(wire.output, False)

    async def send(self, item: SessionMessage) -> None:
        message = item.message
        if self._already_answered is not None and getattr(message, "id", None) == self._already_answered:
            self._already_answered = None
            return
        self._unsent += _serialised(message)
        self._unsent += b"\n"
        try:
            if not (self._is_pollable and self._write_some()):
                with anyio.CancelScope(shield=not self._is_pollable):
                    await self._flush()
        except OSError:
            raise anyio.BrokenResourceError from None

    def _write_some(self) -> bool:
        """True once nothing is left."""
        with suppress(BlockingIOError):
            del self._unsent[: os.write(self._wire.output, self._unsent)]
        return not self._unsent

    async def _flush(self) -> None:
        async with self._flushing:
            while self._unsent and self._is_pollable:
                await anyio.wait_writable(self._wire.output)
                self._write_some()
            if self._unsent:
                data, self._unsent = bytes(self._unsent), bytearray()
                await anyio.to_thread.run_sync(self._wire.write_blocking, data)


class Incoming(_Stream):
    def __init__(self, wire: Wire, replies: Outgoing) -> None:
        self._wire = wire
        self._replies = replies
        self._arrived = asyncio.Event()
        self._is_pollable = is_pollable(wire.input)
        self._is_listening = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        wire = self._wire
        while wire.lines or not wire.is_at_end:
            if not wire.lines:
                await self._fill()
                continue
            try:
                return SessionMessage(_decoded(wire.lines.popleft()))
            except _Rejected as rejected:
                with suppress(anyio.BrokenResourceError):
                    await self._replies.send(SessionMessage(rejected.reply))
        await anyio.sleep(0.05)  # Lets quick requests that were piped in along with the end be answered.
        raise StopAsyncIteration

    async def receive(self) -> SessionMessage:
        try:
            return await anext(self)
        except StopAsyncIteration:
            raise anyio.EndOfStream from None

    async def _fill(self) -> None:
        if not self._is_pollable:
            self._wire.take_in(await anyio.to_thread.run_sync(self._read, abandon_on_cancel=True))
            return
        if not self._is_listening:
            asyncio.get_running_loop().add_reader(self._wire.input, self._on_readable)
            self._is_listening = True
        self._arrived.clear()
        await self._arrived.wait()

    def _on_readable(self) -> None:
        backlog = bool(self._wire.lines)
        with suppress(BlockingIOError):
            self._wire.take_in(self._read())
        if backlog or self._wire.is_at_end:
            self._stop_listening()
        self._arrived.set()

    def _read(self) -> bytes:
        try:
            return os.read(self._wire.input, READ_BYTES)
        except ConnectionError:
            return b""

    def _stop_listening(self) -> None:
        if self._is_listening:
            asyncio.get_running_loop().remove_reader(self._wire.input)
            self._is_listening = False

    async def aclose(self) -> None:
        self._stop_listening()


class _Rejected(Exception):
    def __init__(self, request_id: object, code: int, message: str) -> None:
        known_id = request_id if isinstance(request_id, int | str) and not isinstance(request_id, bool) else None
        self.reply = JSONRPCError(jsonrpc="2.0", id=known_id, error=ErrorData(code=code, message=message))


def _decoded(line: bytes | Oversized) -> JSONRPCMessage:
    if isinstance(line, Oversized):
        raise _Rejected(json.loads(line.id_json), INVALID_REQUEST, TOO_LARGE)
    with suppress(ValidationError):
        return JSONRPCRequest.model_validate_json(line, by_name=False)  # Nearly always, and five times faster.
    try:
        # Unlike pydantic's parser this one takes a lone surrogate, so the tool's own check can name the argument.
        data = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise _Rejected(None, PARSE_ERROR, f"Parse error: {error}") from None
    request_id = data.get("id") if isinstance(data, dict) else None
    with suppress(ValidationError):
        message = jsonrpc_message_adapter.validate_python(data, by_name=False)
        if request_id is None or not isinstance(message, JSONRPCNotification):
            return message
    raise _Rejected(request_id, INVALID_REQUEST, "Invalid request: each line must be one JSON-RPC 2.0 message")


def _serialised(message: JSONRPCMessage) -> bytes:
    try:
        return message.__pydantic_serializer__.to_json(message, by_alias=True, exclude_unset=True)
    except PydanticSerializationError:  # It echoes a lone surrogate from the request, which only an escape can carry.
        return json.dumps(message.model_dump(by_alias=True, exclude_unset=True)).encode()
