"""A confined `git_commit` is signed outside, with real GnuPG and OpenSSH and scratch keys."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.programs import need, need_bubblewrap
from tests.support.waiting import eventually
from tests.toolkits.shop import Agent, git, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these run under bubblewrap")


def configure(shop, settings):
    for name, value in settings.items():
        git(shop.workspace, "config", "--global", name, str(value))


def hook(shop, event, script):
    write(shop.workspace, {f".git/hooks/{event}": f"#!/bin/sh\n{script}\n"})
    (shop.workspace / ".git/hooks" / event).chmod(0o755)


def state(shop):
    """Each commit's subject and whether its signature is good, and what is staged."""
    log = git(shop.workspace, "log", "--first-parent", "--format=%s %G?").split("\n")
    return log[:-1], git(shop.workspace, "diff", "--cached", "--name-only")


@pytest.fixture
def staged(shop):
    need_bubblewrap()
    shop.save("use: [git]\nshells: {bash: {}}")
    configure(shop, {"commit.gpgSign": "true"})
    write(shop.workspace, {"a.txt": "a\n"})
    git(shop.workspace, "add", "a.txt")
    return shop


@pytest.fixture
def key(staged):
    key = Path.home() / ".ssh" / "id_ed25519"
    key.parent.mkdir()
    subprocess.run([need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    signers = staged.folder / "signers"
    signers.write_text(f"ada@example.com {key.with_suffix('.pub').read_text()}")
    configure(staged, {"gpg.format": "ssh", "user.signingKey": "~/.ssh/id_ed25519"})
    configure(staged, {"gpg.ssh.allowedSignersFile": signers})
    return key


@pytest.fixture
def gnupg(monkeypatch):
    with tempfile.TemporaryDirectory() as home:  # A socket's path must be short.
        monkeypatch.setenv("GNUPGHOME", home)
        make = ["--batch", "--passphrase=", "--quick-generate-key", "Ada <ada@example.com>", "ed25519"]
        subprocess.run([need("gpg"), *make], check=True, capture_output=True)
        yield
        subprocess.run(["gpgconf", "--kill", "all"], check=True)


def test_gnupg_signs_and_the_hooks_see_no_key(staged, gnupg):
    hook(staged, "pre-commit", "gpg --list-secret-keys >keys 2>/dev/null; true")
    agent = Agent(staged)
    agent.read("git_commit", message="Add a")
    assert state(staged) == (["Add a G"], "")
    assert (staged.workspace / "keys").read_text() == ""
    assert ("a.txt" in agent.approved[0], "A yes signs" in agent.approved[0]) == (True, True)


def test_ssh_signs_and_the_hooks_run_confined(staged, key):
    hook(staged, "pre-commit", f"cat {key} >seen; touch {staged.folder}/escaped; true")
    hook(staged, "post-commit", "git cat-file commit HEAD >made")
    Agent(staged).read("git_commit", message="\nAdd é  \r\n\n\n\n# Why\n\tSo.\n\n")
    assert state(staged) == (["Add é G"], "")
    assert (staged.workspace / "seen").read_text() == ""
    assert not (staged.folder / "escaped").exists()
    assert "gpgsig" in (staged.workspace / "made").read_text()


@pytest.mark.parametrize("setting", ["user.signingKey", "gpg.ssh.defaultKeyCommand"])
def test_a_key_in_an_ssh_agent_signs(staged, key, monkeypatch, setting):
    git(staged.workspace, "config", "--global", "--unset", "user.signingKey")
    public = key.with_suffix(".pub").read_text().strip()
    configure(staged, {setting: f"key::{public}" if setting == "user.signingKey" else "ssh-add -L"})
    hook(staged, "pre-commit", "ssh-add -L >keys; true")
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "agent")
        monkeypatch.setenv("SSH_AUTH_SOCK", str(socket))
        with subprocess.Popen([need("ssh-agent"), "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
            try:
                eventually(socket.exists)
                subprocess.run(["ssh-add", "-q", key], check=True)
                key.unlink()
                Agent(staged).read("git_commit", message="Add a")
            finally:
                agent.terminate()
    assert (state(staged), (staged.workspace / "keys").read_text()) == ((["Add a G"], ""), "")


def test_a_failed_signing_commits_nothing_and_loses_nothing(staged, key):
    key.unlink()
    reply = Agent(staged).call("git_commit", message="Add a")
    assert ("could not be signed" in reply.text, "id_ed25519" in reply.text) == (True, True)
    assert state(staged) == ([], "a.txt")


def test_what_a_hook_changes_takes_a_new_yes(staged, key):
    hook(staged, "pre-commit", "echo tidy >a.txt; git add a.txt")
    hook(staged, "commit-msg", 'grep -q Checked "$1" || printf "\\nChecked: yes\\n" >>"$1"')
    agent = Agent(staged)
    assert "Its files or parents changed" in agent.call("git_commit", message="Add a").text
    assert "Add a\n\nChecked: yes" in agent.call("git_commit", message="Add a").text
    assert state(staged) == ([], "a.txt")
    agent.read("git_commit", message="Add a\n\nChecked: yes")
    assert (state(staged), len(agent.approved)) == ((["Add a G"], ""), 3)


def test_it_asks_again_once_the_parent_has_changed(staged, key):
    def amend():
        git(staged.workspace, "commit", "--amend", "--only", "--allow-empty", "--message=Other")

    reply = Agent(staged).call("git_commit", message="Add a", meanwhile=amend)
    assert (reply["resultType"], state(staged)) == ("input_required", ([], "a.txt"))


def test_a_signature_takes_a_yes_even_where_approval_is_off(staged, key):
    tools = {"git_commit": {"approval": "inherit", "approvalPreview": None}}
    staged.save(json.dumps({"use": {"git": {"tools": tools}}, "shells": {"bash": {}}}))
    agent = Agent(staged)
    agent.read("git_commit", message="Add a")
    assert (state(staged), len(agent.approved)) == ((["Add a G"], ""), 1)


@pytest.mark.parametrize(
    ("scope", "cause"), [("--local", "set by the repository"), ("--global", "the agent can write")]
)
def test_no_signer_runs_that_the_project_supplies(staged, key, scope, cause):
    write(staged.workspace, {"sign": f"#!/bin/sh\ntouch {staged.folder}/ran\n"})
    (staged.workspace / "sign").chmod(0o755)
    git(staged.workspace, "config", scope, "gpg.ssh.program", str(staged.workspace / "sign"))
    assert cause in Agent(staged).call("git_commit", message="Add a").text
    assert not (staged.folder / "ran").exists()


def test_a_first_commit_a_cherry_pick_and_a_merge_are_signed(staged, key):
    agent = Agent(staged)
    git(staged.workspace, "checkout", "--orphan", "fresh")
    agent.read("git_commit", message="First")
    for branch in ("other", "fresh"):
        git(staged.workspace, "checkout", "-B", branch, "fresh")
        write(staged.workspace, {"a.txt": branch})
        git(staged.workspace, "commit", "--all", "--author=Bo <bo@example.com>", f"--message={branch}")
    for operation, expected in (("cherry-pick", ("Bo", 1)), ("merge", ("Ada", 2))):
        write(staged.workspace, {"a.txt": "mine"})
        git(staged.workspace, "commit", "--all", "--message=Mine")
        git(staged.workspace, operation, "other", check=False)
        write(staged.workspace, {"a.txt": operation})
        git(staged.workspace, "add", "a.txt")
        agent.read("git_commit", message=operation)
        verdict, author, *parents = git(staged.workspace, "log", "-1", "--format=%G? %an %p").split()
        assert (verdict, (author, len(parents))) == ("G", expected)
