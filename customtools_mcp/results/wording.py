"""From how a call ended to the content that the model reads.

Some clients show only a result's first block, or only its start. So a result is one text, with
the server's notes first and the program's output last.
"""

from functools import partial

import anyio

from customtools_mcp.definitions.model import Tool
from customtools_mcp.failures import Failure
from customtools_mcp.pacing import LONG_TEXT, aside
from customtools_mcp.results import excerpts, media, structured
from customtools_mcp.results.capture import MOST_STDERR_SHOWN, Capture, Stream
from customtools_mcp.results.characters import decoded
from customtools_mcp.results.outcome import Outcome
from customtools_mcp.results.result import Block, Result, text_block

MAX_FAILURE_CHARACTERS = 10_000
MOST_LINES = 1800  # opencode keeps a result's first 2,000.
_MARKER_ROOM = 600  # For headings, omission marks and the line that names the job.
_NOTHING = "(no output)"


async def paced_result_of(outcome: Outcome, tool: Tool) -> Result:
    size = outcome.file.size() if outcome.file else 0
    if outcome.capture:
        size += min(outcome.capture.stdout.store.size, tool.output_limit)
    if size > LONG_TEXT:
        with anyio.CancelScope(shield=True):  # It reads the output, which the call's end discards.
            return await aside(partial(result_of, outcome, tool), is_long=True)
    return result_of(outcome, tool)


def result_of(outcome: Outcome, tool: Tool | None) -> Result:
    if outcome.failure is None and outcome.capture and tool:
        try:
            return _with_run_facts(_success(outcome, outcome.capture, tool), outcome)
        except Failure as failure:
            outcome.failure = failure
    return _with_run_facts(_failure(outcome, tool), outcome)


def refused(failure: Failure) -> Result:
    """Make the result of a call that started nothing."""
    return result_of(Outcome("", failure), None)


def laid_out(notes: list[str], output: str) -> Result:
    """Make a result of some notes, followed by some of a program's output."""
    return _after_notes(notes, excerpts.readable(output))


def first_lines(data: bytes) -> bytes:
    """Cut a page to the number of lines that every client shows."""
    return excerpts.first_lines(data, MOST_LINES)


def mark_bare_json(result: Result) -> None:
    """Put a heading on text that is JSON but no object, such as `42`, which Gemini CLI fails."""
    first = result.content[0]
    if result.structured is None and first["type"] == "text" and structured.is_bare_json(first["text"]):
        first["text"] = f"[output]\n{first['text']}"
        result.note_lines += 1


def _after_notes(notes: list[str], output: str) -> Result:
    if not (notes and output):
        return Result([text_block(output or "\n".join(notes))], output=output)
    heading = "\n".join(notes) + "\n"
    return Result([text_block(heading + output)], output=output, note_lines=heading.count("\n"))


def _with_run_facts(result: Result, outcome: Outcome) -> Result:
    result.exit_code = outcome.exit_code
    result.signal = outcome.signal
    result.duration_ms = outcome.duration_ms
    result.job_id = outcome.job_id if result.truncated and outcome.capture else None
    return result


