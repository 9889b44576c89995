"""bash and PowerShell as they are on Windows."""

import os
import random

import pytest

from customtools_mcp.failures import Failure
from customtools_mcp.plans.modes.bash import find_bash
from tests.support.programs import missing
from tests.support.project import bash_tool, tool

pytestmark = pytest.mark.windows


@pytest.fixture(scope="module")
def bash():
    try:
        return find_bash(os.environ)
    except Failure:
        missing("the bash of Git for Windows or MSYS2")


@pytest.fixture(scope="module")
def client(site):
    (site.workspace / "matched by a glob").touch()
    words = {
        "parameters": {"words": {"type": "array", "items": "string"}},
        "args": [{"arg": "words", "repeat": True, "allowLeadingDash": True, "allowResponseFile": True}],
    }
    text = {"parameters": {"text": {"type": "string"}}, "args": [{"arg": "text", "env": "TEXT"}]}
    old = {"mode": "powershell", "executable": "powershell.exe"}
    site.define(
        bash_tool('printf "%s|" "$@"', "words", **words),
        bash_tool('[[ :$PATH: == *:/usr/bin:* ]] && echo "$0"', "own_programs"),
        tool("old_echo", command='"[$env:TEXT]"', **old, **text),
        tool("old_exit", command="cmd /c exit 6", **old),
        tool("old_syntax", command="if (", **old),
    )
    return site.serve()


def received(client, words):
    reply = client.call("words", words=words)
    assert reply.code is None, reply.text
    return reply.text.split("|")[:-1]


@pytest.mark.usefixtures("bash")
class TestBash:
    def test_msys_expands_nothing(self, client):
        words = ["", "*", "{a,b}", "~", "'", '"', '""', "@tools.yaml", "$(exit)", "a\r\nb", "é中😀", 'a\\"b', "end\\"]
        assert received(client, words) == words

    def test_drives_and_shares_keep_their_backslashes(self, client):
        words = ["C:\\dir\\", 'C:"x', "a:b", "\\dir\\file", "\\\\host\\share"]
        assert received(client, words) == words

    def test_random_words_arrive_exactly(self, client):
        chance = random.Random(0)
        words = ["".join(chance.choices('aC:\\\\""\' *?[]{},~@$é\n', k=chance.randrange(7))) for _ in range(1000)]
        assert received(client, words) == words

    def test_a_word_that_msys_would_cut_is_refused(self, client):
        assert received(client, ["x" * 8000]) == ["x" * 8000]
        assert client.call("words", words=["x" * 8200]).code == "INVALID_ARGUMENT"

    def test_its_own_programs_are_on_path(self, client):
        assert client.call("own_programs").text == "custom-tool\n"


@pytest.mark.real_windows
class TestWindowsPowerShell:
    def test_speaks_utf8(self, client):
        assert client.call("old_echo", text="é中 $(exit 1)").text.strip() == "[é中 $(exit 1)]"

    def test_passes_on_a_native_exit_code(self, client):
        assert client.call("old_exit").run["exitCode"] == 6

    def test_reports_a_syntax_error_as_text(self, client):
        reply = client.call("old_syntax")
        assert reply.code == "PROCESS_EXIT"
        assert "CLIXML" not in reply.text
