"""What `check` says about the token. Wine's token enforces nothing, so no real probe fails there."""

import os

import pytest

from customtools_mcp.sandbox.windows import token_limits
from tests.support.project import tool

pytestmark = pytest.mark.windows

PYTEST = {"pytest": r"C:\project\.venv\Scripts\pytest.exe"}


def test_the_tools_that_cannot_start_are_named_once_for_each_cause():
    programs = {
        "git_status": r"C:\Program Files\Git\bin\bash.exe",
        "pwsh": r"C:\Users\me\AppData\Local\Microsoft\WindowsApps\pwsh.exe",
        "git_log": r"C:\msys64\usr\bin\BASH.EXE",
        "report": r"C:\Program Files\WindowsApps\Microsoft.PowerShell_7\pwsh.exe",
    }
    bash, store = token_limits.limits(programs, os.environ)
    assert bash.message.endswith("can't start in the Windows sandbox, so these fail: git_status, git_log")
    assert "Microsoft Store" in store.message
    assert store.message.endswith(": pwsh, report")


def test_work_is_reported_only_if_it_fails_under_the_token(monkeypatch):
    monkeypatch.setattr(token_limits, "_PROBES", {"pass": "this", "raise PermissionError": "that"})
    (limit,) = token_limits.limits(PYTEST, os.environ)
    assert (limit.tool, limit.message) == ("pytest", "in the Windows sandbox no program can use that")


@pytest.mark.usefixtures("wine")
def test_the_probes_pass_where_nothing_stops_them():
    assert all(token_limits._succeeds(source, os.environ) for source in token_limits._PROBES)


@pytest.mark.real_windows
@pytest.mark.usefixtures("unelevated")
def test_windows_shuts_a_named_pipe():
    assert any("named pipe" in limit.message for limit in token_limits.limits(PYTEST, os.environ))


@pytest.mark.parametrize("mode", ["workspace-write-partial", "danger-full-access"])
def test_check_warns_of_bash_only_under_the_token(project, mode):
    (project.folder / "bash.exe").touch()
    report = tool("report", mode="bash", executable=str(project.folder / "bash.exe"), command="true")
    project.define(report, sandbox={"mode": mode})
    messages = [each["message"] for each in project.json("check")["diagnostics"]]
    warning = "Git's and MSYS2's bash can't start in the Windows sandbox, so these fail: report"
    assert messages == ([warning] if mode == "workspace-write-partial" else [])
