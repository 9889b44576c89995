"""What holds for every toolkit."""

import json
import re
from pathlib import Path

import pytest

from customtools_mcp.catalog.search import Index
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.toolkits import toolkit_files
from tests.support.programs import need
from tests.toolkits.shop import Agent, add_toolkits, git, write

TOOLKITS = toolkit_files()
MOST_LISTED_CHARACTERS = 18_000  # 4,500 tokens.
PYTHON_LIST_IN_0_2_0 = 11_865  # Characters, as the test below counts them, at commit 2e6caa9.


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


@pytest.mark.parametrize("options", [[], ["--copy"]])
def test_all_of_them_fit_beside_the_starter_file_and_mean_the_same_there(project, options):
    project.run("init", "--config", project.config)
    starters = tools_in(project.config)
    add_toolkits(project, *TOOLKITS, options=options)
    bundled = tools_in(*TOOLKITS.values())
    assert starters
    assert not starters.keys() & bundled.keys()
    assert tools_in(project.config) == starters | bundled


def test_each_tool_has_an_example_says_whether_it_writes_and_inherits_the_sandbox():
    for tool in tools_in(*TOOLKITS.values()).values():
        assert tool.examples, tool.name
        assert tool.read_only is not None, tool.name
        assert tool.stated_sandbox == "inherit", tool.name


def test_a_file_or_folder_has_the_same_parameter_name_everywhere():
    for tool in tools_in(*TOOLKITS.values()).values():
        for name, parameter in tool.parameters.items():
            if parameter.scalar_type == "path" and name not in ("package", "to"):
                assert name == ("paths" if parameter.type == "array" else "path"), tool.name


def test_the_list_is_short_and_shows_no_regular_expression(project):
    project.save(f"use: [{', '.join(TOOLKITS)}]")
    listed = json.dumps(list(project.serve().tools().values()), separators=(",", ":"))
    assert len(listed) < MOST_LISTED_CHARACTERS
    for tool in tools_in(*TOOLKITS.values()).values():
        for parameter in tool.parameters.values():
            assert not parameter.pattern or json.dumps(parameter.pattern)[1:-1] not in listed


def test_the_list_for_a_python_project_has_not_grown(shop):
    for name in ("package.json", "Makefile"):
        (shop.workspace / name).unlink()
    write(shop.workspace, {"requirements.txt": "ruff\nmypy\n", "uv.lock": ""})
    assert shop.run("init", "--project").returncode == 0
    tools = shop.serve(env={"CUSTOMTOOLS_CONFIG": ".customtools"}).tools()
    assert {"read_file", "search_text", "git_commit", "mypy", "add_package"} <= tools.keys()
    listed = json.dumps(list(tools.values()), separators=(",", ":"))
    assert len(listed) <= PYTHON_LIST_IN_0_2_0


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("grep", "search_text"),
        ("commit my changes", "git_commit"),
        ("search the code for a string", "search_text"),
        ("run the python tests", "pytest"),
        ("edit a file", "replace_text"),
        ("cat", "read_file"),
        ("ls", "list_directory"),
        ("create a new branch", "git_switch"),
        ("checkout main", "git_switch"),
        ("list branches", "git_branch"),
        ("stage files", "git_add"),
        ("unstage", "git_unstage"),
        ("commit history", "git_log"),
        ("who changed this line", "git_blame"),
        ("lint python", "ruff_check"),
        ("format python", "ruff_format"),
        ("type check", "mypy"),
        ("find files by name", "find_files"),
        ("jq", "query_json"),
    ],
)
def test_a_deferred_search_puts_the_right_tool_first(query, best):
    assert Index(tools_in(*TOOLKITS.values()).values()).search(query)[0] == best


def test_the_manual_lists_every_tool():
    manual = (Path(__file__).parents[2] / "docs" / "toolkits.md").read_text("utf-8")
    assert set(re.findall(r"(?m)^\| `(\w+)` \|", manual)) == tools_in(*TOOLKITS.values()).keys()


def test_with_only_what_init_wrote_an_agent_finds_makes_tests_and_commits_a_fix(shop):
    for program in ("rg", "pytest", "ruff", "mypy"):
        need(program)
    write(shop.workspace, {"requirements.txt": "ruff\nmypy\n"})
    assert shop.run("init", "--project").returncode == 0
    git(shop.workspace, "add", ".")
    git(shop.workspace, "commit", "--message=Add the tools")
    agent = Agent(shop, env={"CUSTOMTOOLS_CONFIG": ".customtools"})

    [failing] = re.findall(r"FAILED (\S+)", agent.read("pytest"))
    path, line, _ = agent.read("search_text", pattern="+ discount", literal=True, globs=["*.py"]).split(":", 2)
    assert "Ada" in agent.read("git_blame", path=path, start_line=line, end_line=line)
    assert agent.read("read_file", path=path, start_line=line) == "2\t    return sum(prices) + discount\n"
    agent.read("git_switch", branch="fix/discount", create=True)
    agent.read("replace_text", path=path, old_text="+ discount", new_text="-  discount")
    agent.read("ruff_format", paths=[path])
    assert "1 passed in" in agent.read("pytest", node_ids=[failing])
    assert "All checks passed" in agent.read("ruff_check", paths=[path])
    assert "no issues" in agent.read("mypy", paths=["shop"])
    assert "+    return sum(prices) - discount" in agent.read("git_diff")
    assert agent.approved == []

    agent.read("git_add", paths=[path])
    agent.read("git_commit", message="Subtract the discount\n\nIt was added.")
    *adding, committing = agent.approved  # Staging asks only where there is no sandbox.
    assert all("cart.py" in question for question in adding)
    assert ("Subtract the discount" in committing, "shop/cart.py" in committing) == (True, True)
    assert agent.read("git_status") == "## fix/discount\n"
    assert git(shop.workspace, "log", "-1", "--format=%s|%b") == "Subtract the discount|It was added."
