"""The questions that a program may ask its terminal. No answer holds anything that it printed."""

import re

_ANSWERS = {
    b"\x1b[6n": b"\x1b[1;1R",  # Where is the cursor?
    b"\x1b[?6n": b"\x1b[?1;1R",
    b"\x1b[5n": b"\x1b[0n",  # Are you well?
    b"\x1b[c": b"\x1b[?1;0c",  # What are you? Programs ask this last, to learn what was ignored.
    b"\x1b[0c": b"\x1b[?1;0c",
    b"\x1b[>c": b"\x1b[>0;0;0c",  # Which version?
    b"\x1b[>0c": b"\x1b[>0;0;0c",
}
_QUERY = re.compile(b"|".join(map(re.escape, _ANSWERS)))
_LONGEST_QUERY = max(map(len, _ANSWERS))


class Queries:
    """Finds the queries in a stream, wherever its reads fall."""

    def __init__(self) -> None:
        self.came_last = False  # Whether the stream ends with one, so far.
        self._ending = b""

    def answers(self, chunk: bytes) -> list[bytes]:
        data = self._ending + chunk
        answers = []
        end = 0
        for query in _QUERY.finditer(data):
            answers.append(_ANSWERS[query[0]])
            end = query.end()
        self.came_last = end == len(data)
        self._ending = data[end:][-_LONGEST_QUERY:]
        return answers
