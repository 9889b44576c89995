import json
from itertools import pairwise
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.results.redaction import Redactor, Secrets

SECRET = 'p/a"s\\s é😀<1>'
SECRETS = Secrets({SECRET: "REF"})
DISGUISES = [
    SECRET,
    json.dumps(SECRET)[1:-1],
    json.dumps(SECRET, ensure_ascii=False)[1:-1].replace("/", "\\/").replace("<", "\\u003C"),
    "".join(f"\\u{unit:04x}" for unit in memoryview(SECRET.encode("utf-16")[2:]).cast("H")),
    "\x1b[1;31m".join(SECRET),
    quote(SECRET, safe=""),
]


def streamed(secrets, chunks, **how):
    redactor = Redactor(secrets)
    return b"".join(map(redactor.feed, chunks)) + redactor.finish(**how)


def split(data, cuts):
    edges = [0, *sorted(cut % (len(data) + 1) for cut in cuts), len(data)]
    return [data[start:end] for start, end in pairwise(edges)]


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_secret_is_hidden_in_any_disguise_and_across_any_writes(disguise):
    data = f"\x1b[0mbefore {disguise}\x1b[0m after \\u00e9".encode()
    expected = b"\x1b[0mbefore [redacted:REF]\x1b[0m after \\u00e9"
    for cut in range(len(data)):
        assert streamed(SECRETS, [data[:cut], data[cut:]]) == expected
    assert streamed(SECRETS, [bytes([byte]) for byte in data]) == expected


def test_a_secret_inside_an_escape_sequence_is_hidden():
    assert SECRETS.hide(f"\x1b]8;;http://x/{SECRET}\x07") == "\x1b]8;;http://x/[redacted:REF]\x07"


def test_half_a_secret_is_hidden_only_if_the_program_was_cut_off():
    secrets = Secrets({"postgres://me:pw": "URL"})
    assert streamed(secrets, [b"using postgres://me"], interrupted=True) == b"using [redacted:URL]"
    assert streamed(secrets, [b"using postgres"]) == b"using postgres"


def test_a_secret_of_several_lines_is_hidden_with_either_line_ending():
    assert Secrets({"one\ntwo\n": "KEY"}).hide("one\r\ntwo|one\ntwo") == "[redacted:KEY]|[redacted:KEY]"


def test_secrets_that_overlap_leave_nothing_of_either():
    secrets = Secrets({"xxab": "A", "abyy": "B"})
    assert streamed(secrets, [b"xxab", b"yy."]) == b"[redacted:A][redacted:B]."


@given(
    st.lists(st.text("abc", min_size=2, max_size=5), min_size=1, max_size=3),
    st.lists(st.sampled_from(["a", "b", "c", "\x1b[0m", "\\u0061", "\\", " "]), max_size=30).map("".join),
    st.lists(st.integers(0, 200), max_size=6),
)
def test_no_secret_survives_and_text_without_one_is_untouched(values, text, cuts):
    result = streamed(Secrets(dict.fromkeys(values, "R")), split(text.encode(), cuts)).decode()

    def as_read(output):
        return output.replace("\x1b[0m", "").replace("\\u0061", "a")

    assert not any(value in part for value in values for part in as_read(result).split("[redacted:R]"))
    if not any(value in as_read(text) for value in values):
        assert result == text
