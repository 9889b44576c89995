"""A day's work in miniature: every kind of call, the tools that they need, and edits to those tools."""

import random
from collections.abc import Iterator
from functools import partial

from tests.benchmarks import echo
from tests.benchmarks.client import Client, Errand
from tests.benchmarks.contenders import snippet, tool

TOOLS = [
    tool("echo", description="Unedited"),
    tool("edited", parameters={"text": {"type": "string", "maxLength": 100}}),
    snippet("fail", "echo broken >&2; exit 3"),
    snippet("overrun", "sleep 600 & wait", timeoutMs=1000),
    snippet("doomed", "sleep 600 & wait"),
    snippet("flood", "seq 100001 200000"),
    snippet("job", "echo finished", background="always"),
    snippet("endless_job", "sleep 600 & wait", background="always"),
]


def edits(original: str) -> list[str]:
    """A compatible edit, a breaking one, a file that doesn't parse, and back."""
    compatible = original.replace("Unedited", "Edited")
    return [compatible, compatible.replace("maxLength: 100", "maxLength: 50"), original + "[", original]


def mixed(client: Client, count: int, chance: random.Random) -> Iterator[Errand]:
    weights = {
        echo.errand: 760,
        _meet_an_edit: 50,
        partial(_fail, "fail", "PROCESS_EXIT"): 70,
        partial(_fail, "echo", "INVALID_ARGUMENT"): 40,
        partial(_fail, "overrun", "TIMED_OUT"): 5,
        partial(_cancel, client): 25,
        flood: 20,
        _finish_a_job: 20,
        _kill_a_job: 10,
    }
    return (errand() for errand in chance.choices(list(weights), list(weights.values()), k=count))


def _meet_an_edit() -> Errand:
    result = yield "edited", {"text": "hello"}
    assert result.text == "hello\n" or result.run["code"] == "TOOL_RELOADING", result


def _fail(name: str, code: str) -> Errand:
    result = yield name, {}
    assert result.run["code"] == code, result


def _cancel(client: Client) -> Errand:
    request_id = client.begin_doomed_call("doomed")
    yield from echo.errand()
    client.cancel(request_id)


def flood() -> Errand:
    result = yield "flood", {}
    assert result.text.endswith("\n200000\n"), result
    found = yield "job_output", {"job_id": result.run["jobId"], "search": "15432"}
    assert "154321" in found.text, found


def _finish_a_job() -> Errand:
    started = yield "job", {}
    result = yield "job_output", {"job_id": started.run["jobId"], "wait_ms": 10_000}
    assert "finished" in result.text, result


def _kill_a_job() -> Errand:
    started = yield "endless_job", {}
    result = yield "job_kill", {"job_id": started.run["jobId"]}
    assert not result.raw.get("isError"), result
