"""Replacing secrets: in a program's stream before anything stores it, and in what the server words."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

from customtools_mcp.definitions.output_schema import NOTES_KEY
from customtools_mcp.pacing import LONG_TEXT, aside
from customtools_mcp.results.characters import without_nul
from customtools_mcp.results.cleaning import without_sequences
from customtools_mcp.results.redaction.disguises import SHORTEST_WRAPPED_LINE, unescaped, unwrapped
from customtools_mcp.results.redaction.matching import Hit, Matcher
from customtools_mcp.results.result import Result

_MOST_HELD_BYTES = 1 << 20
_PIECE_BYTES = 1 << 16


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
        redactor, pieces, start = Redactor(self), [], 0
        while len(data) - start > _PIECE_BYTES:
            pieces.append(redactor.feed(data[start : start + _PIECE_BYTES]))
            start += _PIECE_BYTES
        pieces.append(redactor.finish(data[start:]))
        return b"".join(pieces)

    def hide_within(self, data: Any) -> Any:
        """The same for JSON data."""
        if isinstance(data, dict):
            return {self.hide(key): self.hide_within(value) for key, value in data.items()}
        if isinstance(data, list):
            if self._are_harmless_texts(data):
                return data
            return [self.hide_within(item) for item in data]
        if isinstance(data, str):
            return self.hide(data)
        if isinstance(data, int | float):
            hidden = self.hide(str(data))
            return data if hidden == str(data) else hidden
        return data

    def _are_harmless_texts(self, items: list[Any]) -> bool:
        """One search through thousands of texts is far quicker than one for each."""
        if not all(isinstance(item, str) for item in items):
            return False
        lines = "\n".join(items)
        return self.hide(lines) == lines

    async def paced_hide_result(self, result: Result) -> Result:
        is_long = len(result.text) > LONG_TEXT
        return await aside(partial(self.hide_result, result), is_long=is_long)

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
    """Redacts a stream, the same however it is cut. It holds back only what could be part of a secret.

    Secrets that overlap become one marker, which names the first, or the longest of those.
    """

    def __init__(self, secrets: Secrets) -> None:
        self._matcher = secrets.matcher
        # How much text a hit can depend on: itself, its line wraps, and the line before the first.
        self._context = 2 * self._matcher.reach + SHORTEST_WRAPPED_LINE
        self._recent = b""
        self._done = 0  # How much of what is recent has been passed on or replaced.

    def feed(self, chunk: bytes) -> bytes:
        data = self._recent + chunk
        keep, hold = self._keep_and_hold_from(data)
        ready, done = self._replace(data, self._find(data), hold)
        self._recent, self._done = data[keep:], done - keep
        if len(self._recent) > _MOST_HELD_BYTES + self._context:  # Escapes without end.
            passed = without_sequences(data[keep:done])
            self._recent, self._done = passed + without_sequences(data[done:]), len(passed)
        return ready

    def finish(self, more: bytes = b"", *, interrupted: bool = False) -> bytes:
        """Return the rest, if the stream ended after `more`. Nothing is taken in, so this also previews.

        A program that was interrupted may have printed the first half of a secret.
        """
        data = self._recent + more
        if len(data) == self._done:
            return b""
        hits = self._find(data)
        if interrupted:
            view = unescaped(data)
            for start, _, replacement in view.raw_hits(self._matcher.find_beginning(view.text)):
                hits.append((start, len(data), replacement))
        return self._replace(data, hits, len(data))[0]

    def _find(self, data: bytes) -> list[Hit]:
        hits = self._find_across_wraps(data)
        view = unescaped(data)
        if view.text != data:
            hits += view.raw_hits(self._find_across_wraps(view.text))
        return hits

    def _find_across_wraps(self, data: bytes) -> list[Hit]:
        if self._matcher.is_absent_from(data):
            return []
        hits = self._matcher.find(data)
        view = unwrapped(data)
        if view.text != data:
            hits += view.raw_hits(self._matcher.find(view.text))
        return hits

    def _keep_and_hold_from(self, data: bytes) -> tuple[int, int]:
        """Return the offsets from which `data` must be read again, and from which it can't go yet."""
        length = self._context
        while True:
            # No escape spans a line break, so the last lines can be read on their own.
            start = data.rfind(b"\n", 0, max(0, len(data) - length)) + 1
            view = unescaped(data[start:])
            if start == 0 or len(view.text) >= self._context:
                break
            length *= 4
        hold = self._possible_start(data[start:])
        if view.text != data[start:]:
            hold = min(hold, view.raw_start(self._possible_start(view.text)))
        hold += start
        spare = len(view.text) - (len(data) - hold) - SHORTEST_WRAPPED_LINE
        keep = view.raw_start(spare) if spare > 0 else 0
        return start + keep, hold

    def _possible_start(self, data: bytes) -> int:
        hold = self._matcher.possible_start(data)
        view = unwrapped(data)
        if view.text != data:
            hold = min(hold, view.raw_start(self._matcher.possible_start(view.text)))
        return hold

    def _replace(self, data: bytes, hits: list[Hit], hold: int) -> tuple[bytes, int]:
        """Return what is new before `hold`, with the hits that start there replaced, and its end."""
        pieces, done = [], self._done
        for start, end, replacement in sorted(hits, key=lambda hit: (hit[0], -hit[1])):
            if start >= hold:
                break
            if start >= done:
                pieces += [data[done:start], replacement]
            if end > done:
                done = end
        return b"".join([*pieces, data[done:hold]]), max(done, hold)
