import os
import sys

import pytest

from customtools_mcp.failures import Failure
from tests.support.project import tool


def asking(parameter, listed, piece=(), **keys):
    pieces = [{"arg": "p", **dict(piece)}]
    approval = {"when": {"p": listed}}
    return tool(executable=sys.executable, parameters={"p": parameter}, args=pieces, approval=approval, **keys)


@pytest.mark.parametrize(
    ("parameter", "listed", "piece", "ask", "run"),
    [
        ({"type": "string"}, "prod", {}, ["prod", "PROD", " prod\n", "\uff50rod"], ["staging", "preprod", None]),
        ({"type": "string"}, ["a", "b"], {}, ["a", "b"], ["ab"]),
        ({"type": "string"}, 5, {}, [5, 5.0, "05", "5e0"], [50]),
        ({"type": "string", "default": "prod"}, "prod", {}, [None], ["dev"]),
        ({"type": "string", "default": "prod", "minLength": 1}, "prod", {}, [""], ["dev"]),
        ({"type": "string"}, "prod", {"map": {"prod": "-p", "live": "-p", "dev": []}}, ["prod", "live"], ["dev"]),
        ({"type": "integer"}, "5", {}, [5, "5", 5.0, "+5.0"], [6]),
        ({"type": "number"}, 0.5, {}, [0.5, ".50", "5e-1"], [5]),
        ({"type": "boolean"}, True, {}, [True, "TRUE"], [False, None]),
        ({"type": "boolean"}, False, {}, [False, None], [True]),
        ({"type": "array"}, "prod", {"repeat": True}, [["a", "Prod"], "prod", '["prod"]'], [["a prod"], []]),
        ({"type": "array"}, "prod", {"join": ","}, [["a,prod"], "a, prod"], [["a", "b"]]),
        ({"type": "path"}, "db/live", {}, ["./db//live", "x/../db/live", "DB/Live", "db/live/a"], ["db/lively", "db"]),
        ({"type": "path"}, "live", {"suffix": ".db"}, ["live", "./live"], ["test"]),
        ({"type": "path"}, "live.db", {"suffix": ".db"}, ["live"], ["test"]),
        ({"type": "array", "items": "path"}, "live", {}, [["a", "./live"]], [["a"]]),
    ],
)
def test_it_asks_for_each_spelling_of_a_value_and_for_no_other(planned, parameter, listed, piece, ask, run):
    plan = planned(asking(parameter, listed, piece))
    assert [value for value in ask + run if plan(p=value).needs_approval] == ask


@pytest.mark.posix
def test_it_asks_for_each_path_to_the_same_file(planned, project):
    live = project.workspace / "live.db"
    live.touch()
    (project.workspace / "soft").symlink_to(live)
    (project.workspace / "here").symlink_to(project.workspace)
    os.link(live, project.workspace / "hard")
    plan = planned(asking({"type": "path"}, "live.db"))
    assert all(plan(p=value).needs_approval for value in ("soft", "hard", "here/live.db", str(live)))


def test_a_picked_folder_does_not_hide_a_path(planned, project):
    (project.workspace / "db").mkdir()
    definition = asking({"type": "path"}, "db/live", cwd={"arg": "folder"})
    definition["parameters"]["folder"] = {"type": "path"}
    plan = planned(definition)
    assert (plan(folder="db", p="live").needs_approval, plan(p="live").needs_approval) == (True, False)


def test_a_condition_on_the_picked_folder(planned, project):
    for name in ("live/eu", "test"):
        (project.workspace / name).mkdir(parents=True)
    plan = planned(asking({"type": "path"}, "live", cwd={"arg": "p"}))
    assert [plan(p=value).needs_approval for value in ("live", "live/eu", "test", None)] == [True, True, False, False]


def test_the_preview_is_resolved_only_for_a_call_that_asks(planned):
    plan = planned(asking({"type": "string"}, "a", approvalPreview=[sys.executable, "-V"]))
    assert (plan(p="a").facts()["approvalPreview"], plan(p="b").approval_preview) == ([sys.executable, "-V"], None)
    with pytest.raises(Failure, match="EXECUTABLE_NOT_FOUND"):
        planned(asking({"type": "string"}, "a", approvalPreview=["no-such-program"]))(p="a")
