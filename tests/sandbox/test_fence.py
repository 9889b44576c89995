"""From a policy and the server's own files to a fence, or to the reason that there can be none."""

import sys

import pytest

from customtools_mcp.definitions.sources import Sources
from customtools_mcp.paths import is_inside
from customtools_mcp.policy.confinement import Policy
from customtools_mcp.policy.path_values import OffLimits
from customtools_mcp.sandbox.fence import Unenforceable
from customtools_mcp.sandbox.fencing import fence_for
from customtools_mcp.sandbox.nested_paths import NestedPaths
from customtools_mcp.state.folders import Folders

pytestmark = pytest.mark.posix


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path.resolve() / "workspace"


@pytest.fixture
def outside(workspace):
    return file_at(workspace.parent / "outside" / "tools.yaml")


def file_at(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


def fence(roots, *configs, workspace=""):
    policy = Policy("workspace-write", False, tuple(map(str, roots)), workspace=str(workspace))
    return fence_for(policy, OffLimits(Sources(configs), (), Folders.current()), {}, NestedPaths())


def texts(*paths):
    return tuple(map(str, paths))


def test_a_file_outside_needs_no_guard(workspace, outside):
    made = fence([workspace], outside)
    assert (made.writable, made.frozen, made.pinned) == (texts(workspace), (), ())
    assert made.hidden == texts(Folders.current().state.resolve())


def test_the_folders_above_a_frozen_file_are_pinned_outermost_first(workspace):
    made = fence([workspace], file_at(workspace / "a/b/tools.yaml"))
    assert (made.frozen, made.pinned) == (
        texts(workspace / "a/b/tools.yaml"),
        texts(workspace / "a", workspace / "a/b"),
    )


def test_a_config_folder_is_frozen_whole(workspace):
    assert fence([workspace], file_at(workspace / "tools.d/a.yaml").parent).frozen == texts(workspace / "tools.d")


def test_a_symlink_in_a_config_folder_has_its_target_frozen_too(workspace):
    (workspace / "tools.d").mkdir()
    (workspace / "tools.d/a.yaml").symlink_to(file_at(workspace / "real.yaml"))
    assert fence([workspace], workspace / "tools.d").frozen == texts(workspace / "real.yaml", workspace / "tools.d")


def test_a_writable_home_has_the_default_config_folder_and_the_state_frozen(outside):
    frozen = fence([Folders.current().state.resolve().parent], outside).frozen
    assert frozen == texts(
        Folders.current().default_definitions_file.parent.resolve(), Folders.current().state.resolve()
    )


def test_nested_and_absent_roots_are_dropped(workspace, outside):
    (workspace / "build").mkdir()
    assert fence([workspace, workspace / "build", outside.parent / "absent"], outside).writable == texts(workspace)


def test_a_root_behind_the_user_s_own_symlink_is_resolved(workspace, outside):
    (outside.parent / "link").symlink_to(workspace)
    assert fence([outside.parent / "link"], outside).writable == texts(workspace)


def test_a_symlink_that_the_program_could_repoint_is_refused(workspace, outside):
    (workspace / "link.yaml").symlink_to(outside)
    with pytest.raises(Unenforceable, match="repoint the symlink"):
        fence([workspace], workspace / "link.yaml")


def test_such_a_symlink_is_refused_even_when_its_file_is_also_named_directly(workspace, outside):
    (workspace / "link.yaml").symlink_to(outside)
    with pytest.raises(Unenforceable, match="repoint the symlink"):
        fence([workspace], outside, workspace / "link.yaml")


def test_with_everything_writable_any_symlink_to_a_definitions_file_is_refused(outside):
    outside.with_name("link.yaml").symlink_to(outside)
    with pytest.raises(Unenforceable, match="repoint the symlink"):
        fence(["/"], outside.with_name("link.yaml"))


def test_a_second_hard_link_is_refused(workspace, outside):
    (workspace / "twin").hardlink_to(outside)
    with pytest.raises(Unenforceable, match="another hard link"):
        fence([workspace], outside)


def test_an_absent_file_that_the_program_could_create_is_refused(workspace):
    with pytest.raises(Unenforceable, match="could create"):
        fence([workspace], workspace / "tools.yaml")


def test_a_workspace_that_is_itself_the_config_folder_is_refused(workspace):
    with pytest.raises(Unenforceable, match="both writable and a folder of definitions"):
        fence([workspace], workspace)


def test_read_only_needs_none_of_those_guards(workspace):
    assert fence([], workspace, workspace / "absent.yaml").frozen == ()


def test_definitions_in_the_workspace_are_frozen_where_they_can_be_and_never_refused(workspace, outside):
    (workspace / "link.yaml").symlink_to(file_at(workspace / "real.yaml"))
    (workspace / "twin").hardlink_to(workspace / "real.yaml")
    made = fence([workspace], workspace, workspace / "link.yaml", workspace / "absent.yaml", workspace=workspace)
    assert made.frozen == texts(workspace / "real.yaml")


def test_case_and_accents_do_not_hide_a_file_on_macos(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert is_inside("/Users/ann/Project/tools.yaml", ["/Users/ann/project"])
    assert is_inside("/Users/ann/cafe\u0301/tools.yaml", ["/Users/ann/caf\u00e9"])
    assert not is_inside("/Users/ann/project2/tools.yaml", ["/Users/ann/project"])
