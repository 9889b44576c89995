"""One raw JSON-RPC client for every server. It costs little itself, and insists on one reply to each request."""

import itertools
import json
from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tests.benchmarks.transports import Message, Transport

HANDSHAKE_REVISION = "2025-11-25"
STATELESS_REVISION = "2026-07-28"
REVISIONS = (HANDSHAKE_REVISION, STATELESS_REVISION)
IDENTITY = {"name": "benchmarks", "version": "1"}
CAPABILITIES = {"elicitation": {"form": {}}}


class ErrorReply(Exception):
    """The server answered with a JSON-RPC error."""


@dataclass(frozen=True, repr=False)
class Result:
    raw: Message

    @property
    def text(self) -> str:
        """The first block, after any notes."""
        note_lines = self.raw.get("_meta", {}).get("customtools/run", {}).get("noteLines", 0)
        return self.whole_text.split("\n", note_lines)[-1]

    @property
    def whole_text(self) -> str:
        return self.raw["content"][0]["text"]

    @property
    def run(self) -> Message:
        return self.raw["_meta"]["customtools/run"]

    def __repr__(self) -> str:
        return repr(self.raw)[:2000]


# Yields each tool's name with its arguments, and is sent the result. Many errands can be under way at once.
Errand = Generator[tuple[str, Message], Result, None]


class Client:
    def __init__(self, transport: Transport, revision: str) -> None:
        self.approvals_given = 0
        self.capabilities: Message = CAPABILITIES  # What each stateless request declares.
        self._transport = transport
        self._revision = revision
        self._ids = itertools.count(1)
        self._unanswered: set[int] = set()
        self._cancelled: set[int] = set()
        if revision == HANDSHAKE_REVISION:
            hello = {"protocolVersion": revision, "capabilities": CAPABILITIES, "clientInfo": IDENTITY}
            self.request("initialize", hello)
            self._send(method="notifications/initialized")

    def request(self, method: str, params: Message) -> Message:
        self._begin(method, params)
        return self._next_result()[1]

    def list_tools(self) -> dict[str, Message]:
        pages = [self.request("tools/list", {})]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(self.request("tools/list", {"cursor": cursor}))
        return {tool["name"]: tool for page in pages for tool in page["tools"]}

    def call(self, tool: str, /, **arguments: Any) -> Result:
        params = {"name": tool, "arguments": arguments}
        result = self.request("tools/call", params)
        if questions := result.get("inputRequests"):
            answers = {key: self._approve(question["params"]) for key, question in questions.items()}
            state = result["requestState"]
            result = self.request("tools/call", params | {"inputResponses": answers, "requestState": state})
        return Result(result)

    def run(self, errands: Iterable[Errand], in_flight: int = 1) -> None:
        waiting: dict[int, Errand] = {}

        def advance(errand: Errand, result: Result | None) -> None:
            with suppress(StopIteration):
                tool, arguments = errand.send(result)
                waiting[self._begin("tools/call", {"name": tool, "arguments": arguments})] = errand

        def wait_until_fewer_than(count: int) -> None:
            while len(waiting) >= count:
                request_id, result = self._next_result()
                advance(waiting.pop(request_id), Result(result))

        for errand in errands:
            advance(errand, None)
            wait_until_fewer_than(in_flight)
        wait_until_fewer_than(1)

    def begin_doomed_call(self, tool: str) -> int:
        """Start a call that nobody will wait for, and return the id to `cancel` it by."""
        request_id = next(self._ids)
        self._cancelled.add(request_id)
        params = self._with_envelope({"name": tool, "arguments": {}})
        self._transport.send_unheeded({"jsonrpc": "2.0", "id": request_id, "method": "tools/call", "params": params})
        return request_id

    def cancel(self, request_id: int) -> None:
        params = {"requestId": request_id}
        self._transport.cancel({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})

    def wait_for(self, notification: str) -> None:
        while self._transport.receive().get("method") != notification:
            pass

    def _begin(self, method: str, params: Message) -> int:
        request_id = next(self._ids)
        self._unanswered.add(request_id)
        self._send(id=request_id, method=method, params=self._with_envelope(params))
        return request_id

    def _with_envelope(self, params: Message) -> Message:
        if self._revision == HANDSHAKE_REVISION:
            return params
        facts = {"protocolVersion": self._revision, "clientInfo": IDENTITY, "clientCapabilities": self.capabilities}
        return params | {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in facts.items()}}

    def _next_result(self) -> tuple[int, Message]:
        while True:
            match message := self._transport.receive():
                case {"method": "elicitation/create"}:
                    self._send(id=message["id"], result=self._approve(message["params"]))
                case {"method": _}:
                    pass
                case {"id": request_id} if request_id in self._cancelled:
                    self._cancelled.remove(request_id)  # A cancelled request may have one reply or none.
                case {"error": error}:
                    raise ErrorReply(json.dumps(error))
                case {"id": request_id, "result": result}:
                    assert request_id in self._unanswered, f"a reply that no request was waiting for: {message}"
                    self._unanswered.remove(request_id)
                    return request_id, result

    def _approve(self, question: Message) -> Message:
        self.approvals_given += 1
        return {"action": "accept", "content": dict.fromkeys(question["requestedSchema"]["properties"], True)}

    def _send(self, **members: Any) -> None:
        self._transport.send({"jsonrpc": "2.0", **members})
