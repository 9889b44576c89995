"""Batches over HTTP, which one revision requires and the SDK refuses. It gets each message as a request of its own."""

import json
from collections.abc import Callable, Coroutine
from contextlib import suppress

import anyio
from starlette.types import Message, Receive, Scope, Send

from customtools_mcp.server.http.replies import is_event_stream
from customtools_mcp.server.stdio.wire import MAX_MESSAGE_BYTES, TOO_LARGE
from customtools_mcp.web.gate import refuse

_MOST_MESSAGES = 256
_EVENT = b"event: message\r\ndata: %b\r\n\r\n"

App = Callable[[Scope, Receive, Send], Coroutine[None, None, None]]


async def serve_maybe_batch(app: App, scope: Scope, receive: Receive, send: Send) -> None:
    body, has_more = bytearray(), True
    while has_more:
        part = await receive()
        body += part.get("body", b"")
        has_more = part.get("more_body", False)
        if len(body) > MAX_MESSAGE_BYTES:
            await refuse(send, 413, TOO_LARGE)
            return
    messages = _batch_in(body)
    if not messages:
        await app(scope, _giving(bytes(body), then=receive), send)
    elif len(messages) > _MOST_MESSAGES:
        await refuse(send, 413, f"A batch may hold {_MOST_MESSAGES} messages")
    else:
        response = _MergedResponse(send)
        async with anyio.create_task_group() as tasks:
            for message in messages:
                one = _giving(json.dumps(message).encode(), then=_nothing_more)
                tasks.start_soon(app, scope, one, response.part())
        await response.finish()


def _batch_in(body: bytearray) -> list[object]:
    if body.lstrip().startswith(b"["):
        with suppress(ValueError, RecursionError):
            return list(json.loads(body))
    return []


def _giving(body: bytes, *, then: Receive) -> Receive:
    unread = [body]

    async def receive() -> Message:
        if unread:
            return {"type": "http.request", "body": unread.pop(), "more_body": False}
        return await then()

    return receive


async def _nothing_more() -> Message:
    await anyio.sleep_forever()
    raise AssertionError


class _MergedResponse:
    """One event stream for all of the requests. If none of them opens one, the first refusal, or else 202."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._has_started = False
        self._refusals: list[tuple[Message, Message]] = []

    def part(self) -> Send:
        start: Message = {}

        async def send(message: Message) -> None:
            nonlocal start
            if message["type"] == "http.response.start":
                start = message
                if is_event_stream(start) and not self._has_started:
                    self._has_started = True
                    await self._send(start)
            elif is_event_stream(start):
                await self._send({**message, "more_body": True})
            elif start["status"] >= 400:
                self._refusals.append((start, message))

        return send

    async def finish(self) -> None:
        if self._has_started:
            events = (_EVENT % refusal["body"] for _, refusal in self._refusals)
            await self._send({"type": "http.response.body", "body": b"".join(events)})
        elif self._refusals:
            for message in self._refusals[0]:
                await self._send(message)
        else:
            headers = [(b"content-length", b"0")]
            await self._send({"type": "http.response.start", "status": 202, "headers": headers})
            await self._send({"type": "http.response.body", "body": b""})
