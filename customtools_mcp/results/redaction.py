"""Replacing secrets in a stream, before anything stores it, so that whatever reads the store inherits it."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote

from customtools_mcp.results.cleaning import ESCAPE_SEQUENCE, unfinished_sequence_at

_UNICODE_ESCAPE = re.compile(rb"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}")
_UNFINISHED_UNICODE_ESCAPE = re.compile(rb"(?:\\u[dD][89abAB][0-9a-fA-F]{2})?(?:\\(?:u[0-9a-fA-F]{0,3})?)?\Z")
_DISGUISE = re.compile(ESCAPE_SEQUENCE.pattern + b"|" + _UNICODE_ESCAPE.pattern)
_MOST_HELD_BYTES = 1 << 20
_SHORTEST_TELLING_PREFIX = 4


class _Hit(NamedTuple):
    start: int
    end: int
    label: bytes


class Secrets:
    """The values to hide, each in every spelling that a program is likely to print."""

    def __init__(self, refs_by_value: Mapping[str, str]) -> None:
        self.labels = {
            spelling: f"[redacted:{ref}]".encode()
            for value, ref in refs_by_value.items()
            for spelling in _spellings(value)
        }

    def __bool__(self) -> bool:
        return bool(self.labels)

    def hide(self, text: str) -> str:
        """Also makes the text safe to encode."""
        data = text.encode("utf-8", "replace")
        if self.labels:
            redactor = Redactor(self)
            data = redactor.feed(data) + redactor.finish()
        return data.decode("utf-8", "replace")

    def hide_within(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {self.hide(key): self.hide_within(value) for key, value in data.items()}
        if isinstance(data, list):
            return [self.hide_within(item) for item in data]
        if isinstance(data, int | float) and self.labels and (hidden := self.hide(str(data))) != str(data):
            return hidden
        return self.hide(data) if isinstance(data, str) else data


NO_SECRETS = Secrets({})


@lru_cache(maxsize=256)
def _spellings(value: str) -> frozenset[bytes]:
    lines = value.strip().replace("\r\n", "\n")
    texts = {value, lines, lines.replace("\n", "\r\n")}
    texts |= {json.dumps(text, ensure_ascii=False)[1:-1] for text in texts}
    texts |= {text.replace("/", "\\/") for text in texts} | {quote(value, safe="", errors="surrogateescape")}
    return frozenset(text.encode("utf-8", "surrogateescape") for text in texts if text)


class Redactor:
    """Holds back only what could still turn out to be the start of a secret."""

    def __init__(self, secrets: Secrets) -> None:
        self._labels = secrets.labels
        self._held = b""
        self._covered = 0  # How much of what is held an earlier, overlapping secret already stands for.

    def feed(self, chunk: bytes) -> bytes:
        data = self._held + chunk
        hits, hold = self._scan(data)
        ready, covered = self._replace(data, hits, hold)
        self._held, self._covered = data[hold:], max(0, covered - hold)
        if len(self._held) > _MOST_HELD_BYTES:  # The start of a secret, and then escape sequences without end.
            self._held = ESCAPE_SEQUENCE.sub(b"", self._held)
        return ready

    def preview(self, more: bytes) -> bytes:
        """What `feed` would give, without taking it in."""
        data = self._held + more
        return self._replace(data, *self._scan(data))[0]

    def finish(self, *, interrupted: bool = False) -> bytes:
        """The rest. If the program was interrupted, that may be the first half of a secret."""
        data, self._held = self._held, b""
        hits = self._scan(data)[0]
        if (
            interrupted
            and len(start := _undisguised(data[: _unfinished_disguise_at(data)])) >= _SHORTEST_TELLING_PREFIX
        ):
            hits += [_Hit(0, len(data), label) for secret, label in self._labels.items() if secret.startswith(start)]
        return self._replace(data, hits, len(data))[0]

    def _scan(self, data: bytes) -> tuple[list[_Hit], int]:
        """The secrets in `data`, and the offset from which more data could still complete one."""
        hits, hold = list(self._find(data)), self._possible_start(data)
        if b"\x1b" in data or (b"\\" in data and (b"\\u" in data or data.endswith(b"\\"))):
            whole = data[: _unfinished_disguise_at(data)]
            view = _undisguised(whole)
            found, view_hold = list(self._find(view)), self._possible_start(view)
            if found or view_hold < len(view):
                starts = _raw_offsets(whole, {view_hold, *(hit.start for hit in found)}, after_escapes=True)
                ends = _raw_offsets(whole, {hit.end for hit in found}, after_escapes=False)
                hits += [_Hit(starts[start], ends[end], label) for start, end, label in found]
                hold = min(hold, starts[view_hold])
            hold = min(hold, len(whole))
        return hits, hold

    def _find(self, data: bytes) -> Iterator[_Hit]:
        for secret, label in self._labels.items():
            at = data.find(secret)
            while at >= 0:
                yield _Hit(at, at + len(secret), label)
                at = data.find(secret, at + len(secret))

    def _possible_start(self, data: bytes) -> int:
        earliest = len(data)
        for secret in self._labels:
            at = max(0, len(data) - len(secret) + 1)
            while (at := data.find(secret[0], at, earliest)) >= 0:
                if secret.startswith(data[at:]):
                    earliest = at
                at += 1
        return earliest

    def _replace(self, data: bytes, hits: list[_Hit], hold: int) -> tuple[bytes, int]:
        pieces, position = [], self._covered
        for start, end, label in sorted(hits, key=lambda hit: (hit.start, -hit.end)):
            if start < hold and end > position:
                pieces += [data[position:start], label]
                position = end
        return b"".join([*pieces, data[position:hold]]), position


def _unfinished_disguise_at(data: bytes) -> int:
    unicode_escape = _UNFINISHED_UNICODE_ESCAPE.search(data, max(0, len(data) - 11))
    return min(unfinished_sequence_at(data), unicode_escape.start() if unicode_escape else len(data))


def _meaning(disguise: re.Match[bytes]) -> bytes:
    return b"" if disguise[0][0] == 0x1B else _unescaped(disguise[0])


@lru_cache(maxsize=4096)
def _unescaped(escape: bytes) -> bytes:
    return str(json.loads(b'"%s"' % escape)).encode("utf-8", "replace")


def _undisguised(data: bytes) -> bytes:
    """The text as it reads once a terminal and a JSON parser have been over it."""
    return _DISGUISE.sub(_meaning, data) if b"\\u" in data else ESCAPE_SEQUENCE.sub(b"", data)


def _raw_offsets(data: bytes, offsets: set[int], *, after_escapes: bool) -> dict[int, int]:
    """Offsets in the undisguised text as offsets in `data`, on the far or near side of escape sequences there."""
    raw, shift = {}, 0
    disguises = _DISGUISE.finditer(data)
    disguise = next(disguises, None) if offsets else None
    for offset in sorted(offsets):
        while disguise and (reached := disguise.start() - shift) <= offset:
            length = len(_meaning(disguise))
            if reached == offset and (length or not after_escapes):
                break
            shift += len(disguise[0]) - length
            disguise = next(disguises, None)
        raw[offset] = offset + shift
    return raw
