"""Cleaning a stream and then redacting it. Cleaning can bring a secret's parts together."""

from typing import NamedTuple

from customtools_mcp.results.cleaning import Cleaning
from customtools_mcp.results.redaction.redactor import Redactor


class Filters(NamedTuple):
    cleaner: Cleaning | None = None
    redactor: Redactor | None = None

    def feed(self, data: bytes) -> bytes:
        if self.cleaner:
            data = self.cleaner.feed(data)
        return self.redactor.feed(data) if self.redactor else data

    def rest(self, *, interrupted: bool = False) -> bytes:
        """Return what the filters hold back, as it would read if the stream ended here."""
        data = self.cleaner.unfinished() if self.cleaner else b""
        return self.redactor.finish(data, interrupted=interrupted) if self.redactor else data
