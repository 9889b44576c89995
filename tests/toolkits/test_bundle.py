"""What holds for every toolkit."""

import re
from pathlib import Path

import pytest

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.toolkits import toolkit_files
from tests.toolkits.shop import Agent, add_toolkits, git

TOOLKITS = toolkit_files()


def tools_in(*files):
    snapshot = Snapshot.load(Sources(files))
    assert not snapshot.diagnostics
    return {name: definition.tool for name, definition in snapshot.served.items()}


@pytest.mark.parametrize("toolkit", TOOLKITS)
def test_its_examples_pass_and_change_nothing(shop, toolkit):
    add_toolkits(shop, toolkit)
    done = shop.run("test")
    examples = sum(len(tool.examples) for tool in tools_in(TOOLKITS[toolkit]).values())
    assert f"{examples} passed, 0 failed, 0 skipped" in done.stdout, done.stdout + done.stderr
    assert git(shop.workspace, "status", "--short") == ""


def test_all_of_them_fit_beside_the_starter_file_and_mean_the_same_there(project):
    project.run("init", "--config", project.config)
    starters = tools_in(project.config)
    add_toolkits(project, *TOOLKITS)
    bundled = tools_in(*TOOLKITS.values())
    assert starters
    assert not starters.keys() & bundled.keys()
    assert tools_in(project.config) == starters | bundled


def test_each_tool_has_an_example_and_says_whether_it_writes():
    for tool in tools_in(*TOOLKITS.values()).values():
        assert tool.examples, tool.name
        assert tool.read_only is not None, tool.name


def test_the_manual_lists_every_tool():
    manual = (Path(__file__).parents[2] / "docs" / "toolkits.md").read_text("utf-8")
    assert set(re.findall(r"(?m)^\| `(\w+)` \|", manual)) == tools_in(*TOOLKITS.values()).keys()


def test_an_agent_finds_tests_and_commits_a_fix(shop):
    agent = Agent(shop, "git", "search", "python")
    [failing] = re.findall(r"FAILED (\S+)", agent.read("pytest"))
    file, line, _ = agent.read("search_text", pattern="+ discount", literal=True, globs=["*.py"]).split(":", 2)
    assert "Ada" in agent.read("git_blame", file=file, start_line=line, end_line=line)

    source = shop.workspace / file
    source.write_bytes(source.read_bytes().replace(b"+ discount", b"- (discount)"))
    agent.read("ruff_format", paths=[file])
    assert "1 passed in" in agent.read("pytest", node_ids=[failing])
    assert "no issues" in agent.read("mypy", paths=["shop"])
    assert "+    return sum(prices) - (discount)" in agent.read("git_diff")
    assert agent.approved == []

    agent.read("git_add", files=[file])
    agent.read("git_commit", message="Subtract the discount\n\nIt was added.")
    adding, committing = agent.approved
    assert "cart.py" in adding
    assert "Subtract the discount" in committing
    assert agent.read("git_status") == "## main\n"
    assert git(shop.workspace, "log", "-1", "--format=%s|%b") == "Subtract the discount|It was added."
