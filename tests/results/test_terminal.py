import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.results.screen import Screen


def shown(*chunks):
    screen = Screen()
    return b"".join(map(screen.feed, chunks)) + screen.unfinished()


@pytest.mark.parametrize(
    ("printed", "seen"),
    [
        ("one\r\ntwo\r\n>>> ", "one\ntwo\n>>> "),
        ("\x1b[?2004h\x1b]0;title\x07\x1b[1;32m$\x1b[0m ls\x07\r\n", "$ ls\n"),
        ("prinx\b \bt(é\b \b1)\r\n", "print(1)\n"),
        ("gone\b\b\b\b    \b\b\b\b\r\n", "\n"),
        ("10%\r50%\r100%\r\r\n", "100%\n"),
        ("a long line\rshort\x1b[K\n", "short\n"),
        ("keep this\rK\n", "Keep this\n"),
        ("spinner\x1b[2K\x1b[1G\x1b[0J> \x1b[3G1 + 1\n", "> 1 + 1\n"),
        ("ac\x1b[D\x1b[@b\x1b[Cxd\x1b[2D\x1b[P\n", "abcd\n"),
    ],
)
def test_a_line_reads_as_a_person_would_finally_see_it(printed, seen):
    assert shown(printed.encode()).decode() == seen


parts = st.sampled_from(["a", "é😀", " ", "\r", "\n", "\r\n", "\b", "\x1b[K", "\x1b[2D", "\x1b[31m", "\x1b]0;t\x07"])


@given(st.lists(parts, max_size=30).map("".join).map(str.encode))
def test_it_makes_no_difference_where_the_reads_fall(data):
    assert shown(*(bytes([byte]) for byte in data)) == shown(data)


def test_a_line_without_end_is_not_held_for_ever():
    screen = Screen()
    passed = sum(len(screen.feed(b"x" * 1000)) for _ in range(1000))
    assert passed + len(screen.unfinished()) == 1_000_000
    assert len(screen.unfinished()) < 10_000
