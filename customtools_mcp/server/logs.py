"""The one way out for log records, the SDK's included: redacted, made safe for a terminal, and never waited for."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from customtools_mcp import NAME
from customtools_mcp.failures import visible


class Log(NamedTuple):
    hide: Callable[[str], str]
    write: Callable[[str], None]


# Whose work a task is doing. In the daemon, this sends a record to the client that it concerns.
_current: ContextVar[Log] = ContextVar("log")


@contextmanager
def logging_to(log: Log) -> Iterator[None]:
    """For the block, and for the tasks that it starts."""
    before = _current.set(log)
    try:
        yield
    finally:
        _current.reset(before)


def start_logging(default: Log) -> None:
    handler = _Handler(default)
    logging.basicConfig(format=f"{NAME}: %(message)s", level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)


class _Handler(logging.Handler):
    def __init__(self, default: Log) -> None:
        super().__init__()
        self._default = default

    def emit(self, record: logging.LogRecord) -> None:
        log = _current.get(self._default)
        try:
            text = log.hide(self.format(record))
        except Exception as error:  # `handleError` would print the record as it is, and wait for stderr.
            text = f"{NAME}: a log record of {record.name} was lost to {type(error).__name__}"
        log.write(visible(text, keep="\n\t"))
