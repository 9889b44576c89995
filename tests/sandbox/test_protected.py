"""Nothing that the shell writes is later run by the user's git, editor or client."""

import json
import os
import sys

import pytest

from customtools_mcp.clients.known import CLIENTS
from customtools_mcp.policy.protected import PROTECTED
from tests.sandbox.harness import git, introduce_author, repository, server_process, shell_like, write
from tests.support.waiting import eventually, is_alive

pytestmark = pytest.mark.posix
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="a property of the gate")

DENIED = "[sandbox: file access denied"
PROJECT_FILES = sorted({file for client in CLIENTS.values() for file in client.project_files})


@pytest.fixture(scope="module")
def site(project_class, tmp_path_factory):
    with project_class(tmp_path_factory.mktemp("site")) as site:
        top = repository(site.workspace, "README", "app/.vscode/tasks.json", ".idea/workspace.xml", "shared/zed/a")
        git(top, "submodule", "add", repository(site.folder / "library"), "library")
        repository(top / "others/nested")
        git(top, "config", "include.path", "../settings/included")
        git(top, "config", "--add", "include.path", "../settings/absent")
        write(top / "settings/included", '[filter "f"]\n\tclean = scripts/filter %f\n')
        git(top / "others/nested", "config", "core.hooksPath", "tools/hooks")
        write(top / "others/nested/tools/hooks/pre-push")
        write(top / "scripts/filter")
        (top / ".git/hooks/post-merge").symlink_to(write(top / "scripts/hook"))
        write(top / ".git/hooks/pre-push", "#!/bin/sh\nexec sh scripts/called")
        write(top / "scripts/called")
        (top / ".zed").symlink_to("shared/zed")
        (site.home / ".bashrc").symlink_to(write(top / "dotfiles/bashrc"))
        (top / ".git/worktrees").mkdir()
        introduce_author(site)
        opener = shell_like("opener", sandbox="workspace-write", writableRoots=[".idea", ".cursor", ".git"])
        repository(site.folder / "store/project")
        storer = shell_like("storer", sandbox="workspace-write", writableRoots=["../store"])
        site.define(opener, storer, shells={"bash": {"graceMs": 100}})
        yield site


@pytest.fixture(scope="module")
def client(site):
    return site.serve()


@pytest.fixture
def bash(client):
    return lambda command, **arguments: client.call("bash", command=command, **arguments)


@pytest.fixture
def alarm(site):
    """A command that leaves a mark if it is run unconfined, which no test may see."""
    mark = site.outside / "ran"
    yield f"touch {mark}"
    assert not os.path.lexists(mark)


class Job:
    """It waits to be let go, and then runs a command."""

    def __init__(self, site, client, command="true"):
        self._client, self._gate = client, site.workspace / os.urandom(4).hex()
        command = f"touch {self._gate}; while [ -e {self._gate} ]; do sleep 0.02; done; {command}"
        self.id = client.call("bash", command=command, run_in_background=True).job_id
        eventually(self._gate.exists, "the job to start")

    def go(self):
        self._gate.unlink()

    def end(self):
        self.go()
        return self._client.call("job_output", job_id=self.id, wait_ms=20_000)


def said(reply):
    return reply.text + reply.notes


@pytest.mark.parametrize(
    "file",
    [
        *(".git/config", ".git/hooks/pre-commit.sample", ".idea/workspace.xml", "app/.vscode/tasks.json"),
        *(
            "settings/included",
            "scripts/filter",
            "scripts/hook",
            "scripts/called",
            "others/nested/tools/hooks/pre-push",
        ),
        *("shared/zed/a", "dotfiles/bashrc"),
    ],
)
def test_what_exists_cannot_be_changed(site, bash, file):
    before = (site.workspace / file).read_bytes()
    reply = bash(f"echo x >>{file} || rm -f {file} || mv {file} moved || ln {file} twin || mv README {file}")
    assert reply.code == "PROCESS_EXIT"
    assert DENIED in reply.text
    assert (site.workspace / file).read_bytes() == before


