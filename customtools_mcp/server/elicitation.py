"""An MCP request as the pipeline's Caller: progress, and approval through elicitation in both protocol eras."""

import hmac
import os
import time
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS, CallToolRequestParams, ElicitResult
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from customtools_mcp.calls.caller import Deferred, Unanswered
from customtools_mcp.server.listing import TASKS
from customtools_mcp.state.approvals import LIFETIME_SECONDS, Answer, Request
from customtools_mcp.state.trusted_edits import BOX_HELP, BOX_TITLE

_QUESTION = "approval"
_MOST_OPEN_QUESTIONS = 1024
_LONGEST_CLIENT_NAME = 200


class InputRequired(Deferred):
    def __init__(self, name: str, request: dict[str, Any], state: str | None = None) -> None:
        self.result = {"resultType": "input_required", "inputRequests": {name: request}}
        if state:
            self.result["requestState"] = state


class OpenQuestions:
    """From 2026-07-28, an answer comes back with a repeat of the call. Each counts once, for what was asked."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[str, float]] = {}
        self._key = os.urandom(32)

    def open(self, request: Request) -> str:
        if len(self._open) >= _MOST_OPEN_QUESTIONS:
            del self._open[next(iter(self._open))]
        state = self._signed(os.urandom(16).hex())
        self._open[state] = request.digest, time.time() + LIFETIME_SECONDS
        return state

    def close(self, state: str | None, request: Request) -> bool:
        digest, expiry = self._open.pop(state or "", ("", 0))
        return digest == request.digest and time.time() < expiry

    def refuse_if_forged(self, state: str | None) -> None:
        """The protocol wants an error for a state that we never gave out. One that is merely spent is asked anew."""
        if state is None:
            return
        if not (state.isascii() and hmac.compare_digest(state, self._signed(state[:32]))):
            raise MCPError(INVALID_PARAMS, "Invalid requestState: call again without it")

    def _signed(self, nonce: str) -> str:
        return nonce + hmac.digest(self._key, nonce.encode(), "sha256").hex()


class McpCaller:
    def __init__(
        self, context: ServerRequestContext[Any], params: CallToolRequestParams, questions: OpenQuestions
    ) -> None:
        self._context = context
        self._params = params
        self._questions = questions

    @property
    def client(self) -> str | None:
        params = self._context.session.client_params
        if params is None:
            return None
        named = f"{params.client_info.name} {params.client_info.version}"
        return named.strip()[:_LONGEST_CLIENT_NAME]

    @property
    def wants_progress(self) -> bool:
        return self._context.meta is not None and self._context.meta.get("progress_token") is not None

    @property
    def can_ask(self) -> bool:
        capabilities = self._context.session.client_capabilities
        elicitation = capabilities.elicitation if capabilities else None
        return elicitation is not None and (elicitation.form is not None or elicitation.url is None)

    @property
    def takes_tasks(self) -> bool:
        capabilities = self._context.session.client_capabilities
        extensions = capabilities.extensions if capabilities else None
        is_modern = self._context.protocol_version in MODERN_PROTOCOL_VERSIONS
        return is_modern and TASKS in (extensions or {})

    async def progress(self, seconds: float, message: str) -> None:
        await self._context.session.report_progress(seconds, message=message)

    async def ask(self, request: Request) -> Answer:
        if self._context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            answer = self._answer_to(request)
        else:
            answer = await self._elicit(request)
        if answer.action == "cancel":  # Nobody chose. It is what a client says when it has no person to ask.
            raise Unanswered
        boxes = answer.content or {}
        approved = answer.action == "accept" and boxes.get("approve") is True
        return Answer(approved, boxes.get("trustEdits") is True)

    async def _elicit(self, request: Request) -> ElicitResult:
        context = self._context
        try:
            return await context.session.elicit_form(request.facts, _form(request), context.request_id)
        except (MCPError, ValidationError):
            raise Unanswered from None

    def _answer_to(self, request: Request) -> ElicitResult:
        answer = (self._params.input_responses or {}).get(_QUESTION)
        if isinstance(answer, ElicitResult) and self._questions.close(self._params.request_state, request):
            return answer
        params = {"mode": "form", "message": request.facts, "requestedSchema": _form(request)}
        question = {"method": "elicitation/create", "params": params}
        raise InputRequired(_QUESTION, question, self._questions.open(request))


def _form(request: Request) -> dict[str, Any]:
    """An explicit yes, because some clients accept a form without fields on their own."""
    boxes: dict[str, Any] = {"approve": {"type": "boolean", "title": request.label, "description": "Exactly as shown"}}
    if request.editable_file:
        boxes["trustEdits"] = {"type": "boolean", "title": BOX_TITLE, "description": BOX_HELP, "default": False}
    return {"type": "object", "properties": boxes, "required": ["approve"]}
