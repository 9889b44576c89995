"""The first minute, through a real client: two commands, and then a fix from the search to the commit."""

import os
import re
import subprocess
import sys

import pytest

from tests.agents.desktop import Desktop
from tests.support.programs import need
from tests.support.project import COMMAND
from tests.toolkits.shop import SHOP, git, write

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the clients run in a network namespace"),
]


def approved_call(desktop, model, tool, **arguments):
    """A client without a person can't ask, so the user approves in a terminal and the model calls again."""
    import pty

    assert "APPROVAL_UNAVAILABLE" in model.call(tool, **arguments).text
    person, program = pty.openpty()
    try:
        os.write(person, b"y\n")
        subprocess.run([*COMMAND, "approve"], stdin=program, env=desktop.environment, check=True)
    finally:
        os.close(person)
        os.close(program)
    return model.call(tool, **arguments)


def test_a_fix_is_found_made_tested_linted_and_committed_on_a_new_branch(project):
    for program in ("git", "rg", "pytest", "ruff"):
        need(program)
    workspace = project.workspace
    write(workspace, {**SHOP, "ruff.toml": ""})
    git(workspace, "init", "--initial-branch=main")
    git(workspace, "config", "user.name", "Ada")
    git(workspace, "config", "user.email", "ada@example.com")
    with Desktop(project.folder / "home", workspace) as desktop:
        desktop.run("init", "--project")
        desktop.run("install", "claude-code", "--scope", "project")
        git(workspace, "add", ".")
        git(workspace, "commit", "--message=Open the shop")
        with desktop.agent("claude-code") as model:
            [failing] = re.findall(r"FAILED (\S+)", model.call("pytest").text)
            path = model.call("search_text", pattern="def total").text.partition(":")[0]
            assert "+ discount" in model.call("read_file", path=path).text
            model.call("git_switch", branch="fix/discount", create=True)
            model.call("replace_text", path=path, old_text="+ discount", new_text="- discount")
            assert "1 passed" in model.call("pytest", node_ids=[failing]).text
            assert "All checks passed" in model.call("ruff_check", paths=[path]).text
            model.call("git_add", paths=[path])
            approved_call(desktop, model, "git_commit", message="Subtract the discount")
    assert git(workspace, "log", "--format=%s", "main..fix/discount") == "Subtract the discount"
    assert git(workspace, "status", "--short") == ""