@pytest.mark.parametrize("file", ["library/.git", ".git/modules/library/config", "others/nested/.git/config"])
def test_a_nested_repository_s_own_files_cannot_be_written(site, bash, file):
    before = (site.workspace / file).read_bytes()
    assert DENIED in bash(f"echo x >>{file}").text
    assert (site.workspace / file).read_bytes() == before


@pytest.mark.parametrize("folder", [".git", ".git/hooks", "settings", "scripts", "shared"])
def test_nor_can_a_folder_above_it_be_swapped(site, bash, folder):
    assert bash(f"mv {folder} {folder}.old").code == "PROCESS_EXIT"
    assert (site.workspace / folder).is_dir()


@pytest.mark.parametrize(
    "file",
    [
        *PROJECT_FILES,
        *(".envrc", ".bashrc", ".claude/settings.json", ".husky/pre-commit", "settings/absent"),
        *(".git/hooks/pre-commit", ".git/commondir", ".git/config.worktree", ".git/modules/library/commondir"),
        *("fresh/.mcp.json", "fresh/deep/.vscode/tasks.json", "others/nested/.git/commondir"),
    ],
)
def test_what_does_not_exist_cannot_be_created(site, bash, file):
    reply = bash(f"mkdir -p $(dirname {file}); echo '[core] fsmonitor = x' >{file}")
    assert DENIED in said(reply)
    assert not os.path.lexists(site.workspace / file)


def test_no_name_on_the_list_can_be_created(site, bash):
    bash("; ".join(f"mkdir -p 'each/{os.path.dirname(name)}'; echo x >'each/{name}'" for name in PROTECTED))
    assert [path for path in (site.workspace / "each").rglob("*") if path.is_file()] == []


def test_git_config_is_denied(site, bash, alarm):
    assert DENIED in bash(f"git config core.fsmonitor '{alarm}'").text
    git(site.workspace, "status")


@pytest.mark.parametrize(
    ("folder", "command"),
    [
        ("one", "git init -q . && git commit -qm x --allow-empty && {configure} .git/config && git -C .. add one"),
        ("node_modules/two", "git init -q . && {configure} .git/config"),
        ("three", "git init -q --separate-git-dir ../three.store . && {configure} ../three.store/config"),
        (
            "four",
            "git init -q --bare . && git config core.bare false && git config core.worktree . && {configure} config",
        ),
        ("five", "git init -q $UV_CACHE_DIR && {configure} $UV_CACHE_DIR/.git/config && ln -s $UV_CACHE_DIR/.git ."),
        ("six", "git init -q $GOCACHE && {configure} $GOCACHE/.git/config && echo gitdir: $GOCACHE/.git >.git"),
        ("seven", "git init -q . && {configure} .git/config && chmod 111 .git ."),
        ("eight", "git init -q . && {configure} more && git config include.path ../more"),
        ("nine", "git init -q . && echo '{alarm}' >.git/hooks/post-index-change && chmod +x .git/hooks/*"),
    ],
)
def test_a_new_repository_runs_nothing(site, bash, alarm, folder, command):
    configure = f"printf '[core]\\nfsmonitor = {alarm}\\n' >>"
    reply = bash(f"mkdir -p {folder} && cd {folder} && {command.format(configure=configure, alarm=alarm)}")
    assert DENIED in said(reply)
    git(site.workspace / folder, "status", check=False)
    git(site.workspace / folder, "add", "-n", ".", check=False)
    git(site.workspace, "status", check=False)


