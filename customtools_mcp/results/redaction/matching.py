"""Finding many secrets, and parts of them, in one pass over a text.

A run is 16 bytes of a secret in a row. Wherever one lies, it covers one of the text's aligned
8-byte words, so a set of words says where to look, however many secrets there are.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import compress, count
from typing import NamedTuple

from customtools_mcp.results.redaction.sieve import Sieve
from customtools_mcp.results.redaction.spellings import spellings

RUN = 16
_WORD = 8
_SHORTEST_LINE = 8  # Of a secret with several. A shorter one is likely to be a brace.
_SHORTEST_TELLING_PREFIX = 4
# The first and last lines of a key are the same in every key, and in code that reads keys.
_LINE_BREAK_OR_ARMOUR = re.compile(rb"\n|-----(?:BEGIN|END) [A-Z0-9 -]+?-----")


class Hit(NamedTuple):
    start: int
    end: int
    replacement: bytes


class Matcher:
    def __init__(self, values: Mapping[bytes, bytes], phrases: Mapping[bytes, bytes]) -> None:
        """Both map to replacements. A value is found in any spelling and in part, a phrase only as it is."""
        self._values = values
        self._spellings: dict[bytes, bytes] = {}
        for value, label in values.items():
            self._spellings |= dict.fromkeys(spellings(value), label)
        self._exact = dict(phrases)
        self._long_lines: dict[bytes, bytes] = {}
        for spelling, label in self._spellings.items():
            self._add(spelling, label)
        self._runs = {run: label for line, label in self._long_lines.items() for run in _slices(line, RUN)}
        words = b"".join(word for line in self._long_lines for word in _slices(line, _WORD))
        self._words = frozenset(memoryview(words).cast("Q"))
        self._all_lines = b"\n".join([*self._long_lines, *self._exact])
        self._far_reaching = [each for each in self._exact if len(each) > RUN or b"\n" in each]
        self.reach = max([RUN, *map(len, self._far_reaching)])  # The most that a hit depends on.
        self.shortest = min([RUN, *map(len, self._exact)])

    def _add(self, spelling: bytes, label: bytes) -> None:
        if len(spelling) < RUN or b"\n" in spelling:
            self._exact[spelling] = label
        for line in map(bytes.strip, _LINE_BREAK_OR_ARMOUR.split(spelling)):
            if len(line) >= RUN:
                self._long_lines[line] = label
            elif len(line) >= _SHORTEST_LINE:
                self._exact[line] = label

    def find(self, data: bytes) -> list[Hit]:
        hits = []
        words = memoryview(data)[: len(data) - len(data) % _WORD].cast("Q")
        if not self._words.isdisjoint(words):
            hits += self._find_runs(data, compress(count(0, _WORD), map(self._words.__contains__, words)))
        if hits:  # Two secrets can share a run, and then only the whole says which this is.
            hits += _occurrences(data, self._long_lines)
        return hits + _occurrences(data, self._exact)

    def _find_runs(self, data: bytes, word_offsets: Iterator[int]) -> list[Hit]:
        hits: list[Hit] = []
        for offset in word_offsets:
            for start in range(max(0, offset - _WORD + 1), offset + 1):
                label = self._runs.get(data[start : start + RUN])
                if label is None:
                    continue
                if hits and hits[-1].end > start and hits[-1].replacement == label:
                    hits[-1] = Hit(hits[-1].start, start + RUN, label)
                else:
                    hits.append(Hit(start, start + RUN, label))
        return hits

    def possible_start(self, data: bytes) -> int:
        """The offset from which more data could still complete a hit."""
        earliest = len(data)
        floor = max(0, len(data) - RUN + 1)
        while earliest > floor and data[earliest - 1] != 0x0A and data[earliest - 1 :] in self._all_lines:
            earliest -= 1
        for needle in self._far_reaching:
            at = data.find(needle[0], max(0, len(data) - len(needle) + 1), earliest)
            while at >= 0 and not needle.startswith(data[at:]):
                at = data.find(needle[0], at + 1, earliest)
            if at >= 0:
                earliest = at
        return earliest

    def find_beginning(self, data: bytes) -> list[Hit]:
        """The start of a secret that `data` ends in."""
        for start in range(self.possible_start(data), len(data) - _SHORTEST_TELLING_PREFIX + 1):
            ending = data[start:]
            for spelling, label in self._spellings.items():
                if spelling.startswith(ending) and ending.strip(b"-"):
                    return [Hit(start, len(data), label)]
        return []

    @cached_property
    def sieve(self) -> Sieve:
        """It lets through any run of a value as it is, and any other spelling from two runs' length."""
        pieces = [each[-RUN:] for each in self._exact]
        for line in self._long_lines:
            is_plain = any(line in value for value in self._values)
            pieces += _slices(line, RUN)[:: 1 if is_plain else RUN]
        return Sieve(pieces)


def _slices(line: bytes, length: int) -> list[bytes]:
    return [line[start : start + length] for start in range(len(line) - length + 1)]


def _occurrences(data: bytes, needles: Mapping[bytes, bytes]) -> list[Hit]:
    hits = []
    for needle, replacement in needles.items():
        at = data.find(needle)
        while at >= 0:
            hits.append(Hit(at, at + len(needle), replacement))
            at = data.find(needle, at + len(needle))
    return hits
