import json
from pathlib import Path

import pytest

from customtools_mcp.catalog.changes import drops_a_guard, is_breaking
from customtools_mcp.catalog.search import Index
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.sources import Sources
from tests.support.definitions import only_tool
from tests.support.project import tool

FILE, OTHER = Path("tools.yaml"), Path("other.yaml")
PATH = {"type": "path", "roots": ["a", "b"]}
GOOD = tool(
    executable="ls", sandbox="workspace-write", writableRoots=["a"], parameters={"p": PATH}, args=[{"arg": "p"}]
)


def after(*saves):
    snapshot = Snapshot(Sources((FILE,)))
    for save in saves:
        snapshot = snapshot.following({FILE: save if isinstance(save, bytes) else json.dumps(save).encode()})
    return snapshot


@pytest.mark.parametrize(
    ("edit", "state"),
    [
        ({}, "last-good"),
        ({"approval": "inherit", "enabled": True}, "last-good"),
        ({"sandbox": "danger-full-access"}, "suspended"),
        ({"name": "Probe"}, "last-good"),
        ({"enabled": False}, "suspended"),
        ({"approval": "always"}, "suspended"),
        ({"approval": "allways"}, "suspended"),
        ({"aproval": "always"}, "suspended"),
        ({"sandbox": "read-only"}, "suspended"),
        ({"network": "off"}, "suspended"),
        ({"writableRoots": []}, "suspended"),
        ({"parameters": {"p": PATH | {"roots": ["a"]}}}, "suspended"),
    ],
)
def test_an_invalid_edit_keeps_the_last_good_version_unless_it_changes_a_guard(edit, state):
    assert after(GOOD, GOOD | {"timeoutMs": 1} | edit).entries["probe"].state == state


def test_an_unparsable_file_keeps_its_tools_its_settings_and_a_suspension():
    document = {"tools": [GOOD, tool("other", executable="ls")], "approvalVia": "terminal", "instructions": "Be kind."}
    tightened = document | {"tools": [GOOD | {"approval": "?"}, document["tools"][1]]}
    snapshot = after(document, tightened, b"tools: [")
    assert {name: entry.state for name, entry in snapshot.entries.items()} == {
        "probe": "suspended",
        "other": "last-good",
    }
    assert snapshot.settings.approval_via == "terminal"
    assert after(document, b"tools: [", document).entries["probe"].state == "enabled"


def states(snapshot):
    return {name: entry.state for name, entry in snapshot.entries.items()}


def test_a_misspelt_tools_key_suspends_and_removes_nothing():
    assert states(after({"tools": [GOOD]}, {"tool": [GOOD]})) == {"probe": "suspended"}


TOOLS = (
    b"use: {make: {only: [make]}}\nshells: {bash: {}}\ntools: [{name: probe, description: Lists., executable: ls}]\n"
)
MISTAKES = [
    b"sandbx: {}",
    b"anything: else",
    b"sandbox: read-only",
    b"sandbox: {mode: readonly}",
    b"sandbox: {mode: inherit}",
    b"sandbox: {netwrk: false}",
    b"sandbox: {mode: read-only, writableRoots: [a]}",
    b"sandbox: {mode: danger-full-access, hide: [a]}",
    b"sandbox: {mode: read-only",
    b"sandbox:\n  mode: read-only\n  mode: workspace-write",
]


@pytest.mark.parametrize("mistake", MISTAKES)
@pytest.mark.parametrize("before", [b"", b"sandbox: {}"])
def test_a_mistake_in_sandbox_or_an_unknown_key_stops_the_file_until_it_is_mended(before, mistake):
    good, faulty = TOOLS + before, TOOLS + mistake
    assert not after(faulty).served
    assert states(after(good, faulty)) == dict.fromkeys(["make", "bash", "probe"], "suspended")
    assert not after(good, faulty, faulty + b"\nuse: [").served
    assert len(after(good, faulty, good).served) == 3


@pytest.mark.parametrize("mistake", [b"maxConcurrent: many", b"instructions: [", b"x-mine: 1"])
def test_another_setting_s_mistake_stops_nothing(mistake):
    good = b"sandbox:\n  hide: [a]\n" + TOOLS
    snapshot = after(good, good + mistake)
    assert (len(snapshot.served), snapshot.sandbox.hide) == (3, ("a",))


def test_a_second_file_that_states_sandbox_is_stopped():
    contents = {
        file: json.dumps({"tools": [tool(file.stem, executable="ls")], "sandbox": {"mode": mode}}).encode()
        for file, mode in ((FILE, "danger-full-access"), (OTHER, "read-only"))
    }
    snapshot = Snapshot(Sources((FILE, OTHER))).following(contents)
    assert states(snapshot) == {"tools": "enabled", "other": "suspended"}
    assert [each.code for each in snapshot.entries["other"].errors] == ["DUPLICATE_SETTING"]
    assert states(snapshot.following(contents | {FILE: b"{"}))["other"] == "suspended"


