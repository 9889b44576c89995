"""An ordinary task needs no escalation."""

import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.sandbox.harness import git, introduce_author, repository, write
from tests.support.programs import need
from tests.support.project import tool

pytestmark = pytest.mark.posix
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a private /tmp and loopback")

GIT_WORK = """
set -e
git switch -q -c topic; echo one >one; git add -A; git commit -qm One
git switch -q -c base HEAD~; echo two >two; git add -A; git commit -qm Two
git switch -q topic; git rebase -q base
echo three >three; git stash -qu; git stash pop -q >/dev/null; git clean -qfd; git gc -q
git status --short --branch
"""
PACKAGE = {"name": "shop", "version": "1.0.0", "scripts": {"test": "node -e \"console.log('node passed')\""}}
PYPROJECT = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\n'


@pytest.fixture(scope="module")
def site(project_class, tmp_path_factory):
    with project_class(tmp_path_factory.mktemp("site")) as site:
        main = repository(site.folder / "main")
        write(main / "package.json", json.dumps(PACKAGE))
        write(main / "pyproject.toml", PYPROJECT)
        write(main / ".gitignore", ".venv\nuv.lock\n")
        git(main, "add", "-A")
        git(main, "commit", "-m", "Describe")
        git(main, "worktree", "add", "-b", "work", site.workspace)
        introduce_author(site)
        write(site.home / ".cache/browsers/installed", "a browser")
        (site.folder / "bin").mkdir()
        os.link(os.path.realpath(need("uv")), site.folder / "bin/uv")  # Where an ordinary user can reach it.
        script = write(site.config.with_name("greet.sh"), "echo greetings")
        greeter = tool("greet", mode="script", interpreter="sh", script=script.name, sandbox="read-only")
        site.define(greeter, shells={"bash": {"graceMs": 100}}, use=["git", "search"], path=["../bin"])
        yield site


@pytest.fixture(scope="module")
def client(site):
    return site.serve(env={"http_proxy": "http://127.0.0.1:9", "UV_CACHE_DIR": None, "npm_config_cache": None})


@pytest.fixture
def bash(client):
    def bash(command, **arguments):
        reply = client.call("bash", command=command, **arguments)
        assert reply.code is None, reply.text
        assert "[sandbox" not in reply.notes
        return reply.text

    return bash


def test_git_works_in_a_linked_worktree(site, client, bash):
    assert bash(GIT_WORK) == "## topic\n"
    assert git(site.workspace, "log", "--format=%s", "-2", "--name-only").split() == ["One", "one", "Two", "two"]
    assert client.call("git_status").text.startswith("## topic")


@pytest.mark.parametrize("file", [".git", "../main/.git/config", "../main/.git/worktrees/workspace/commondir"])
def test_but_not_on_the_worktree_s_pointers_or_the_main_tree(site, client, file):
    assert client.call("bash", command=f"echo x >>{file} || touch ../main/new").code == "PROCESS_EXIT"


@linux_only
def test_switching_to_a_remote_s_branch_works(site, bash):
    git(site.workspace, "remote", "add", "origin", site.folder / "nowhere")
    git(site.workspace, "update-ref", "refs/remotes/origin/feature", "HEAD")
    assert bash("git switch -q feature && git branch --show-current") == "feature\n"


def test_git_works_in_a_repository_s_subfolder(project_class, tmp_path):
    with project_class(tmp_path) as site:
        top = repository(site.folder / "top", "README", "part/file")
        introduce_author(site)
        site.define(shells={"bash": {}})
        client = site.serve("--workspace", top / "part")
        reply = client.call("bash", command=GIT_WORK)
        assert (reply.code, reply.notes) == (None, "")
        assert git(top, "log", "--format=%s").split() == ["One", "Two", "Start"]
        assert client.call("bash", command="touch ../new || touch ../.git/hooks/new").code == "PROCESS_EXIT"


