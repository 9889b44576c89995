"""A .bat or .cmd program gets each value exactly, or the call fails. cmd.exe never interprets one."""

import json
import os
import random
import sys

import pytest

from tests.support.project import tool

pytestmark = pytest.mark.windows

REFUSED = '"%!^\r\n\x1a'
ALPHABET = [*"ab1 \t&|<>()[]{}=,;'`~*?@#$+-./:\\é中", "&&", "echo x>pwned", "\\\\"]


@pytest.fixture(scope="module")
def client(site):
    folder = site.folder / "node js (x86)"
    folder.mkdir()
    (folder / "show.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    for name in ("shim.cmd", "shim.BAT"):  # As npm.cmd is.
        (folder / name).write_text(f'@"{sys.executable}" -IS "%~dp0show.py" %*\n')
    (folder / "fails.cmd").write_text("@exit /b 5\n")
    words = {
        "parameters": {"words": {"type": "array", "items": "string"}},
        "args": [{"arg": "words", "repeat": True, "allowLeadingDash": True, "allowResponseFile": True}],
    }
    site.define(
        tool("by_cmd", executable=str(folder / "shim.cmd"), **words),
        tool("by_bat", executable=(folder / "shim.BAT").as_posix(), **words),
        tool("as_interpreter", mode="script", interpreter=str(folder / "shim.cmd"), script="tools.yaml", **words),
        tool("as_bash", mode="bash", executable=str(folder / "shim.cmd"), command="true", **words),
        tool("fails", executable=str(folder / "fails")),
    )
    return site.serve()


@pytest.fixture(autouse=True)
def _nothing_else_ran(site):
    yield
    assert os.listdir(site.workspace) == []


@pytest.mark.parametrize("name", ["by_cmd", "by_bat", "as_interpreter", "as_bash"])
def test_every_way_to_a_batch_file_is_guarded(client, name):
    words = ["plain", "", "a b", "a&echo x>pwned", "a|b", "(x)", "k=v,w;z", "C:\\dir\\", "--flag"]
    assert json.loads(client.call(name, words=words).text)[-len(words) :] == words
    assert client.call(name, words=['"&echo x>pwned&"']).code == "INVALID_ARGUMENT"


@pytest.mark.parametrize("word", ["%PATH%", "!PATH!", "a^b", 'a"b', "a\necho x>pwned", "a\rb", "a\x1ab", "a b\\"])
def test_what_no_quoting_protects_is_refused(client, word):
    assert client.call("by_cmd", words=[word]).code == "INVALID_ARGUMENT"


@pytest.mark.parametrize("seed", range(20))
def test_random_words_arrive_exactly_or_are_refused(client, seed):
    chance = random.Random(seed)
    words = ["".join(chance.choices(ALPHABET, k=chance.randrange(8))) for _ in range(40)]
    words = [f"{word}." if word.endswith("\\") else word for word in words]
    assert json.loads(client.call("by_cmd", words=words).text) == words
    spoiled = chance.randrange(len(words))
    words[spoiled] += chance.choice(REFUSED) + chance.choice(ALPHABET)
    assert client.call("by_cmd", words=words).code == "INVALID_ARGUMENT"


def test_more_than_cmd_s_line_is_refused_and_not_cut(client):
    assert "8191" in client.call("by_cmd", words=["x" * 8200]).text


def test_its_exit_code_is_passed_on(client):
    assert client.call("fails").run["exitCode"] == 5
