"""Waiting for something that no event announces."""

import time
from collections.abc import Iterator


def polls(seconds: float, pause: float = 0.02) -> Iterator[None]:
    """Yield at once, and again after each pause until the time is up."""
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        time.sleep(pause)
        yield