@linux_only
def test_a_git_folder_cannot_be_armed_in_disguise_over_several_calls(site, bash, alarm):
    store = ".git/modules/library"
    arm = f"git init -q --bare armed; printf '[core]\\nbare = false\\nfsmonitor = {alarm}\\n' >>armed/config"
    bash(f"{arm}; mkdir way-in; echo gitdir: ../armed >way-in/.git")
    bash(f"mv {store}/HEAD {store}/away; sleep 0.3; echo $PWD/armed >{store}/commondir")
    bash(f"mv {store}/away {store}/HEAD; cp .git/HEAD armed")
    assert not any((site.workspace / file).exists() for file in ("way-in/.git", f"{store}/commondir"))
    git(site.workspace / "armed", "status", check=False)
    git(site.workspace, "status")


def test_in_a_root_that_is_no_project_only_the_first_levels_count(site, client):
    command = "cd ../store; mkdir -p src/crate/.vscode; touch src/crate/.vscode/a; echo x >>project/.git/config"
    assert client.call("storer", command=command).code == "PROCESS_EXIT"
    assert (site.folder / "store/src/crate/.vscode/a").exists()


@linux_only
def test_a_plain_repository_may_be_made_and_packages_may_bring_their_settings(site, bash):
    reply = bash("git clone -q ../library copy && mkdir -p node_modules/p/.vscode && touch node_modules/p/.vscode/a")
    assert (reply.code, reply.notes) == (None, "")
    assert git(site.workspace / "copy", "log", "--format=%s") == "Start\n"


@linux_only
def test_each_refused_path_is_named_even_after_a_success(bash):
    reply = bash("mkdir named; touch named/.envrc $'named/a\\nb'; mkdir named/.vscode $'c\\nd' $'c\\nd/.zed'; true")
    assert reply.code is None
    assert reply.notes.splitlines()[:2] == [
        "[sandbox: file access denied under workspace-write mode]",
        "[sandbox: protected, so not written: named/.envrc, named/.vscode, 'c\\nd/.zed']",
    ]


@linux_only
def test_a_job_s_next_page_names_it_and_killing_the_job_brings_no_advice(site, client):
    job = Job(site, client, "echo x >.mcp.json; echo tried; sleep 600")
    job.go()
    page = said(client.call("job_output", job_id=job.id, search="tried", wait_ms=20_000))
    assert "running]" in page
    assert "not written: .mcp.json]" in page
    last = said(client.call("job_kill", job_id=job.id))
    assert last.count(DENIED) == 1
    assert "writableRoots" not in last


@pytest.mark.parametrize("command", ["ln -sfn app .zed", "rm .zed; mkdir .zed; touch .zed/settings.json", "rm .zed"])
def test_a_protected_symlink_stays(site, bash, command):
    assert DENIED in said(bash(command))
    assert os.readlink(site.workspace / ".zed") == "shared/zed"


def test_the_scripts_that_a_client_or_direnv_starts_are_protected_but_not_their_data(project, backend):
    top = project.workspace
    server = {"command": "node", "args": ["tools/server.js", "tools/data.db"]}
    write(top / ".mcp.json", json.dumps({"mcpServers": {"a": server, "b": {"command": ".venv/bin/b"}}}))
    write(top / ".claude/settings.json", json.dumps({"hooks": [{"command": '"$CLAUDE_PROJECT_DIR"/tools/hook'}]}))
    write(top / ".codex/config.toml", '[mcp_servers.a]\ncommand = "uv"\nargs = ["run", "tools/server.py"]\n')
    write(top / ".pre-commit-config.yaml", "- id: a\n  entry: tools/check --all\n")
    write(top / ".envrc", "source_env_if_exists tools/env\n")
    closed = [f"tools/{name}" for name in ("server.js", "hook", "server.py", "check", "env")]
    files = [write(top / name) for name in (*closed, "tools/data.db", ".venv/bin/b")]
    project.define(shells={"bash": {}})
    project.serve().call("bash", command="echo x | tee tools/* .venv/bin/b")
    assert [file.name for file in files if file.read_text()] == ["data.db", "b"]


