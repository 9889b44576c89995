"""What the model reads of a job: its state and notices, and then some of its log."""

from collections.abc import Sequence

from customtools_mcp.calls.jobs.job import Job, Reader
from customtools_mcp.failures import Failure
from customtools_mcp.results import searching
from customtools_mcp.results.characters import decoded
from customtools_mcp.results.paging import PAGE_BYTES, Page, read_page, tail_offset, unfinished
from customtools_mcp.results.result import Result
from customtools_mcp.results.wording import MOST_LINES, laid_out

_LONGEST_UNFINISHED_LINE = 500
_SEARCHED_TAIL_BYTES = 1 << 20


def state(job: Job, notes: Sequence[str] = ()) -> Result:
    return _result(job, notes, "")


def read(
    job: Job,
    reader: Reader,
    offset: int | None = None,
    max_bytes: int = PAGE_BYTES,
    notes: Sequence[str] = (),
) -> Result:
    """A page from `offset`, or else from where this reader left off."""
    size, open_line = unfinished(job.log, job.unfinished_line())
    if offset is None:
        offset = job.cursors.get(reader, 0)
    offset = min(offset, job.log.size)
    page = Page("", offset, offset, 0)
    if offset < size:
        page = read_page(job.log, offset, min(max_bytes, size - offset))
    job.cursors[reader] = page.end
    notes = [*notes, f"[bytes {page.start} to {page.end} of {max(size, page.end)}]", *_dropped(page)]
    text = page.text
    if page.end < size:
        notes.append(f"[{size - page.end} more bytes: call again, or give offset={page.end}]")
    elif open_line:
        line = decoded(open_line)[-_LONGEST_UNFINISHED_LINE:]
        if job.run and job.run.plan.tool.interactive:
            text += line  # A prompt belongs where a terminal shows it.
        else:
            notes.append(f"[a line is still being written: {line}]")
    result = _result(job, notes, text or "(no new output)")
    result.truncated = page.end < size
    return result


def tail(job: Job, reader: Reader, lines: int, max_bytes: int) -> Result:
    return read(job, reader, tail_offset(job.log, min(lines, MOST_LINES), max_bytes), max_bytes)


def latest(job: Job, reader: Reader, notes: Sequence[str] = (), max_bytes: int = PAGE_BYTES) -> Result:
    """What is new to this reader. If that is more than a page, its end, which says the most."""
    cursor = job.cursors.get(reader, 0)
    offset = max(cursor, tail_offset(job.log, MOST_LINES, max_bytes))
    if offset > cursor:
        gap = f"[{offset - cursor} earlier bytes are left out: job_output has them at offset={cursor}]"
        notes = [*notes, gap]
    return read(job, reader, offset, max_bytes, notes)


def search_start(job: Job, offset: int | None, lines: int) -> int:
    if lines:
        return tail_offset(job.log, lines, _SEARCHED_TAIL_BYTES)
    return offset or 0


async def matches(job: Job, finder: searching.Finder, offset: int, max_bytes: int) -> Result:
    size, open_line = unfinished(job.log, job.unfinished_line())
    page = await searching.search(job.log, finder, offset, max_bytes, size)
    extent = f"bytes {page.start} to {page.end} of {max(size, page.end)}"
    notes = [f"[searched {extent}; each line follows its offset]", *_dropped(page)]
    lines = [page.text] if page.text else []
    if page.end < size:
        notes.append(f"[there are more matches: search again with offset={page.end}]")
    else:
        match = searching.first_match(finder, open_line)
        if match is not None:
            lines.append(f"{size}: {match}")
    result = _result(job, notes, "\n".join(lines) or "(no line contains that)")
    result.truncated = page.end < size
    return result


def failed_start(job: Job, reader: Reader, failure: Failure, max_bytes: int) -> Result:
    """The end of a job that failed, as the failure of the call that started it."""
    result = latest(job, reader, max_bytes=max_bytes)
    lead = job.outcome.secrets.hide(f"{failure}\n")
    result.content[0]["text"] = lead + result.content[0]["text"]
    result.note_lines = 0  # As in any failure, the text is one whole.
    result.code = failure.code
    result.is_error = True
    return result


def _dropped(page: Page) -> list[str]:
    if not page.skipped:
        return []
    return [f"[{page.skipped} bytes were dropped: they are no longer kept, or began inside a character]"]


def _result(job: Job, notes: Sequence[str], output: str) -> Result:
    outcome = job.outcome
    heading = f"[job {job.id} ({job.tool}, {outcome.duration_ms / 1000:.1f} s): {job.state}]"
    # Its reader may be another connection, which doesn't know this one's secrets.
    notices = [outcome.secrets.hide(notice) for notice in outcome.notices]
    if job.run:
        notices += job.run.port_notices()
    result = laid_out([heading, *notes, *notices], output)
    result.job_id = job.id
    result.duration_ms = outcome.duration_ms
    if job.run is None:
        job.end_was_read = True
        result.exit_code = outcome.exit_code
        result.signal = outcome.signal
        result.code = outcome.code
    return result
