import re

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.results.paging import read_page, tail_offset
from customtools_mcp.results.searching import Lookout, PlainText, Regex, search
from customtools_mcp.results.store import Store

writes = st.lists(st.text("aé€😀\n", max_size=12).map(str.encode), max_size=12)


def filled(chunks, in_memory=16, on_disk=1 << 30):
    store = Store(in_memory, on_disk)
    for chunk in chunks:
        store.append(chunk)
    return store


@given(writes, st.integers(1, 20), st.sampled_from([0, 7, 30, 1000]), st.integers(1, 12))
def test_paging_never_splits_a_character_repeats_a_byte_or_drops_one_unannounced(chunks, in_memory, on_disk, size):
    store, written, cursor, accounted = Store(in_memory, on_disk), b"", 0, 0

    def read_on():
        nonlocal cursor, accounted
        page = read_page(store, cursor, size)
        assert (page.start, page.text.encode()) == (cursor + page.skipped, written[page.start : page.end])
        assert page.end > cursor or cursor == len(written)
        assert not (page.skipped and on_disk == 1000)
        cursor, accounted = page.end, accounted + page.skipped + len(page.text.encode())

    for chunk in chunks:
        store.append(chunk)
        written += chunk
        read_on()
    while cursor < len(written):
        read_on()
    assert accounted == len(written)
    assert (store.head(in_memory), store.tail(in_memory)) == (written[:in_memory], written[-in_memory:])
    assert store.footprint <= 2 * in_memory + on_disk


def test_an_offset_inside_a_character_moves_on_and_says_so():
    assert read_page(filled(["a😀b".encode()]), 2, 100) == ("b", 5, 6, 3)


def test_bytes_that_are_no_characters_are_still_paged():
    store = filled([b"ab\x80\x80cd"])
    assert [read_page(store, offset, 2).text for offset in (0, 2, 4)] == ["ab", "\ufffd\ufffd", "cd"]


@given(writes, st.integers(1, 6), st.integers(4, 40))
def test_a_tail_is_the_last_lines_or_as_much_of_them_as_fits(chunks, count, max_bytes):
    written = b"".join(chunks)
    wanted = b"".join(written.splitlines(keepends=True)[-count:])[-max_bytes:].decode(errors="ignore")
    store = filled(chunks)
    assert read_page(store, tail_offset(store, count, max_bytes), max_bytes).text == wanted


def test_the_tail_of_a_log_with_only_its_ends_kept_is_its_end():
    store = filled([b"head\n" * 10, b"last\n"], on_disk=0)
    assert read_page(store, tail_offset(store, 1, 1000), 1000).text == "last\n"


@given(st.text("ab \n", max_size=40), st.sampled_from([r"^a", r"b$", r"\Aab", r"a\s+b", r"^$", r"(?-m:^b)", "a|b"]))
def test_a_regex_sees_each_line_alone(text, pattern):
    page = anyio.run(search, filled([text.encode()]), Regex(pattern), 0, 30_000)
    found = [line.partition(": ")[2] for line in page.text.splitlines()]
    assert found == [line for line in text.splitlines() if re.search(pattern, line)]


@given(st.lists(st.text("ab\n", max_size=4), max_size=10))
def test_a_lookout_finds_a_match_as_soon_as_it_is_written_however_it_was_cut(chunks):
    store, written = Store(16, 1 << 20), ""
    lookout = Lookout(store, Regex("^abb"))
    for chunk in chunks:
        store.append(chunk.encode())
        written += chunk
        found = anyio.run(lookout.look)
        assert (found is not None) == bool(re.search("(?m)^abb", written))
        if found:
            break


finders = pytest.mark.parametrize("finder", [PlainText("needle"), Regex("ne+dle")], ids=["text", "regex"])


@finders
def test_search_gives_each_matching_line_once_across_blocks_and_pages(finder):
    lines = [f"line {number} {'needle needle' * (number % 9973 == 0)}" for number in range(300_000)]
    store, found, offset = filled(["\n".join(lines).encode()]), [], 0
    while offset < store.size:
        page = anyio.run(search, store, finder, offset, 200)
        found += page.text.splitlines()
        offset = page.end
    assert [line.partition(": ")[2] for line in found] == [line for line in lines if "needle" in line]
    assert all(read_page(store, int(line.partition(":")[0]), 5).text == "line " for line in found)


@finders
@pytest.mark.parametrize("before", [(1 << 20) - 3, 1 << 20, 5])
def test_search_finds_text_in_a_line_longer_than_a_block(finder, before):
    page = anyio.run(search, filled([b"x" * before + b"needle" + b"x" * (1 << 21)]), finder, 0, 30_000)
    assert page.text.count("needle") == 1
    assert len(page.text) < 1100
