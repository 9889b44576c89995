import sys

import pytest

from customtools_mcp.definitions.model import Tool
from customtools_mcp.plans.modes import MODES
from tests.support.programs import need
from tests.support.project import Project, tool

FAIL = f"& '{sys.executable}' -c 'raise SystemExit(7)'"
COMMANDS = {
    "echo": "[Console]::Out.Write($env:P + '|' + [Console]::In.ReadToEnd() + '|é😀')",
    "piped": "$input | ForEach-Object { $_.ToUpper() }",
    "table": "[pscustomobject]@{Name = 'a'; Size = 1} | Format-Table",
    "syntax": "Write-Output 'ran'; if (",
    "native_last": FAIL,
    "native_first": f"{FAIL}; Write-Output ok",
    "error_last": "Get-Item no-such-file  # a comment",
    "thrown": "throw 'boom'",
    "exits": "param($unused)\nWrite-Output ok\nexit 3",
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    need("pwsh")
    keys = {"parameters": {"p": {"type": "string"}}, "args": [{"arg": "p", "env": "P"}, {"arg": "p", "stdin": "raw"}]}
    with Project(tmp_path_factory.mktemp("powershell")) as project:
        project.define(*(tool(name, mode="powershell", command=text, **keys) for name, text in COMMANDS.items()))
        home = str(project.folder)
        yield project.serve(env={"LC_ALL": "C", "PYTHONUTF8": "1", "HOME": home, "CUSTOMTOOLS_STATE": f"{home}/state"})


def test_values_arrive_verbatim_and_as_utf8_whatever_the_locale(client):
    text = "中文 'a' \"b\" $(Get-Date) `n ; exit 9\n"
    assert client.call("echo", p=text).text == f"{text}|{text}|é😀"
    assert client.call("piped", p="é\nb").text.split() == ["É", "B"]


def test_a_table_is_whole_and_has_no_colour(client):
    assert client.call("table").text.split() == ["Name", "Size", "----", "----", "a", "1"]


def test_a_syntax_error_is_plain_text_and_nothing_runs(client):
    reply = client.call("syntax")
    assert (reply.code, "[stdout]" in reply.text, "Missing condition" in reply.text) == ("PROCESS_EXIT", False, True)


@pytest.mark.parametrize(
    ("name", "code"), [("native_last", 7), ("native_first", 0), ("error_last", 1), ("thrown", 1), ("exits", 3)]
)
def test_the_last_command_decides_the_exit_code(client, name, code):
    reply = client.call(name)
    assert reply.run["exitCode"] == code
    assert "\x1b" not in reply.text
    assert "CLIXML" not in reply.text


def test_a_script_runs_without_the_profile_and_cannot_prompt(project):
    need("pwsh")
    home = project.folder / "home"
    profile = home / ".config" / "powershell" / "profile.ps1"
    profile.parent.mkdir(parents=True)
    profile.write_text("Write-Output 'from the profile'")
    script = "Write-Output $args; try { Read-Host } catch { Write-Output $_.Exception.Message }"
    (project.config.parent / "s.ps1").write_text(script)
    project.define(tool(mode="script", interpreter="pwsh", script="s.ps1", args=["a; b"]))
    first, second = project.serve(env={"HOME": str(home)}).call("probe").text.splitlines()
    assert (first, "NonInteractive" in second) == ("a; b", True)


@pytest.mark.parametrize(
    ("platform", "env", "policy"),
    [
        ("win32", {}, ["-ExecutionPolicy", "RemoteSigned"]),
        ("win32", {"PSExecutionPolicyPreference": "AllSigned"}, []),
        ("linux", {}, []),
    ],
)
def test_on_windows_local_scripts_may_run_unless_the_tool_states_a_policy(monkeypatch, platform, env, policy):
    command = Tool.model_validate(tool(mode="powershell", command="npm test", env=env))
    script = Tool.model_validate(tool(mode="script", interpreter="PowerShell.exe", script="s.ps1", env=env))
    monkeypatch.setattr(sys, "platform", platform)
    options = ["-NoLogo", "-NoProfile", "-NonInteractive", *policy]
    assert MODES["powershell"].lead(command) == ["pwsh", *options, "-Command", "npm test"]
    assert MODES["script"].lead(script) == ["PowerShell.exe", *options, "-File", "s.ps1"]
