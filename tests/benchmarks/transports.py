"""How the client's messages travel: over a server's pipes, or over HTTP on loopback."""

import json
import select
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from http import HTTPStatus
from http.client import HTTPConnection
from typing import IO, Any, Protocol

Message = dict[str, Any]

LOOPBACK = "127.0.0.1"
TOKEN = "a-token-that-only-these-benchmarks-use"
SESSION_HEADER = "Mcp-Session-Id"


class Transport(Protocol):
    def send(self, message: Message) -> None: ...

    def receive(self) -> Message: ...

    def send_unheeded(self, request: Message) -> None:
        """Send a request without waiting for its reply."""
        self.send(request)

    def cancel(self, notification: Message) -> None:
        self.send(notification)


class Stdio(Transport):
    def __init__(self, stdin: IO[bytes], stdout: IO[bytes]) -> None:
        self._stdin = stdin
        self._stdout = stdout

    def send(self, message: Message) -> None:
        self._stdin.write(json.dumps(message).encode() + b"\n")
        self._stdin.flush()

    def receive(self) -> Message:
        if line := self._stdout.readline():
            return json.loads(line)
        raise EOFError("the server closed its output")


class StreamableHttp(Transport):
    """Uses one kept-alive connection, so one request at a time."""

    def __init__(self, port: int, revision: str) -> None:
        self._port = port
        self._headers = {
            "Accept": "application/json, text/event-stream",
            "Authorization": f"Bearer {TOKEN}",
            "Content-Type": "application/json",
            "Mcp-Protocol-Version": revision,
        }
        self._connection = _connect(self._port)
        self._unheeded: dict[int, HTTPConnection] = {}
        self._received: deque[Message] = deque()

    def send(self, message: Message) -> None:
        socket = self._connection.sock
        if socket and select.select([socket], [], [], 0)[0]:  # The server has closed it for being idle.
            self._connection.close()
        self._post(self._connection, message)
        response = self._connection.getresponse()
        body = response.read()
        if session := response.getheader(SESSION_HEADER):
            self._headers[SESSION_HEADER] = session
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            self._connection.close()
            self._received.append({"error": f"HTTP {response.status}: {body.decode()}"})
        elif response.headers.get_content_type() == "text/event-stream":
            self._received.extend(map(json.loads, _events(body.splitlines())))
        elif body:
            self._received.append(json.loads(body))

    def send_unheeded(self, request: Message) -> None:
        connection = self._unheeded[request["id"]] = _connect(self._port)
        self._post(connection, request)

    def cancel(self, notification: Message) -> None:
        # Without a session, hanging up is what cancels.
        if SESSION_HEADER in self._headers:
            self.send(notification)
        self._unheeded.pop(notification["params"]["requestId"]).close()

    def receive(self) -> Message:
        assert self._received, "the response held no reply"
        return self._received.popleft()

    def end_session(self) -> None:
        if SESSION_HEADER in self._headers:
            self._connection.request("DELETE", "/mcp", headers=self._headers)
            self._connection.getresponse().read()

    def close(self) -> None:
        self._connection.close()

    def _post(self, connection: HTTPConnection, message: Message) -> None:
        routing = {"Mcp-Method": message["method"]}
        params = message.get("params", {})
        subject = params.get("name") or params.get("taskId")
        if subject:
            routing["Mcp-Name"] = subject
        with suppress(BrokenPipeError, ConnectionResetError):  # A refusal may come before the body is all sent.
            connection.request("POST", "/mcp", json.dumps(message).encode(), self._headers | routing)


class HttpWithSse(Transport):
    """The older HTTP transport: messages are posted, and every reply comes down one event stream."""

    def __init__(self, port: int, _revision: str) -> None:
        stream = _connect(port)
        stream.request("GET", "/sse")
        self._events = _events(stream.getresponse())
        self._path = next(self._events)
        self._connection = _connect(port)

    def send(self, message: Message) -> None:
        self._connection.request("POST", self._path, json.dumps(message).encode(), {"Content-Type": "application/json"})
        with self._connection.getresponse() as response:
            body = response.read()
        assert response.status == HTTPStatus.ACCEPTED, body

    def receive(self) -> Message:
        return json.loads(next(self._events))


def _connect(port: int) -> HTTPConnection:
    return HTTPConnection(LOOPBACK, port, timeout=60)


def _events(lines: Iterable[bytes]) -> Iterator[str]:
    for line in lines:
        field, _, value = line.decode().partition(":")
        if field == "data" and value.strip():
            yield value.strip()
