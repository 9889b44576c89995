"""`use`: toolkits served in place, and the commands that write it."""

import json

import pytest

from customtools_mcp.catalog.editing import remove_tool, set_enabled, use_toolkits
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.definitions.use import toolkit_tools
from customtools_mcp.state.folders import Folders
from tests.support.definitions import load, only_diagnostic

GIT = list(toolkit_tools("git"))
MINE = "{name: git_log, description: Mine., executable: git}"


@pytest.fixture
def files(tmp_path):
    def save(*texts):
        paths = tuple(tmp_path / f"{number}.yaml" for number in range(len(texts)))
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        return Snapshot.load(Sources(paths))

    return save


def reloaded(snapshot):
    return snapshot.following(snapshot.sources.read())


@pytest.mark.parametrize("use", ["git", "[git]", "[git, git]", "{git: {}}", "\n  git:\n"])
def test_each_way_of_naming_a_toolkit_serves_it(files, use):
    snapshot = files(f"use: {use}")
    assert (list(snapshot.served), snapshot.diagnostics) == (GIT, [])


def test_overrides_merge_into_the_tool_and_the_files_settings_apply(files):
    snapshot = files(
        "env: {A: b}\nuse: {git: {only: [git_log, git_add], tools: "
        "{git_log: {timeoutMs: 5000, parameters: {limit: {default: 3}}}, git_add: {approval: null}}}}"
    )
    log, add = snapshot.served.values()
    limit = log.tool.parameters["limit"]
    assert (log.tool.timeout_ms, limit.default, limit.max, add.tool.approval) == (5000, 3, 1000, "inherit")
    assert (log.settings.env, log.file) == ({"A": "b"}, snapshot.sources.paths[0])
    assert log.origin == ("git", {"timeoutMs": 5000, "parameters": {"limit": {"default": 3}}})


@pytest.mark.parametrize(
    ("use", "code", "words"),
    [
        ("[gitt]", "UNKNOWN_TOOLKIT", "Did you mean `git`?"),
        ("[{git: {}}]", "INVALID_VALUE", "make `use` a mapping"),
        ("{git: [git_log]}", "INVALID_VALUE", "only"),
        ("{git: {onyl: [git_log]}}", "UNKNOWN_KEY", "Did you mean `only`?"),
        ("{git: {only: [git_lgo]}}", "UNKNOWN_TOOL", "Did you mean `git_log`?"),
        ("{git: {only: [[git_log]]}}", "INVALID_VALUE", "only"),
        ("{git: {tools: [git_log]}}", "INVALID_VALUE", "tools"),
        ("{git: {tools: {git_comit: {enabled: false}}}}", "UNKNOWN_TOOL", "Did you mean `git_commit`?"),
        ("{git: {tools: {git_log: off}}}", "INVALID_VALUE", "tools"),
        ("{git: {tools: {git_log: {name: log}}}}", "INVALID_VALUE", "--copy"),
    ],
)
def test_a_slip_is_named_and_never_serves_more_than_was_meant(use, code, words):
    diagnostic = only_diagnostic(f"use: {use}")
    assert (diagnostic.code, words in diagnostic.hint) == (code, True)
    assert load(f"use: {use}").declarations == []


def test_a_bad_override_is_reported_where_it_stands_and_spares_its_neighbours(files):
    snapshot = files("use:\n  git:\n    tools:\n      git_log:\n        timeoutMs: 1\n")
    [error] = snapshot.diagnostics
    assert (error.line, error.path) == (5, ("use", "git", "tools", "git_log", "timeoutMs"))
    assert set(GIT) - snapshot.served.keys() == {"git_log"}


@pytest.mark.parametrize("texts", [[f"use: [git]\ntools: [{MINE}]"], ["use: [git]", MINE], [MINE, "use: [git]"]])
def test_a_declared_tool_wins(files, texts):
    snapshot = files(*texts)
    assert (snapshot.served["git_log"].tool.description, snapshot.diagnostics) == ("Mine.", [])


def test_a_toolkit_that_two_files_use_is_served_once_and_no_override_is_lost_in_silence(files):
    asking = "use: {git: {tools: {git_log: {approval: always}}}}"
    snapshot = files("use: [git]", asking)
    assert (list(snapshot.served), snapshot.diagnostics) == (GIT, [])
    assert snapshot.served["git_log"].tool.approval == "always"
    [warning] = files("use: {git: {tools: {git_log: {title: Log}}}}", asking).diagnostics
    assert (warning.code, warning.severity) == ("OVERRIDE_UNUSED", "warning")


def test_a_syntax_error_does_not_hand_a_guarded_tool_to_another_files_toolkit(files):
    snapshot = files("use: [git]", "use: {git: {tools: {git_log: {approval: always}}}}")
    snapshot.sources.paths[1].write_text("use: {git: {tools: {git_log: {approval: always}")
    assert reloaded(snapshot).served["git_log"].tool.approval == "always"


@pytest.mark.parametrize("text", ["use: [git, make]\n", "use:\n  git: {}  # mine\n  make: {}\n", "use: git\n"])
def test_disable_enable_and_remove_write_overrides(files, text):
    snapshot, folders = files(text), Folders.current()
    before = list(snapshot.served)
    file = set_enabled(snapshot, "git_commit", folders, enabled=False)
    assert reloaded(snapshot).entries["git_commit"].state == "disabled"
    set_enabled(reloaded(snapshot), "git_commit", folders, enabled=True)
    assert (list(reloaded(snapshot).served), "tools" in file.read_text()) == (before, False)
    for name in GIT:
        remove_tool(reloaded(snapshot), name, folders)
        before.remove(name)
        assert (list(reloaded(snapshot).entries), reloaded(snapshot).diagnostics) == (before, [])
    assert "git" not in file.read_text()


@pytest.mark.parametrize("text", ["", MINE, f"- {MINE}\n", f"tools: [{MINE}]\n", "use: [search]\n", "use: search\n"])
def test_a_toolkit_can_be_added_to_a_document_of_any_form(files, text):
    snapshot = files(text)
    use_toolkits(snapshot, ["make", "node"], Folders.current())
    after = reloaded(snapshot)
    assert after.served.keys() == {*snapshot.served, *toolkit_tools("make"), *toolkit_tools("node")}
    assert after.diagnostics == []


def test_add_takes_several_toolkits_and_writes_only_their_names(project):
    assert project.run("add", "--toolkit", "git", "--toolkit", "python").returncode == 0
    assert load(project.config.read_bytes()).root == {"use": {"git": {}, "python": {}}}
    assert "Already there: git" in project.run("add", "--toolkit", "git").stderr


def test_a_file_of_copies_is_told_how_to_move_over(project):
    project.run("add", "--toolkit", "make", "--toolkit", "node", "--copy")
    copied = project.json("export")
    assert "use" not in load(project.config.read_bytes()).root
    advice = project.run("add", "--toolkit", "make", "--toolkit", "node").stderr.splitlines()[-1]
    assert project.run(*advice.partition(" --config")[0].split()[1:]).returncode == 0
    assert all(each.toolkit for each in load(project.config.read_bytes()).declarations)
    assert json.dumps(project.json("export")) == json.dumps(copied)
