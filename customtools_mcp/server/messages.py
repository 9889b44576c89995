"""From a line on the wire to the SDK's messages, and back."""

import json
from contextlib import suppress
from typing import NamedTuple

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

from customtools_mcp.server.stdio.wire import TOO_LARGE, Oversized

BATCHING_REVISION = "2025-03-26"  # No revision before or since has batches.


class Rejected(NamedTuple):
    reply: JSONRPCError


Decoded = JSONRPCMessage | Rejected


def decoded(line: bytes | Oversized, *, takes_batches: bool) -> Decoded | list[Decoded]:
    if isinstance(line, Oversized):
        return _rejected(json.loads(line.id_json), INVALID_REQUEST, TOO_LARGE)
    try:
        return JSONRPCRequest.model_validate_json(line, by_name=False)  # Nearly always, and five times faster.
    except ValidationError:
        pass
    try:
        # Unlike pydantic's parser this one takes a lone surrogate, so the tool's own check can name the argument.
        data = json.loads(line)
    except (ValueError, RecursionError) as error:
        return _rejected(None, PARSE_ERROR, f"Parse error: {error}")
    if takes_batches and isinstance(data, list) and data:
        return [_validated(each) for each in data]
    return _validated(data)


def serialised(message: JSONRPCMessage) -> bytes:
    try:
        return message.__pydantic_serializer__.to_json(message, by_alias=True, exclude_unset=True)
    except PydanticSerializationError:  # It echoes a lone surrogate from the request, which only an escape can carry.
        return json.dumps(message.model_dump(by_alias=True, exclude_unset=True)).encode()


def _validated(data: object) -> Decoded:
    request_id = data.get("id") if isinstance(data, dict) else None
    with suppress(ValidationError):
        message = jsonrpc_message_adapter.validate_python(data, by_name=False)
        if request_id is None or not isinstance(message, JSONRPCNotification):
            return message
    return _rejected(request_id, INVALID_REQUEST, "Invalid request: each line must be one JSON-RPC 2.0 message")


def _rejected(request_id: object, code: int, message: str) -> Rejected:
    known_id = None
    if isinstance(request_id, int | str) and not isinstance(request_id, bool):
        known_id = request_id
    error = ErrorData(code=code, message=message)
    return Rejected(JSONRPCError(jsonrpc="2.0", id=known_id, error=error))
