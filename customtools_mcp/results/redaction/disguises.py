"""Reading text through its escapes and line wraps, and mapping offsets back to its bytes."""

import json
import re
from functools import lru_cache

from customtools_mcp.results.cleaning import ESCAPE_SEQUENCE, unfinished_sequence_at
from customtools_mcp.results.redaction.matching import Hit

_UNICODE_ESCAPE = rb"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}"
_UNFINISHED_UNICODE_ESCAPE = re.compile(rb"(?:\\u[dD][89abAB][0-9a-fA-F]{2})?(?:\\(?:u[0-9a-fA-F]{0,3})?)?\Z")

ESCAPES = re.compile(ESCAPE_SEQUENCE.pattern + b"|" + _UNICODE_ESCAPE)
# Where `base64` and its kin wrap their lines.
LINE_WRAPS = re.compile(rb"\n(?<=[A-Za-z0-9+/]{60}\n)")


def has_escapes(data: bytes) -> bool:
    return b"\x1b" in data or (b"\\" in data and (b"\\u" in data or data.endswith(b"\\")))


def unfinished_escape_at(data: bytes) -> int:
    """Return where a cut-off escape at the end starts, or else the length."""
    unicode_escape = _UNFINISHED_UNICODE_ESCAPE.search(data, max(0, len(data) - 11))
    return min(unfinished_sequence_at(data), unicode_escape.start() if unicode_escape else len(data))


class View:
    """`data` with each of the `disguises` replaced by what it means."""

    def __init__(self, data: bytes, disguises: re.Pattern[bytes]) -> None:
        self._data = data
        self._disguises = disguises
        if disguises is ESCAPES and b"\\u" in data:
            self.text = ESCAPES.sub(_meaning, data)
        else:
            self.text = (ESCAPE_SEQUENCE if disguises is ESCAPES else disguises).sub(b"", data)

    def raw_hits(self, hits: list[Hit]) -> list[Hit]:
        starts = self._raw_offsets({hit.start for hit in hits}, after_escapes=True)
        ends = self._raw_offsets({hit.end for hit in hits}, after_escapes=False)
        return [Hit(starts[start], ends[end], replacement) for start, end, replacement in hits]

    def raw_start(self, offset: int) -> int:
        if offset == len(self.text):
            return len(self._data)
        return self._raw_offsets({offset}, after_escapes=True)[offset]

    def _raw_offsets(self, offsets: set[int], *, after_escapes: bool) -> dict[int, int]:
        """Map offsets in the text to the data, after or before any escapes that lie there."""
        raw, shift = {}, 0
        disguises = self._disguises.finditer(self._data)
        disguise = next(disguises, None) if offsets else None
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