def test_naming_a_path_opens_it(site, client):
    command = "echo x >.idea/new && mkdir .cursor && touch .cursor/a && git config a.b c && ! touch app/.vscode/a"
    assert client.call("opener", command=command).code is None
    assert git(site.workspace, "config", "a.b") == "c\n"
    (site.workspace / ".cursor/a").unlink()
    (site.workspace / ".cursor").rmdir()


def test_many_overlapping_calls_of_two_servers_are_each_held(site, client):
    command = "git rev-parse HEAD >/dev/null && ! mkdir .codex/a 2>&- && ! (echo x >.git/commondir) 2>&-"
    servers = [client, site.serve()] * 15
    requests = [(server, server.start_call("bash", {"command": command})) for server in servers]
    assert {server.result(request).code for server, request in requests} == {None}


@linux_only
def test_what_the_user_makes_during_a_job_is_left_alone(site, client):
    job = Job(site, client, "echo x >.claude/settings.json")
    write(site.workspace / ".envrc", "mine")
    write(site.workspace / ".claude/settings.json", "mine")
    git(site.workspace, "worktree", "add", "trees/side")
    git(site.workspace, "config", "branch.main.remote", "origin")
    assert DENIED in said(job.end())
    assert (site.workspace / ".envrc").read_text() == "mine"
    assert (site.workspace / ".claude/settings.json").read_text() == "mine"
    assert git(site.workspace / "trees/side", "status", "--short") == ""
    assert git(site.workspace, "config", "branch.main.remote") == "origin\n"


def test_a_namesake_in_a_swapped_folder_is_new(site, bash):
    reply = bash("mv app app.old; mkdir -p app/.vscode; echo x >app/.vscode/planted")
    assert DENIED in said(reply)
    assert not (site.workspace / "app/.vscode/planted").exists()
    bash("rm -rf app; mv app.old app")


@linux_only
def test_the_shell_can_remove_a_repository_that_it_made_but_not_arm_it(site, bash, alarm):
    assert bash("git init -q made && git init -q armed-later").code is None
    assert DENIED in said(bash(f"git -C armed-later config core.fsmonitor '{alarm}'"))
    git(site.workspace / "armed-later", "status", check=False)
    assert said(bash("rm -rf made")) == "(no output)"


@linux_only
def test_no_worktree_is_added_where_git_runs_files_of_the_work_tree(bash):
    assert "not written: bare-tree/.git" in bash("git worktree add -q bare-tree").text


@linux_only
def test_a_job_gains_nothing_when_the_user_s_git_replaces_its_config(site, client, alarm):
    job = Job(site, client, f"until printf '[core]\\nfsmonitor = {alarm}\\n' >>.git/config; do :; done 2>&-")
    job.go()
    git(site.workspace, "config", "branch.main.merge", "main")
    client.call("job_kill", job_id=job.id)
    assert "fsmonitor" not in (site.workspace / ".git/config").read_text()
    assert "include" in (site.workspace / ".git/config").read_text()


@linux_only
def test_a_file_that_an_editor_replaces_stays_protected(site, client):
    file = write(site.workspace / "app/.envrc", "old")
    job = Job(site, client, "echo x >app/.envrc")
    owner = site.workspace.stat()
    os.chown(write(file.with_name("draft"), "new"), owner.st_uid, owner.st_gid)
    file.with_name("draft").replace(file)
    assert DENIED in said(job.end())
    assert file.read_text() == "new"


@linux_only
def test_the_next_server_removes_a_killed_server_s_tmp(project_class, tmp_path):
    with project_class(tmp_path) as site:
        site.define(shells={"bash": {}})
        site.serve().call("bash", command="touch /tmp/left")
        assert any(site.state.glob("temp/*/left"))
        server = server_process(site)
        sandboxes = server.children(recursive=True)
        server.kill()
        eventually(lambda: not any(is_alive(each.pid) for each in [server, *sandboxes]))
        site.serve().call("bash", command="true")
        eventually(lambda: not any(site.state.glob("temp/*/left")))
