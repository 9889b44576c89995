import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.results.cleaning import Cleaner, clean


def streamed(chunks):
    cleaner = Cleaner()
    return b"".join(map(cleaner.feed, chunks)) + cleaner.unfinished()


@pytest.mark.parametrize(
    ("raw", "seen"),
    [
        (b"\x1b[1;31mred\x1b[0m\n", b"red\n"),
        (b"10%\r50%\r100%\ndone", b"100%\ndone"),
        (b"one\r\ntwo\r\r\n", b"one\ntwo\n"),
        (b"last\r", b"last"),
        (b"\x1b]8;;http://x\x1b\\link\x1b]8;;\x07", b"link"),
        (b"\x1b(Bplain\x1b", b"plain"),
        ("é\x1b[K😀".encode(), "é😀".encode()),
    ],
)
def test_output_reads_as_a_terminal_would_leave_it(raw, seen):
    assert clean(raw) == streamed([bytes([byte]) for byte in raw]) == seen


def test_a_progress_bar_without_end_leaves_its_last_drawing():
    assert streamed([b"\x1b[K%d%%\r" % number for number in range(50_000)]) == b"49999%"


def test_a_line_without_end_is_not_held_back_and_loses_nothing():
    cleaner, chunk = Cleaner(), b"x" * 50_000 + b"\x1b["
    given_out = b"".join(cleaner.feed(b"0m" * bool(turn) + chunk) for turn in range(20))
    assert len(cleaner.unfinished()) <= 100_000
    assert given_out + cleaner.unfinished() == b"x" * 1_000_000


FRAGMENTS = [
    b"\x1b",
    b"[",
    b"]",
    b"0",
    b";",
    b"m",
    b"\x07",
    b"\\",
    b"\r",
    b"\n",
    b"a",
    b"\xc3",
    b"\xa9",
    b" ",
    b"\x1b[0m",
]


@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=8).map(b"".join), max_size=8))
def test_how_output_is_split_into_writes_changes_nothing(chunks):
    chunks = [*chunks, b"\n"]
    cleaned = streamed(chunks)
    assert cleaned == clean(b"".join(chunks))
    assert not set(cleaned) & set(b"\x1b\r")


@pytest.mark.parametrize(
    ("printed", "has_rows"),
    [
        (b"10%\r50%\r100%\n", False),
        (b"\x1b[1;32m[#  ]\r\x1b[1;32m[###]\n", False),
        (b"Receiving: 45% (9/20), 1.2 MiB\rReceiving: 100% (20/20), done.\n", False),
        (b"1,024/2,048,000 bytes\r2,048,000/2,048,000 bytes\n", False),
        (b"a,1\r\nb,2\r\n", False),
        (b"a,1\rb,2\r", True),
        (b"a\t1\rb\t2\n", True),
    ],
)
def test_rows_that_were_drawn_over_are_told_from_a_progress_bar(printed, has_rows):
    cleaner = Cleaner()
    cleaner.feed(printed)
    cleaner.unfinished()
    assert cleaner.has_drawn_over is has_rows
