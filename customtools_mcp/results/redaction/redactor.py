"""Replacing secrets: in a program's stream before anything stores it, and in what the server words."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from customtools_mcp.definitions.output_schema import NOTES_KEY
from customtools_mcp.results.characters import without_nul
from customtools_mcp.results.cleaning import ESCAPE_SEQUENCE
from customtools_mcp.results.redaction.disguises import ESCAPES, LINE_WRAPS, View, has_escapes, unfinished_escape_at
from customtools_mcp.results.redaction.matching import Hit, Matcher
from customtools_mcp.results.result import Result

_MOST_HELD_BYTES = 1 << 20
_FLOOD_BYTES = 1 << 17  # From here on, a quick first look saves more than it costs to prepare.


def label(name: str) -> str:
    return f"[redacted:{name}]"


class Secrets:
    """The values to hide, each under its name.

    `phrases` are for values that are too short or too common to hide everywhere. Each maps a text
    that holds one, such as `PIN=1234`, to the text to show in its place.
    """

    def __init__(self, names_by_value: Mapping[str, str], phrases: Mapping[str, str] = {}) -> None:
        self._names = names_by_value
        self._phrases = phrases

    def __bool__(self) -> bool:
        return bool(self._names or self._phrases)

    @cached_property
    def matcher(self) -> Matcher:
        values = {_encoded(value): _encoded(label(name)) for value, name in self._names.items()}
        phrases = {_encoded(text): _encoded(shown) for text, shown in self._phrases.items()}
        return Matcher(values, phrases)

    def hide(self, text: str) -> str:
        """Also makes the text safe to encode."""
        if not self and text.isascii():
            return text
        return self.hide_bytes(text.encode("utf-8", "replace")).decode("utf-8", "replace")

    def hide_bytes(self, data: bytes) -> bytes:
        if not self or len(data) < self.matcher.shortest:
            return data
        return Redactor(self).finish(data)

    def hide_within(self, data: Any) -> Any:
        """The same for JSON data."""
        if isinstance(data, dict):
            return {self.hide(key): self.hide_within(value) for key, value in data.items()}
        if isinstance(data, list):
            return [self.hide_within(item) for item in data]
        if isinstance(data, str):
            return self.hide(data)
        if isinstance(data, int | float):
            hidden = self.hide(str(data))
            return data if hidden == str(data) else hidden
        return data

    def hide_result(self, result: Result) -> Result:
        """Redact all that the server may have worded, in place. Every result leaves through this."""
        for block in result.content:
            if block["type"] == "text":
                block["text"] = without_nul(self.hide(block["text"]))
        if result.structured and NOTES_KEY in result.structured:
            result.structured[NOTES_KEY] = self.hide_within(result.structured[NOTES_KEY])
        return result


NO_SECRETS = Secrets({})


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class Redactor:
    """Redacts a stream. It holds back only what could still turn out to be part of a secret."""

    def __init__(self, secrets: Secrets, *, is_hasty: bool = False) -> None:
        """A hasty one looks through escapes only near a secret that shows without. Another must follow it."""
        self._matcher = secrets.matcher
        self._is_hasty = is_hasty
        self._fed = 0
        self._held = b""
        self._covered = Hit(0, 0, b"")  # The part of what is held that was replaced already.

    def feed(self, chunk: bytes) -> bytes:
        self._fed += len(chunk)
        data = self._held + chunk
        hold = self._hold_from(data)
        ready, last = self._replace(data, self._find(data), hold)
        self._held = data[hold:]
        self._covered = Hit(0, max(0, last.end - hold), last.replacement)
        if len(self._held) > _MOST_HELD_BYTES:  # The start of a secret, then escapes without end.
            self._held = ESCAPE_SEQUENCE.sub(b"", self._held)
        return ready

    def finish(self, more: bytes = b"", *, interrupted: bool = False) -> bytes:
        """The rest, if the stream ended after `more`. Nothing is taken in, so this also previews.

        A program that was interrupted may have printed the first half of a secret.
        """
        data = self._held + more
        if not data:
            return b""
        hits = self._find(data)
        if interrupted:
            view = View(data[: unfinished_escape_at(data)], ESCAPES)
            beginnings = view.raw_hits(self._matcher.find_beginning(view.text))
            hits += [hit._replace(end=len(data)) for hit in beginnings]
        return self._replace(data, hits, len(data))[0]

    def _find(self, data: bytes) -> list[Hit]:
        if self._is_hasty and not self._matcher.sieve.might_hold(data):
            return []
        hits = self._find_plain(data)
        if has_escapes(data):
            view = View(data[: unfinished_escape_at(data)], ESCAPES)
            hits += view.raw_hits(self._find_plain(view.text))
        return hits

    def _find_plain(self, data: bytes) -> list[Hit]:
        if max(self._fed, len(data)) > _FLOOD_BYTES and not self._matcher.sieve.might_hold(data):
            return []
        hits = self._matcher.find(data)
        if LINE_WRAPS.search(data):
            view = View(data, LINE_WRAPS)
            hits += view.raw_hits(self._matcher.find(view.text))
        return hits

    def _hold_from(self, data: bytes) -> int:
        hold = self._matcher.possible_start(data)
        if has_escapes(data):
            hold = min(hold, self._hold_through_escapes(data[: unfinished_escape_at(data)]))
        return hold

    def _hold_through_escapes(self, data: bytes) -> int:
        # No escape spans a line break, so the last lines can be read on their own.
        length = self._matcher.reach
        while True:
            start = data.rfind(b"\n", 0, max(0, len(data) - length)) + 1
            view = View(data[start:], ESCAPES)
            if start == 0 or len(view.text) >= self._matcher.reach:
                return start + view.raw_start(self._matcher.possible_start(view.text))
            length *= 4

    def _replace(self, data: bytes, hits: list[Hit], end: int) -> tuple[bytes, Hit]:
        """`data` up to `end` without the hits that start there, and the last of those."""
        pieces, last = [], self._covered
        for hit in sorted(hits, key=lambda hit: (hit.start, -hit.end)):
            if hit.start >= end or hit.end <= last.end:
                continue
            if hit.start >= last.end or hit.replacement != last.replacement:
                pieces += [data[last.end : hit.start], hit.replacement]
            last = hit
        return b"".join([*pieces, data[last.end : end]]), last
