"""The one owner of the snapshot in service."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from customtools_mcp.catalog.snapshot import Snapshot

Subscriber = Callable[[Snapshot], None]

log = logging.getLogger(__name__)


class Catalog:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._subscribers: list[Subscriber] = []

    @contextmanager
    def subscribe(self, subscriber: Subscriber) -> Iterator[None]:
        """Within the block, `subscriber` is given each new snapshot, after those who subscribed earlier."""
        self._subscribers.append(subscriber)
        try:
            yield
        finally:
            self._subscribers.remove(subscriber)

    def publish(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        for subscriber in list(self._subscribers):
            try:
                subscriber(snapshot)
            except Exception:  # The others must still hear of it.
                log.exception("an internal error while taking in the new definitions")
