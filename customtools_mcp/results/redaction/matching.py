"""Finding many secrets, and parts of them, in a text.

A run is 16 bytes of a secret in a row. Wherever one lies, it holds one of the secret's aligned
8-byte words, so a search for those says whether there may be any. It also covers one of the text's
aligned words, so a set of words says where to look, however many secrets there are.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import compress, count

from pydantic_core import SchemaValidator, core_schema

from customtools_mcp.results.redaction.spellings import spellings

RUN = 16
_WORD = 8
_SHORTEST_LINE = 8  # Of a secret with several. A shorter one is likely to be a brace.
_SHORTEST_TELLING_PREFIX = 4
# The first and last lines of a key are the same in every key, and in code that reads keys.
_LINE_BREAK_OR_ARMOUR = re.compile(rb"\n|-----(?:BEGIN|END) [A-Z0-9 -]+?-----")
_FEW_NEEDLES = 8
_PIECES_IN_A_PATTERN = 10_000  # Rust's engine refuses a pattern that compiles to 10 MB.
_TO_ASCII = bytes(range(128)) * 2

Hit = tuple[int, int, bytes]  # The start, the end and the replacement.


class Matcher:
    def __init__(self, values: Mapping[bytes, bytes], phrases: Mapping[bytes, bytes]) -> None:
        """Both map to replacements. A value is found in any spelling and in part, a phrase only as it is."""
        self._spellings: dict[bytes, bytes] = {}
        for value, label in values.items():
            self._spellings |= dict.fromkeys(spellings(value), label)
        self._exact = dict(phrases)
        self._long_lines: dict[bytes, bytes] = {}
        for spelling, label in self._spellings.items():
            self._add(spelling, label)
        needles = [*self._long_lines, *self._exact]
        self._all_lines = b"\n".join(needles)
        self._multiline = [each for each in self._exact if b"\n" in each]
        self.reach = max([RUN, *map(len, needles)])  # The longest that a hit can be.
        self.shortest = min([RUN, *map(len, needles)])
        pieces = [each[-RUN:] for each in self._exact]
        for line in self._long_lines:
            pieces += _slices(line, _WORD, step=_WORD)
        self._any_piece = _AnyOf(pieces)
        self._needles = _Needles(list(self._exact.items()))

    def _add(self, spelling: bytes, label: bytes) -> None:
        if len(spelling) < RUN or b"\n" in spelling:
            self._exact[spelling] = label
        for line in map(bytes.strip, _LINE_BREAK_OR_ARMOUR.split(spelling)):
            if len(line) >= RUN:
                self._long_lines[line] = label
            elif len(line) >= _SHORTEST_LINE:
                self._exact[line] = label

    def is_absent_from(self, data: bytes) -> bool:
        """Whether there is certainly nothing to find, even with line breaks taken out."""
        return not self._any_piece.is_in(_folded(data))

    def find(self, data: bytes) -> list[Hit]:
        """Return hits that cover every secret. Where one starts, they include the longest."""
        return self._find_runs(data) + self._needles.find(data, _folded(data))

    def _find_runs(self, data: bytes) -> list[Hit]:
        hits, runs = [], self._runs
        words = memoryview(data)[: len(data) - len(data) % _WORD].cast("Q")
        start = 0
        for offset in compress(count(0, _WORD), map(self._words.__contains__, words)):
            if start <= offset - _WORD:
                start = offset - _WORD + 1
            while start <= offset:
                places = runs.get(data[start : start + RUN])
                if places:
                    hit = _longest_hit(data, start, places)
                    hits.append(hit)
                    start = hit[1] - RUN  # Earlier runs lie within this hit.
                start += 1
        return hits

    @cached_property
    def _runs(self) -> dict[bytes, list[tuple[bytes, int, bytes]]]:
        """Each run's places: a line, an offset in it, and the line's replacement."""
        runs: dict[bytes, list[tuple[bytes, int, bytes]]] = {}
        for line in sorted(self._long_lines, key=len):  # So a whole secret wins over part of another.
            for offset, run in enumerate(_slices(line, RUN)):
                runs.setdefault(run, []).append((line, offset, self._long_lines[line]))
        return runs

    @cached_property
    def _words(self) -> frozenset[int]:
        words = b"".join(word for line in self._long_lines for word in _slices(line, _WORD))
        return frozenset(memoryview(words).cast("Q"))

    def possible_start(self, data: bytes) -> int:
        """Return the offset from which more data could still complete a hit, or lengthen one."""
        starts = range(max(data.rfind(b"\n") + 1, len(data) - self.reach), len(data))
        earliest = starts.start + bisect_left(starts, True, key=lambda at: data[at:] in self._all_lines)
        for needle in self._multiline:
            at = data.find(needle[0], max(0, len(data) - len(needle) + 1), earliest)
            while at >= 0 and not needle.startswith(data[at:]):
                at = data.find(needle[0], at + 1, earliest)
            if at >= 0:
                earliest = at
        return earliest

    def find_beginning(self, data: bytes) -> list[Hit]:
        """Return the start of a secret that `data` ends in."""
        for start in range(self.possible_start(data), len(data) - _SHORTEST_TELLING_PREFIX + 1):
            ending = data[start:]
            for spelling, label in self._spellings.items():
                if spelling.startswith(ending) and ending.strip(b"-"):
                    return [(start, len(data), label)]
        return []


class _Needles:
    """Texts to find as they are. Halving them finds the few that are there among hundreds."""

    def __init__(self, needles: list[tuple[bytes, bytes]]) -> None:
        self._needles = needles

    @cached_property
    def _any(self) -> "_AnyOf":
        return _AnyOf(needle[-RUN:] for needle, _ in self._needles)

    @cached_property
    def _halves(self) -> tuple["_Needles", "_Needles"]:
        middle = len(self._needles) // 2
        return _Needles(self._needles[:middle]), _Needles(self._needles[middle:])

    def find(self, data: bytes, folded: str) -> list[Hit]:
        hits: list[Hit] = []
        if len(self._needles) <= _FEW_NEEDLES:
            for needle, replacement in self._needles:
                at = data.find(needle)
                while at >= 0:
                    hits.append((at, at + len(needle), replacement))
                    at = data.find(needle, at + 1)
        elif self._any.is_in(folded):
            for half in self._halves:
                hits += half.find(data, folded)
        return hits


def _longest_hit(data: bytes, start: int, places: list[tuple[bytes, int, bytes]]) -> Hit:
    longest = (start, start, b"")
    for line, offset, replacement in places:
        rest = line[offset:]
        length = len(rest)
        if not data.startswith(rest, start):
            length = _shared_length(data[start : start + length], rest)
        if start + length > longest[1]:
            longest = (start, start + length, replacement)
    return longest


def _shared_length(text: bytes, line: bytes) -> int:
    return bisect_left(range(len(text)), True, key=lambda last: not line.startswith(text[: last + 1]))


def _slices(line: bytes, length: int, step: int = 1) -> list[bytes]:
    return [line[start : start + length] for start in range(0, len(line) - length + 1, step)]


def _folded(data: bytes) -> str:
    """Drop line breaks and each byte's high bit, since Rust's engine takes only text."""
    if data.isascii():
        return data.replace(b"\n", b"").decode()
    return data.translate(_TO_ASCII, b"\n").decode()


class _AnyOf:
    """Tells whether a folded text holds one of the pieces. No cache keeps it past its matcher."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        texts = [re.escape(text) for text in set(map(_folded, pieces))]
        self._searches = []
        for start in range(0, len(texts), _PIECES_IN_A_PATTERN):
            pattern = "|".join(texts[start : start + _PIECES_IN_A_PATTERN])
            schema = core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
            self._searches.append(SchemaValidator(schema))

    def is_in(self, folded: str) -> bool:
        return any(search.isinstance_python(folded) for search in self._searches)
