"""From how a call ended to the content that the model reads."""

import base64
from typing import NamedTuple

from customtools_mcp.definitions.model import Output, Tool
from customtools_mcp.failures import Failure
from customtools_mcp.results.capture import MOST_STDERR_SHOWN, Capture
from customtools_mcp.results.characters import decoded, first_boundary, whole_length
from customtools_mcp.results.outcome import Outcome
from customtools_mcp.results.redaction import Secrets
from customtools_mcp.results.result import Block, Result, text_block
from customtools_mcp.results.store import Store
from customtools_mcp.results.structured import structured_content

MAX_FAILURE_CHARACTERS = 10_000
_MARKER_ROOM = 600  # For headings, omission marks and the line that names the job.


class _Excerpt(NamedTuple):
    text: str
    is_cut: bool


def result_of(outcome: Outcome, tool: Tool | None) -> Result:
    if outcome.failure is None and outcome.capture and tool:
        try:
            return _with_run_facts(_success(outcome, outcome.capture, tool), outcome)
        except Failure as failure:
            outcome.failure = failure
    return _with_run_facts(_failure(outcome, tool), outcome)


def refused(failure: Failure, secrets: Secrets) -> Result:
    """The result of a call that started nothing."""
    return result_of(Outcome("", failure, secrets=secrets), None)


def _with_run_facts(result: Result, outcome: Outcome) -> Result:
    result.exit_code, result.signal, result.duration_ms = outcome.exit_code, outcome.signal, outcome.duration_ms
    result.job_id = outcome.job_id if result.truncated and outcome.capture else None
    return result


def _success(outcome: Outcome, capture: Capture, tool: Tool) -> Result:
    stdout, stderr, limit = capture.stdout.store, capture.stderr.store, tool.output_limit
    if tool.output.parse == "binary":
        result = Result([_binary_block(stdout.head(limit), tool.name, tool.output)])
    else:
        text, is_cut = _excerpt(stdout, limit)
        result = Result.of_text(f"{_kept_line('stdout', stdout, outcome)}\n{text}" if is_cut else text or "(no output)")
        result.truncated = is_cut
        if tool.output.parse == "json":
            result.structured = structured_content(text, tool.output.json_schema)
    notes = []
    if stderr.size:
        errors = _excerpt(stderr, min(limit, MOST_STDERR_SHOWN), head_share=0)
        notes += ["[stderr]", errors.text.removesuffix("\n")]
        if errors.is_cut:
            notes.append(_kept_line("stderr", stderr, outcome))
            result.truncated = True
    if outcome.exit_code:
        notes.append(f"[exit code: {outcome.exit_code}]")
    if notes := notes + [outcome.secrets.hide(notice) for notice in outcome.notices]:
        result.content.append(text_block("\n".join(notes)))
    return result


def _failure(outcome: Outcome, tool: Tool | None) -> Result:
    failure, capture = outcome.failure, outcome.capture
    assert failure is not None
    hide, share = outcome.secrets.hide, MAX_FAILURE_CHARACTERS // (5 if capture else 2)
    lines = [f"[{failure.code}] {_clip(hide(failure.message), share)}", f"hint: {_clip(hide(failure.hint), 1000)}"]
    notices = [_clip(hide("\n".join(outcome.notices)), 1500)] if outcome.notices else []
    is_cut = False
    if capture and tool:
        stdout, stderr = capture.stdout.store, capture.stderr.store
        room = MAX_FAILURE_CHARACTERS - sum(map(len, lines + notices)) - _MARKER_ROOM
        stdout_size = 0 if tool.output.parse == "binary" else stdout.size
        for_stderr = min(stderr.size, max(room // 2, room - stdout_size))
        streams = [("stdout", stdout, room - for_stderr)] * bool(stdout_size)
        for name, store, budget in streams + [("stderr", stderr, for_stderr)] * bool(stderr.size):
            # The end of a failure's output usually says the most.
            excerpt = _excerpt(store, min(budget, tool.output_limit), head_share=0.25)
            lines += [f"[{name}]", excerpt.text.removesuffix("\n")]
            if excerpt.is_cut:
                notices.append(_kept_line(name, store, outcome))
                is_cut = True
    return Result([text_block("\n".join(lines + notices))], failure.code, truncated=is_cut, is_error=True)


def _excerpt(store: Store, limit: int, head_share: float = 0.5) -> _Excerpt:
    if store.size <= limit:
        return _Excerpt(decoded(store.head(limit)), False)
    head = store.head(int(limit * head_share))
    tail = store.tail(limit - len(head))
    head, tail = head[: whole_length(head)], tail[first_boundary(tail) :]
    omitted = f"[… {store.size - len(head) - len(tail)} bytes omitted …]"
    return _Excerpt("\n".join(filter(None, [decoded(head), omitted, decoded(tail)])), True)


def _kept_line(name: str, store: Store, outcome: Outcome) -> str:
    job = f'job_output(job_id="{outcome.job_id}")'
    if store.spill_error:
        return f"[{name} was {store.size} bytes; saving it failed ({store.spill_error}), so {job} has only its ends]"
    return f"[{name} was {store.size} bytes and is cut here; {job} pages through or searches all of it]"


def _clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]} [… {len(text) - limit} characters omitted]"


def _binary_block(data: bytes, name: str, output: Output) -> Block:
    if not data:
        return text_block("(no output)")
    encoded, kind = base64.b64encode(data).decode(), str(output.mime_type).partition("/")[0].lower()
    if kind in ("image", "audio"):
        return {"type": kind, "data": encoded, "mimeType": output.mime_type}
    resource = {"uri": f"customtools://output/{name}", "mimeType": output.mime_type, "blob": encoded}
    return {"type": "resource", "resource": resource}
