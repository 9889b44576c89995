"""What the history says of a call: never its output, never a secret, and only the start of a long value."""

import time
from itertools import islice
from typing import Any

from customtools_mcp.calls.call import Call
from customtools_mcp.definitions.values import compact_json
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.results.outcome import Outcome

_LONGEST_VALUE = 500
_MOST_ARGUMENTS = 32


def history_entry(call: Call, outcome: Outcome, workspace: Workspace) -> dict[str, Any]:
    arguments = dict(islice(call.arguments.items(), _MOST_ARGUMENTS))
    if outcome.secrets:
        arguments = outcome.secrets.hide_within(arguments)
    return {
        "time": round(time.time(), 3),
        "tool": call.name,
        "arguments": {name[:64]: _shortened(value) for name, value in arguments.items()},
        "code": outcome.code,
        "exitCode": outcome.exit_code,
        "durationMs": outcome.duration_ms,
        "workspace": workspace.path,
    }


def _shortened(value: object) -> object:
    text = value if isinstance(value, str) else compact_json(value)
    if len(text) > _LONGEST_VALUE:
        return f"{text[:_LONGEST_VALUE]}… ({len(text)} characters)"
    return text if "NaN" in text or "Infinity" in text else value  # Neither is JSON.