class _Notes:
    """What goes before the output of a call that succeeded."""

    def __init__(self, outcome: Outcome) -> None:
        self.notices = [f"[exit code: {outcome.exit_code}]"] if outcome.exit_code else []
        self.notices += outcome.notices
        self.asides: list[str] = []  # Streams other than the output, each under its name.
        self.is_cut = False
        self._job_id = outcome.job_id

    @property
    def lines(self) -> list[str]:
        return self.notices + self.asides

    def add_aside(self, stream: Stream, tool: Tool, *, is_kept: bool) -> None:
        if stream.store.size:
            limit = min(tool.output_limit, MOST_STDERR_SHOWN)
            ending = excerpts.excerpt(stream.store, limit, MOST_LINES // 3, head_share=0)
            self.asides += [f"[{stream.name}]", ending.text.rstrip("\r\n")]
            if ending.is_cut and is_kept:
                self.add_cut(stream)

    def add_cut(self, stream: Stream) -> None:
        self.notices.append(_kept_line(stream, self._job_id))
        self.is_cut = True


def _success(outcome: Outcome, capture: Capture, tool: Tool) -> Result:
    notes = _Notes(outcome)
    notes.add_aside(capture.stderr, tool, is_kept=True)
    block = None
    if outcome.file:
        notes.add_aside(capture.stdout, tool, is_kept=False)
        block = outcome.file.take(tool, capture, outcome.secrets, notes.notices)
    elif tool.output.parse == "binary":
        data = capture.stdout.store.head(tool.output_limit)
        block = media.declared_block(data, str(tool.output.mime_type), tool.name)
    if block is None:
        result = _text_result(capture.stdout, tool, notes)
    else:
        result = _media_result(block, notes)
    result.truncated = notes.is_cut
    return result


def _text_result(stream: Stream, tool: Tool, notes: _Notes) -> Result:
    store, parsed = stream.store, None
    if tool.output.is_json:
        text = decoded(store.head(store.size))
        parsed = structured.parse(text, tool.output, stream.name)
    elif store.size <= tool.output_limit:
        text = excerpts.whole(store).text
    else:
        room = MOST_LINES - sum(each.count("\n") for each in notes.asides)
        text, is_cut = excerpts.excerpt(store, tool.output_limit, room, head_share=0.5)
        if is_cut:
            notes.add_cut(stream)
    heading = [f"[{stream.name}]"] if notes.asides else []
    result = _after_notes(notes.lines + heading, text or _NOTHING)
    result.output = text
    result.structured = parsed.with_notes(notes.lines) if parsed else None
    return result


def _media_result(block: Block, notes: _Notes) -> Result:
    if block["type"] == "text":
        return _after_notes(notes.lines, block["text"])
    lines = notes.lines
    if "blob" in block.get("resource", {}):  # Some clients show nothing of it.
        lines = [media.describe(block), *lines]
    if not lines:
        return Result([block])
    words = text_block("\n".join(lines))
    words_matter_more = block["type"] == "resource" and notes.lines
    return Result([words, block] if words_matter_more else [block, words])


def _failure(outcome: Outcome, tool: Tool | None) -> Result:
    failure, capture = outcome.failure, outcome.capture
    assert failure is not None
    share = MAX_FAILURE_CHARACTERS // (5 if capture else 2)
    lines = [
        f"[{failure.code}] {_clip(failure.message, share)}",
        f"hint: {_clip(failure.hint, 1000)}",
    ]
    if outcome.notices:
        lines.append(_clip("\n".join(outcome.notices), 1500))

    result = Result([], failure.code, is_error=True)
    sections = []
    if capture and tool:
        room = MAX_FAILURE_CHARACTERS - sum(map(len, lines)) - _MARKER_ROOM
        for stream, budget in _shares(capture, room):
            # The end of a failure's output usually says the most.
            limit = min(budget, tool.output_limit)
            text, is_cut = excerpts.excerpt(stream.store, limit, MOST_LINES // 2, head_share=0.25)
            sections += [f"[{stream.name}]", text.rstrip("\r\n")]
            if is_cut:
                lines.append(_kept_line(stream, outcome.job_id))
                result.truncated = True
            if stream is capture.stdout:
                result.output = text
    result.content.append(text_block("\n".join(lines + sections)))
    return result


def _shares(capture: Capture, room: int) -> list[tuple[Stream, int]]:
    """Share the room between the streams that have output. One takes what the other leaves."""
    stdout, stderr = capture.stdout, capture.stderr
    for_stderr = min(stderr.store.size, max(room // 2, room - stdout.store.size))
    shares = [(stdout, room - for_stderr), (stderr, for_stderr)]
    return [(stream, share) for stream, share in shares if stream.store.size]


def _kept_line(stream: Stream, job_id: str) -> str:
    job, store = f'job_output(job_id="{job_id}")', stream.store
    size = f"{stream.name} was {store.size} bytes"
    if store.spill_error:
        return f"[{size}; saving it failed ({store.spill_error}), so {job} has only its ends]"
    return f"[{size} and is cut here; {job} pages through or searches all of it]"


def _clip(text: str, limit: int) -> str:
    """Shorten text, between words if possible: half a secret is harder to redact than all of it."""
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit - 100, limit + 1)
    end = limit if space < 0 else space
    return f"{text[:end]} [… {len(text) - end} characters omitted]"
