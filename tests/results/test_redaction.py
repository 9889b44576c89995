import base64
import html
import json
import random
import shlex
import subprocess
from itertools import pairwise
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.results.redaction.redactor import Redactor, Secrets
from customtools_mcp.results.result import Result
from tests.support.programs import need

SECRET = 'p/a"s\\s é😀<1>'
SECRETS = Secrets({SECRET: "REF"})
DISGUISES = [
    SECRET,
    json.dumps(SECRET)[1:-1],
    json.dumps(SECRET, ensure_ascii=False)[1:-1].replace("/", "\\/").replace("<", "\\u003C"),
    "".join(f"\\u{unit:04x}" for unit in memoryview(SECRET.encode("utf-16")[2:]).cast("H")),
    "\x1b[1;31m".join(SECRET),
    quote(SECRET, safe=""),
    quote(SECRET),
    quote_plus(SECRET),
    html.escape(SECRET),
    repr(SECRET.encode())[2:-1],
    json.dumps(json.dumps(SECRET, ensure_ascii=False)[1:-1], ensure_ascii=False)[1:-1],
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
    assert streamed(secrets, [b"xxab", b"yy."]) == b"[redacted:A]."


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


TOKEN = "tk_" + base64.urlsafe_b64encode(random.Random(1).randbytes(30)).decode()
PEM = (
    "-----BEGIN MADE-UP KEY-----\n"
    + base64.encodebytes(random.Random(2).randbytes(57 * 5 + 8)).decode()
    + "-----END MADE-UP KEY-----\n"
)
MANY = Secrets({TOKEN: "TOKEN", PEM: "PEM", "hunter2!x": "SHORT", "pw9": "TINY"}, {"PIN=1234": "PIN=[redacted:PIN]"})
FLOOD = b"an ordinary line of a log, with \xc3\xa9 in it\n" * 30_000


def test_each_line_of_a_secret_is_hidden_on_its_own():
    first, *body, last = PEM.splitlines()
    numbered = "".join(f"{number}: {line}\n" for number, line in enumerate(body))
    assert MANY.hide(numbered) == "".join(f"{number}: [redacted:PEM]\n" for number in range(6))
    source = f'assert key.startswith("{first}") and key.endswith("{last}")'
    assert MANY.hide(source) == source


@given(
    st.integers(0, len(TOKEN) - 16), st.integers(16, 50), st.integers(0, 9), st.lists(st.integers(0, 99), max_size=6)
)
def test_any_run_of_a_secret_is_hidden_under_one_label(start, length, indent, cuts):
    data = f"{' ' * indent}<{TOKEN[start : start + length]}>".encode()
    assert streamed(MANY, split(data, cuts)) == b" " * indent + b"<[redacted:TOKEN]>"


def test_a_shorter_run_is_left_alone():
    assert MANY.hide(f"<{TOKEN[:15]}>") == f"<{TOKEN[:15]}>"


def test_secrets_that_begin_alike_keep_their_own_names():
    secrets = Secrets({f"one-long-shared-prefix-{name * 9}": name for name in "AB"})
    assert secrets.hide("one-long-shared-prefix-AAAAAAAAA one-long-shared-prefix-BBBBBBBBB") == (
        "[redacted:A] [redacted:B]"
    )


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
@pytest.mark.parametrize("value", [TOKEN, "hunter2!x", "???>>>???~~~"])
def test_base64_is_hidden_at_any_alignment_and_across_a_wrap(encode, value):
    for lead in range(70):
        hidden = Secrets({value: "R"}).hide(encode(bytes(lead) + value.encode() + bytes(70)).decode())
        before, after = hidden.replace("\n", "").split("[redacted:R]")
        # Zeros are A's, so no more than the two characters that it shares with its neighbours are left.
        assert len(before.strip("A") + after.rstrip("=").strip("A")) <= 2


PASSWORD = 'it\'s a "p@ss"/$w0rd!&'


@pytest.mark.posix
@pytest.mark.parametrize("command", ['set -x; : "$P"', 'printf %q "$P"', "declare -p P", "set | grep ^P="])
def test_a_secret_is_hidden_as_bash_quotes_it(command):
    done = subprocess.run([need("bash"), "-c", command], env={"P": PASSWORD}, capture_output=True, text=True)
    printed = done.stdout + done.stderr
    hidden = Secrets({PASSWORD: "P"}).hide(printed + shlex.quote(PASSWORD))
    assert (hidden.count("[redacted:P]"), "w0rd" in hidden, "it" in hidden) == (2, False, False)


@pytest.mark.parametrize(
    "printed",
    [
        TOKEN,
        TOKEN[5:21],
        TOKEN[6:22],
        "\x1b[1m".join(TOKEN),
        PEM.splitlines()[3][9:25],
        PEM.splitlines()[6],
        "hunter2!x",
        "hunter2%21x",
        "pw9",
        "PIN=1234",
        base64.b64encode(b"me:" + TOKEN.encode()).decode(),
    ],
)
def test_a_flood_is_redacted_like_a_line(printed):
    for line in (f"<{printed}>\n", f" <{printed}>\n"):
        expected = MANY.hide(line).encode()
        assert b"[redacted:" in expected
        assert streamed(MANY, [FLOOD, line.encode(), FLOOD]) == FLOOD + expected + FLOOD


def test_a_token_at_the_end_of_long_base64_is_hidden_at_every_offset():
    token = TOKEN[:20]
    secrets = Secrets({token: "R"})
    for offset in range(57):
        data = base64.encodebytes(bytes(228_000 + offset) + token.encode())
        hidden = streamed(secrets, split(data, [65_536, 200_000, len(data) - offset]))
        before, after = hidden.replace(b"\n", b"").split(b"[redacted:R]")
        assert len(before.strip(b"A") + after.rstrip(b"=")) <= 2


def printed_somehow(chance, values):
    value = chance.choice(values).encode()
    if chance.random() < 0.4:
        value = value[chance.randrange(len(value)) :][: chance.randrange(1, 40)]
    if chance.random() < 0.3:
        value = base64.encodebytes(chance.randbytes(chance.randrange(120)) + value)
    noise = [b"\x1b[1;31m", b"\x1b]0;title\x1b\\", b"\\u0061", b"\\ud83d\\ude00", b"\x1b", b"\\", b"\n", b" ", b""]
    pieces = split(value, chance.choices(range(999), k=chance.randrange(3)))
    return b"".join(piece + chance.choice(noise) for piece in pieces)


@pytest.mark.parametrize("seed", range(8))
def test_what_is_redacted_depends_on_neither_size_nor_chunks(seed):
    chance = random.Random(seed)
    values = [TOKEN, TOKEN[:25] + "-and-another-end", "hunter2!x", "ab" * 12, "aaa", SECRET, "one\ntwo"]
    values += [PEM] * (seed % 2)
    secrets = Secrets({value: str(number) for number, value in enumerate(values)}, {"ab=a": "ab=[redacted:P]"})
    for _ in range(5):
        data = b"".join(printed_somehow(chance, [*values, "ab=a"]) for _ in range(12)) + b" end\n"
        expected = secrets.hide_bytes(data)
        for cuts in (1, 20, len(data) // 4):
            assert streamed(secrets, split(data, chance.sample(range(len(data)), cuts))) == expected
    before = FLOOD[: chance.randrange(400_000)] + b"\x1b[0m.\n"
    assert streamed(secrets, split(before + data, [70_000, -chance.randrange(len(data))])) == before + expected


def test_a_secret_may_hold_any_character():
    for character in map(chr, range(1, 256)):
        assert Secrets({f"pass{character}word": "R"}).hide(f"<pass{character}word>") == "<[redacted:R]>"


def test_hundreds_of_secrets_are_all_hidden():
    chance = random.Random(3)
    values = [chance.randbytes(40).hex() for _ in range(200)]
    assert Secrets(dict.fromkeys(values, "R")).hide(" ".join(values)) == " ".join(["[redacted:R]"] * 200)


def test_more_secrets_than_one_pattern_can_hold_are_hidden():
    chance = random.Random(4)
    values = ["!", *(chance.randbytes(7).hex() for _ in range(12_000))]
    secrets = Secrets({}, dict.fromkeys(values, "R"))
    assert secrets.hide(" ".join(values[::3000])) == "R R R R R"


def test_a_finished_line_is_not_held_back_and_a_prompt_can_be_previewed():
    redactor = Redactor(MANY)
    assert redactor.feed(b"listening on tk\n") == b"listening on tk\n"
    assert redactor.feed(b"name: tk") + redactor.finish(interrupted=True) == b"name: tk"
    assert redactor.feed(TOKEN[2:9].encode()) + redactor.finish(interrupted=True) == b"[redacted:TOKEN]"


def test_a_result_is_redacted_and_made_safe_to_send():
    result = Result.of_text(f"{TOKEN} \ud800\0")
    result.structured = {"_customtools": f"[{TOKEN}]", "count": 1}
    MANY.hide_result(result)
    assert (result.text, result.structured) == (
        "[redacted:TOKEN] ?␀",
        {"_customtools": "[[redacted:TOKEN]]", "count": 1},
    )
