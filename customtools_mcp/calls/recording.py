"""A call's row in the history. It has no output, no secret, and only the start of a long value."""

import json
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

from customtools_mcp.calls.call import Call
from customtools_mcp.calls.prepared_call import PreparedCall
from customtools_mcp.calls.secrets import for_the_person
from customtools_mcp.definitions.values import compact_json
from customtools_mcp.failures import Code
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.process.event_loop import when_idle
from customtools_mcp.results.outcome import Outcome
from customtools_mcp.results.redaction.redactor import Secrets
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.history import History
from customtools_mcp.state.journal import Journal

_LONGEST_VALUE = 500
_MOST_ARGUMENTS = 32


class Recorder:
    """Writes rows while a program loads and after a reply is sent, so that no call waits."""

    def __init__(self, workspace: Workspace, folders: Folders) -> None:
        self._workspace = workspace
        self._history = History(folders)
        self._journal = Journal(folders)
        self._started: dict[str, dict[str, Any]] = {}  # By call id.
        self._unwritten: deque[Callable[[], None]] = deque()
        self._history.recover()

    def starting(self, call: Call, secrets: Secrets) -> None:
        call.on_new_host = partial(self._write_hosts, secrets)
        self._queue(partial(self._write_ahead, call, secrets))

    def ended(self, call: Call, outcome: Outcome, *, is_wanted: bool) -> None:
        self._queue(partial(self._write_end, call, outcome, is_wanted=is_wanted))

    def close(self) -> None:
        self._flush()
        self._journal.close()

    def _queue(self, write: Callable[[], None]) -> None:
        self._unwritten.append(write)
        when_idle(self._flush)

    def _flush(self) -> None:
        while self._unwritten:
            self._unwritten.popleft()()

    def _write_ahead(self, call: Call, secrets: Secrets) -> None:
        row = self._started[call.id] = self._row(call, secrets)
        self._journal.begin(call.id, json.dumps(row))

    def _write_hosts(self, secrets: Secrets, call: Call) -> None:
        """Write at once, so that nothing is sent to a host that a killed server's row would lack."""
        row = self._started.get(call.id)
        if row:
            row["hosts"] = for_the_person(secrets).hide_within(call.hosts)
            self._journal.begin(call.id, json.dumps(row))

    def _write_end(self, call: Call, outcome: Outcome, *, is_wanted: bool) -> None:
        row = self._started.pop(call.id, None)
        if is_wanted:
            row = row or self._row(call, outcome.secrets)
            row["time"] = round(time.time(), 3)
            row["code"] = outcome.code
            row["exitCode"] = outcome.exit_code
            row["durationMs"] = outcome.duration_ms
            self._history.record(row)
        self._journal.end(call.id)

    def _row(self, call: Call, secrets: Secrets) -> dict[str, Any]:
        """Make the row that the history gets if the server is killed before the call ends."""
        arguments = dict(islice(call.arguments.items(), _MOST_ARGUMENTS))
        hosts = call.hosts
        secrets = for_the_person(secrets)
        if secrets:
            arguments = secrets.hide_within(arguments)
            hosts = [secrets.hide(host) for host in hosts]
        return {
            "time": round(time.time(), 3),
            "tool": call.name,
            "arguments": {name[:64]: _shortened(value) for name, value in arguments.items()},
            "code": Code.ABORTED,
            "exitCode": None,
            "durationMs": 0,
            "workspace": self._workspace.path,
            "client": call.client,
            "approval": call.approval,
            "confinement": _confinement(call.prepared) if call.prepared else None,
            "network": _network(call.prepared) if call.prepared else None,
            "hosts": hosts,
        }


def _confinement(prepared: PreparedCall) -> str:
    """Name what held the call in fact, which may be less than its definition asks for."""
    fence = prepared.fence
    if prepared.plan.runs_in_server:
        return "in-server"
    if fence is None:
        return "unconfined"
    if fence.watched and fence.launcher.partial_because:
        return "workspace-write-partial"
    return fence.policy.mode


def _network(prepared: PreparedCall) -> str:
    fence = prepared.fence
    if prepared.plan.runs_in_server:
        return "none"
    if fence is None or fence.network:
        return "all"
    return "listed" if fence.has_proxy and fence.policy.hosts else "none"


def _shortened(value: object) -> object:
    text = value if isinstance(value, str) else compact_json(value)
    if len(text) > _LONGEST_VALUE:
        return f"{text[:_LONGEST_VALUE]}… ({len(text)} characters)"
    return text if "NaN" in text or "Infinity" in text else value  # Neither is JSON.