def test_uv_and_npm_work_with_caches_of_their_own(site, bash):
    need("npm")
    python = os.path.realpath(sys.executable)
    assert bash(f"uv run -q --offline --python {python} python -c 'print(6 * 7)'") == "42\n"
    assert "node passed" in bash("npm install --offline --no-package-lock && npm test")
    assert os.listdir(site.home / ".cache") == ["browsers"]
    assert not (site.home / ".npm").exists()


def test_a_cache_outlasts_its_server_and_shows_what_the_user_has_downloaded(site, bash):
    assert bash("echo kept >$XDG_CACHE_HOME/mine; cat $XDG_CACHE_HOME/browsers/installed") == "a browser"
    assert site.serve().call("bash", command="cat $XDG_CACHE_HOME/mine").text == "kept\n"


@linux_only
def test_tmp_lasts_between_calls_and_is_one_server_s_alone(site, bash):
    name = f"/tmp/{os.urandom(8).hex()}"
    bash(f"echo x >{name}")
    assert bash(f"cat {name}; echo $TMPDIR") == "x\n/tmp\n"
    assert not Path(name).exists()
    assert site.serve().call("bash", command=f"cat {name}").code == "PROCESS_EXIT"


def test_a_script_beside_its_definition_runs_even_under_tmp(client):
    assert client.call("greet").text == "greetings\n"


@linux_only
def test_a_call_reaches_the_dev_server_that_a_job_started(client, bash):
    serve = f"{sys.executable} -m http.server --bind 127.0.0.1 8765"
    job_id = client.call("bash", command=serve, run_in_background=True).job_id
    fetch = f"{need('curl')} -s --retry 30 --retry-delay 1 --retry-connrefused http://127.0.0.1:8765/README"
    assert bash(fetch) == "README\n"
    client.call("job_kill", job_id=job_id)


@pytest.mark.parametrize(
    ("program", "command"),
    [
        ("sqlite3", "sqlite3 -readonly ../outside/wal.db 'select * from t'"),
        ("ssh", "ssh -F ../outside/ssh_config -G host"),
        ("git", "git -c gpg.format=ssh -c user.signingKey=~/.ssh/id commit -S --allow-empty -m Signed"),
    ],
)
def test_what_the_sandbox_breaks_indirectly_works_or_says_so(site, client, program, command):
    need(program)
    with closing(sqlite3.connect(site.outside / "wal.db")) as database:
        database.executescript("pragma journal_mode = wal; create table if not exists t (a)")
    write(site.outside / "ssh_config", f"Include {write(site.outside / 'included', 'Port 2')}")
    write(site.home / ".ssh/id")
    reply = client.call("bash", command=command)
    assert reply.code is None or "under workspace-write mode" in reply.text


@linux_only
def test_ctrl_c_reaches_an_interactive_command_and_leaves_its_sandbox_standing(client):
    job_id = client.call("bash", command=f"{sys.executable} -ISq", interactive=True).job_id

    def answer(text, awaited):
        client.call("job_input", job_id=job_id, text=text)
        return client.call("job_output", job_id=job_id, search=awaited, wait_ms=20_000).text

    assert "looping" in answer('exec(\'print("loop" + "ing")\\nwhile True: pass\')', "looping")
    assert "KeyboardInterrupt" in answer("\x03", "KeyboardInterrupt")
    assert "Read-only file system" in answer("open('../outside/new', 'w')", "Read-only")
    client.call("job_kill", job_id=job_id)


def test_the_description_gives_the_rules(client):
    description = client.tools()["bash"]["description"]
    assert all(words in description for words in ("no network", "the workspace", "hooks", "Credentials are hidden"))


def test_an_archive_made_in_the_sandbox_holds_only_the_project(site, bash):
    listing = bash("tar czf /tmp/all.tgz . && tar tzf /tmp/all.tgz").split()
    assert {name.split("/")[1] for name in listing} - {""} == set(os.listdir(site.workspace))