def test_an_invalid_edit_of_a_stated_mode_suspends():
    inheriting = tool(executable="ls", sandbox="inherit")
    edited = inheriting | {"sandbox": "workspace-write", "timeoutMs": "soon"}
    assert states(after(inheriting, edited)) == {"probe": "suspended"}


def test_the_first_of_two_tools_or_settings_serves():
    contents = {
        file: json.dumps({"tools": [tool(executable=file.stem)], "maxConcurrent": limit}).encode()
        for file, limit in ((FILE, 1), (OTHER, 2))
    }
    snapshot = Snapshot(Sources((FILE, OTHER))).following(contents)
    assert (snapshot.served["probe"].tool.executable, snapshot.settings.max_concurrent) == ("tools", 1)
    assert [(each.code, each.file) for each in snapshot.diagnostics] == [
        ("DUPLICATE_TOOL", "other.yaml"),
        ("DUPLICATE_SETTING", "other.yaml"),
    ]


@pytest.mark.parametrize(
    ("edit", "breaks"),
    [
        ({"description": "New."}, False),
        ({"executable": "dir", "timeoutMs": 5000, "env": {"A": "b"}}, False),
        ({"parameters": {"p": PATH | {"description": "New", "default": "."}}}, False),
        ({"output": {"parse": "text"}}, False),
        ({"parameters": {"p": PATH, "q": {"type": "string"}}, "args": [{"arg": "p"}, {"arg": "q"}]}, False),
        ({"parameters": {"p": PATH | {"roots": ["a", "b", "c"]}}}, False),
        ({"parameters": {"p": PATH, "q": PATH | {"required": True}}, "args": [{"arg": "p"}, {"arg": "q"}]}, True),
        ({"hide": ["secrets"]}, True),
        ({"enabled": False}, True),
        ({"approval": "always"}, True),
        ({"network": False}, True),
        ({"cwd": "elsewhere"}, True),
        ({"output": {"parse": "json"}}, True),
        ({"parameters": {"p": PATH | {"maxLength": 5}}}, True),
        ({"parameters": {"q": PATH}, "args": [{"arg": "q"}]}, True),
    ],
)
def test_which_edits_are_breaking(edit, breaks):
    assert is_breaking(after(GOOD).served["probe"], after(GOOD | edit).served.get("probe")) == breaks


@pytest.mark.parametrize(
    ("tight", "loose"),
    [
        ({"type": "integer", "min": 1, "max": 5}, {"type": "integer", "min": 0, "max": 5}),
        ({"type": "integer", "max": 0}, {"type": "integer"}),
        ({"type": "string", "enum": ["a"]}, {"type": "string", "enum": ["a", "b"]}),
        ({"type": "string", "pattern": "a+", "required": True}, {"type": "string"}),
        ({"type": "array", "items": "path", "maxItems": 2}, {"type": "array", "items": "path", "maxItems": 3}),
        ({"type": "path", "mustExist": True, "kind": "file"}, {"type": "path"}),
    ],
)
def test_a_looser_limit_is_compatible_and_a_tighter_one_is_not(tight, loose):
    tight, loose = (
        after(tool(executable="ls", parameters={"p": each}, args=[{"arg": "p"}])).served["probe"]
        for each in (tight, loose)
    )
    assert (is_breaking(tight, loose), is_breaking(loose, tight)) == (False, True)


@pytest.mark.parametrize(
    ("key", "tight", "loose"),
    [("approval", "always", "inherit"), ("sandbox", "read-only", "danger-full-access"), ("enabled", False, True)],
)
def test_a_guard_that_is_gone_is_suspect_but_one_that_is_loosened_in_so_many_words_is_not(key, tight, loose):
    old, gone, explicit = (
        after(tool(executable="ls", **keys)).entries["probe"].definition for keys in ({key: tight}, {}, {key: loose})
    )
    assert [drops_a_guard(old, gone), drops_a_guard(old, explicit), drops_a_guard(gone, old)] == [True, False, False]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("running tests", "run_tests"),
        ("git_log", "git_log"),
        ("commit", "git_commit"),
        ("deplo", "ship"),
        ("日志", "git_log"),
    ],
)
def test_search_ranks_the_likeliest_tool_first(query, best):
    descriptions = {
        "git_log": "Show recent commits, with their authors and dates. 显示日志",
        "git_commit": "Record the staged changes.",
        "run_tests": "Start the suite.",
        "ship": "Deploy to production, once the tests have passed.",
    }
    index = Index(only_tool(tool(name, executable="ls", description=text)) for name, text in descriptions.items())
    assert index.search(query)[0] == best
    assert index.search("zebra") == []
