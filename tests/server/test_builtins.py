import json
import subprocess

import pytest

from tests.support.definitions import only_tool
from tests.support.programs import need
from tests.support.project import argv_tool, python_tool, tool

PROPOSAL = """```yaml
name: tricky
description: It's "quoted", with $HOME, `ticks`, %PATH% and 中文.
executable: echo
args: [3.10, '$(touch pwned)']
```"""


def test_the_schema_tool_teaches_the_format_and_names_what_is_loaded(project):
    project.define(python_tool("pass", "good"), tool("bad", executible="ls"))
    text = project.serve().call("custom_tools_schema").text
    assert all(part in text for part in ("`allowLeadingDash`", "mode: cmd", "good, bad (invalid)", "UNKNOWN_KEY"))


@pytest.mark.posix
@pytest.mark.parametrize("shell", ["bash", "pwsh"])
@pytest.mark.parametrize("folder", ["plain", "it's (a) folder & more", 'a $HOME `x` "q" \u201d!'])
def test_a_proposal_writes_nothing_and_its_line_adds_exactly_what_was_validated(project, shell, folder):
    project.config = project.folder / folder / "tools.yaml"
    project.config.parent.mkdir()
    project.save("tools: []\n")
    line = project.serve().call("custom_tools_propose", definition=PROPOSAL).text
    assert (project.config.read_text(), line.startswith("customtools-mcp add --config ")) == ("tools: []\n", True)

    def paste(text):
        return subprocess.run([need(shell), "-c", text], cwd=project.workspace, input=b"", capture_output=True)

    assert (paste(line).returncode, project.config.read_text()) == (1, "tools: []\n")
    assert paste(f"{line} --yes").returncode == 0
    assert only_tool(project.config.read_bytes()) == only_tool(PROPOSAL)
    assert list(project.workspace.iterdir()) == []


def test_a_bad_proposal_gets_its_diagnostics(project):
    project.define()
    client = project.serve()
    invented = client.call("custom_tools_propose", definition=tool(execution={"command": "ls"}))
    assert (invented.code, invented.text.count("UNKNOWN_KEY"), "executable: rg" in invented.text) == (
        "INVALID_CONFIG",
        1,
        True,
    )
    assert "SETTING_NOT_ADDED" in client.call("custom_tools_propose", definition="shells: {bash: {}}").text
    assert client.call("custom_tools_propose").code == "INVALID_ARGUMENT"


def test_authoring_can_be_turned_off(project):
    project.define(authoring=False)
    client = project.serve()
    assert client.tools() == {}
    assert client.request("tools/call", {"name": "custom_tools_schema"})["error"]["code"] == -32602


def test_deferred_tools_are_found_and_called_through_the_same_pipeline(project):
    word = {"parameters": {"word": {"type": "string"}}, "args": [{"arg": "word"}]}
    others = [python_tool("pass", f"other_{number}") for number in range(20)]
    hidden = [python_tool("pass", "off", enabled=False), python_tool("pass", "careful", approval="always")]
    project.define(*others, *hidden, argv_tool("echo_word", **word), deferLoading=True, authoring=False)
    client = project.serve()
    assert list(client.tools()) == ["custom_tools_search", "custom_tools_call", "job_output"]
    best = json.loads(client.call("custom_tools_search", query="echo a word").text.splitlines()[0])
    assert (best["name"], list(best["inputSchema"]["properties"])) == ("echo_word", ["word"])
    assert client.call("custom_tools_search", query="other").text.endswith("[12 more match less well]")
    for arguments in ({"word": "hi"}, '{"word": "hi"}'):
        assert client.call("custom_tools_call", name="echo_word", arguments=arguments).text.strip() == '["hi"]'
    codes = [client.call("custom_tools_call", name=name).code for name in ("off", "careful", "custom_tools_call")]
    assert codes == ["INVALID_ARGUMENT", "APPROVAL_UNAVAILABLE", "INVALID_ARGUMENT"]


def test_a_deferred_search_leaves_out_what_is_not_installed(project):
    project.define(
        python_tool("pass", "here"), python_tool("pass", "absent", needs=["no-such-program"]), deferLoading=True
    )
    assert project.serve().call("custom_tools_search", query="").text == "here"
