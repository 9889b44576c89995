"""A quick look at a flood, which rules secrets out from a sample of its bytes.

Rust's engine reads about a byte in two nanoseconds, which is slower than a pipe. But wherever a
piece of text lies, every n-th byte of the flood holds every n-th byte of the piece.
"""

from collections.abc import Iterable
from functools import cached_property

from customtools_mcp.definitions.patterns import found_in

_FINE, _COARSE = 2, 4
_FEWEST_SAMPLES = 4  # Fewer would match by chance all the time.
_TO_ASCII = bytes(range(128)) * 2


class Sieve:
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._long: list[bytes] = []
        self._short: list[bytes] = []
        self._tiny: list[bytes] = []
        for piece in pieces:
            if len(piece) >= _COARSE * _FEWEST_SAMPLES:
                self._long.append(piece)
            elif len(piece) >= _FINE * _FEWEST_SAMPLES:
                self._short.append(piece)
            else:
                self._tiny.append(piece)
        self._long_coarse = _pattern(self._long, _COARSE)
        self._short_fine = _pattern(self._short, _FINE)

    @cached_property
    def _all_fine(self) -> str:
        return _pattern(self._long + self._short, _FINE)

    def might_hold(self, data: bytes) -> bool:
        """Whether one of the pieces could be in `data`. Only a no is certain."""
        if any(piece in data for piece in self._tiny):
            return True
        if not self._short:
            is_likely = _is_in(self._long_coarse, _sample(data, _COARSE))
            return is_likely and _is_in(self._all_fine, _sample(data, _FINE))
        fine = _sample(data, _FINE)
        is_likely = _is_in(self._long_coarse, fine[:: _COARSE // _FINE])
        return _is_in(self._all_fine if is_likely else self._short_fine, fine)


def _pattern(pieces: list[bytes], step: int) -> str:
    samples = {piece[start::step].translate(_TO_ASCII) for piece in pieces for start in range(step)}
    return "|".join("\\x" + sample.hex(" ").replace(" ", "\\x") for sample in sorted(samples))


def _sample(data: bytes, step: int) -> bytes:
    sample = data[::step]
    return sample if sample.isascii() else sample.translate(_TO_ASCII)


def _is_in(pattern: str, sample: bytes) -> bool:
    return bool(pattern) and found_in(pattern, sample.decode())
