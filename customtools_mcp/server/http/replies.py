"""Sending an event stream that holds nothing but its reply in one piece.

For a client of the handshake era the SDK sends the headers, the reply and the stream's end apart, and takes the
stream down before that end. Here the headers wait for the first event, which a ping brings within 15 seconds.
"""

import re

from starlette.types import Message, Send

_REPLY = re.compile(rb'event: message\r\ndata: \{"jsonrpc":"2\.0","id":(?:-?\d+|"[^"\\]*"),"(?:result|error)":')


def is_event_stream(start: Message) -> bool:
    return bool(dict(start["headers"]).get(b"content-type", b"").startswith(b"text/event-stream"))


class WholeReply:
    """Wraps the `send` of one POST."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self._start: Message | None = None
        self._is_complete = False

    async def __call__(self, message: Message) -> None:
        if self._is_complete:
            return
        if message["type"] == "http.response.start" and is_event_stream(message):
            self._start = message
            return
        if self._start:
            start, self._start = self._start, None
            body = message.get("body", b"")
            if _REPLY.match(body):
                self._is_complete = True
                length = b"content-length", b"%d" % len(body)
                start = {**start, "headers": [*start["headers"], length]}
                message = {**message, "more_body": False}
            await self._send(start)
        await self._send(message)
