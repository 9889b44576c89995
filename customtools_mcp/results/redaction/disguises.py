"""Reading text through its escapes and line wraps, and mapping offsets back to its bytes."""

import json
import re
from functools import lru_cache

from customtools_mcp.results.cleaning import ESCAPE_SEQUENCE, unfinished_sequence_at, without_sequences
from customtools_mcp.results.redaction.matching import Hit

_UNICODE_ESCAPE = rb"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}"
_UNFINISHED_UNICODE_ESCAPE = re.compile(rb"(?:\\u[dD][89abAB][0-9a-fA-F]{2})?(?:\\(?:u[0-9a-fA-F]{0,3})?)?\Z")

_ESCAPES = re.compile(ESCAPE_SEQUENCE.pattern + b"|" + _UNICODE_ESCAPE)
# `base64` and its kin wrap their lines after this many characters, or more.
SHORTEST_WRAPPED_LINE = 60
_LINE_WRAPS = re.compile(rb"\n(?<=[A-Za-z0-9+/]{%d}\n)" % SHORTEST_WRAPPED_LINE)


def unescaped(data: bytes) -> "View":
    """Read `data` through its escapes, up to one that is cut off at the end."""
    unicode_escape = _UNFINISHED_UNICODE_ESCAPE.search(data, max(0, len(data) - 11))
    if unicode_escape:
        data = data[: unicode_escape.start()]
    data = data[: unfinished_sequence_at(data)]
    if b"\\" in data and b"\\u" in data:
        return View(data, _ESCAPES, _ESCAPES.sub(_meaning, data))
    return View(data, ESCAPE_SEQUENCE, without_sequences(data))


def unwrapped(data: bytes) -> "View":
    return View(data, _LINE_WRAPS, _LINE_WRAPS.sub(b"", data))


class View:
    """`text` is `data` with each of the `disguises` replaced by what it means."""

    def __init__(self, data: bytes, disguises: re.Pattern[bytes], text: bytes) -> None:
        self._data = data
        self._disguises = disguises
        self.text = text

    def raw_hits(self, hits: list[Hit]) -> list[Hit]:
        starts = self._raw_offsets({start for start, _, _ in hits}, after_escapes=True)
        ends = self._raw_offsets({end for _, end, _ in hits}, after_escapes=False)
        return [(starts[start], ends[end], replacement) for start, end, replacement in hits]

    def raw_start(self, offset: int) -> int:
        if offset == len(self.text):
            return len(self._data)
        return self._raw_offsets({offset}, after_escapes=True)[offset]

    def _raw_offsets(self, offsets: set[int], *, after_escapes: bool) -> dict[int, int]:
        """Map offsets in the text to the data, after or before any escapes that lie there."""
        raw, shift = {}, 0
        disguises = self._disguises.finditer(self._data)
        disguise = next(disguises, None) if offsets and self.text != self._data else None
        for offset in sorted(offsets):
            while disguise and disguise.start() - shift <= offset:
                length = len(_meaning(disguise))
                if disguise.start() - shift == offset and (length or not after_escapes):
                    break
                shift += len(disguise[0]) - length
                disguise = next(disguises, None)
            raw[offset] = offset + shift
        return raw


def _meaning(disguise: re.Match[bytes]) -> bytes:
    return _unescaped(disguise[0]) if disguise[0].startswith(b"\\") else b""


@lru_cache(maxsize=4096)
def _unescaped(escape: bytes) -> bytes:
    return str(json.loads(b'"%s"' % escape)).encode("utf-8", "replace")
