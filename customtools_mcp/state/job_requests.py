"""How the `jobs` command reaches a job: it leaves a request in a file, and the server answers.

The files are in the state folder, which is the user's alone and which every sandbox hides. Their
form is the same for every installation, so that an upgrade leaves running jobs within reach.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from customtools_mcp.polling import polls
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.writing import paths_matching, write_atomically

PATIENCE_SECONDS = 5
_FOLDER = "job-requests"
_ABANDONED_SECONDS = 60

JobMessage: TypeAlias = dict[str, Any]


class JobRequest(NamedTuple):
    """A request's file is named JOB.RANDOM.request, and its answer's JOB.RANDOM.answer."""

    file: Path

    @property
    def job_id(self) -> str:
        return self.file.name.partition(".")[0]

    @property
    def answer_file(self) -> Path:
        return self.file.with_suffix(".answer")

    def take(self) -> JobMessage:
        """Read the request and remove it. This raises OSError if its sender has given up."""
        content = self.file.read_bytes()
        self.file.unlink()
        message: JobMessage = json.loads(content)
        return message

    def answer(self, message: JobMessage) -> None:
        write_atomically(self.answer_file, json.dumps(message).encode(), durable=False)


def waiting_requests(folders: Folders) -> Iterator[JobRequest]:
    for file in paths_matching(folders.state / _FOLDER, "*.request"):
        yield JobRequest(file)


def ask(job_id: str, message: JobMessage, folders: Folders) -> JobMessage | None:
    """Return the answer of the job's server, or None if none came in time."""
    folder = folders.private(_FOLDER)
    _remove_abandoned(folder)
    request = JobRequest(folder / f"{job_id}.{os.urandom(8).hex()}.request")
    try:
        write_atomically(request.file, json.dumps(message).encode(), durable=False)
        for _ in polls(PATIENCE_SECONDS, 0.01):
            with suppress(OSError):  # It isn't there yet, or Windows is still renaming it.
                answer: JobMessage = json.loads(request.answer_file.read_bytes())
                return answer
        return None
    finally:
        # A server that wakes up later must not do what was reported as not done.
        for file in (request.file, request.answer_file):
            with suppress(OSError):
                file.unlink()


def _remove_abandoned(folder: Path) -> None:
    for file in paths_matching(folder):
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                file.unlink()
