"""The macOS profile, judged by a small reader of its rules. That reader is not Seatbelt."""

import os
import re
import socket
import subprocess
import sys
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path

import anyio
import pytest

from customtools_mcp.definitions.hosts import HostRule
from customtools_mcp.policy.protected import PROTECTED
from customtools_mcp.policy.repositories import Repository
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.fence import Fence
from customtools_mcp.sandbox.macos import seatbelt
from customtools_mcp.sandbox.ports import Ports

pytestmark = pytest.mark.posix

COMMAND = Command(["/bin/make", "-C", "two words"], "/ws/src", {})
READ_ONLY = Fence(writable=(), network=True)
WS = "/home/.claude/ws"
WORKTREE = Fence(
    writable=("/main/.git", WS),
    network=False,
    hidden=("/home/.ssh", "/state"),
    revealed=("/home/.ssh/known_hosts",),
    opened=(f"{WS}/.idea",),
    watched=("/main/.git", WS),
    cache="/state/caches/a",
)


def parse(text):
    """Return a profile's forms as nested lists."""
    stack = [[]]
    for token in re.findall(r';.*|#?"[^"]*"|[()]|[^\s()]+', text):
        if token == "(":
            stack.append([])
        elif token == ")":
            form = stack.pop()
            stack[-1].append(form)
        elif not token.startswith(";"):
            stack[-1].append(token.removeprefix("#").strip('"'))
    (forms,) = stack
    return forms


class Profile:
    """The last rule that matches wins, and one for the very operation beats a wildcard."""

    def __init__(self, fence, command=COMMAND):
        self.wrapped = seatbelt.wrap("sandbox-exec", command, fence, "/scratch")
        self.text = self.wrapped.argv[2]
        self.rules = parse(self.text)[1:]
        words = [word for word in self.wrapped.argv if word.startswith("-DP")]
        self._parameters = dict(word[2:].split("=", 1) for word in words)

    def allows(self, operation, path, kind="REGULAR-FILE"):
        for name in (operation, operation.rpartition("-")[0] + "*", "default"):
            for verdict, *rest in reversed(self.rules):
                filters = [part for part in rest if isinstance(part, list)]
                if name not in rest:
                    continue
                if not filters or any(self._matches(each, str(path), kind) for each in filters):
                    return verdict == "allow"
        raise AssertionError("the profile has no default")

    def can_write(self, path):
        return self.allows("file-write-create", path) and self.allows("file-write-data", path)

    def can_make(self, folder):
        return self.allows("file-write-create", folder, "DIRECTORY")

    def can_move(self, folder):
        return self.allows("file-write-unlink", folder, "DIRECTORY")

    def is_pinned(self, folder):
        can_link = self.allows("file-write-create", folder, "SYMLINK")
        return not (self.can_make(folder) or self.can_move(folder) or can_link)

    def _matches(self, condition, path, kind):
        name, *arguments = condition
        if name == "require-all":
            return all(self._matches(each, path, kind) for each in arguments)
        if name == "require-not":
            return not self._matches(arguments[0], path, kind)
        value = self._string(arguments[0])
        if name == "regex":
            return bool(re.search(value, path))
        if name == "subpath":
            return f"{path}/".startswith(f"{value.rstrip('/')}/")
        if name in ("local", "remote"):
            return value == "ip" and fnmatch(path, f"{name} {arguments[1]}")
        if name == "sysctl-name-prefix":
            return path.startswith(value)
        return value == {"literal": path, "vnode-type": kind, "extension": None}[name]

    def _string(self, form):
        if isinstance(form, str):
            return form
        name, *arguments = form
        text = "".join(map(self._string, arguments))
        if name == "param":
            return self._parameters[text]
        return {"regex-quote": re.escape(text), "string-append": text}[name]


@pytest.fixture(autouse=True)
def darwin_folders(tmp_path, monkeypatch):
    folders = [str(tmp_path / "T"), str(tmp_path / "C")]
    monkeypatch.setattr(seatbelt, "_darwin_folders", lambda: folders)
    return folders


@pytest.fixture
def profile():
    return Profile(WORKTREE)


def test_it_denies_by_default_and_shows_no_other_process(profile):
    assert profile.rules[:2] == [["deny", "default"], ["deny", "process-info*"]]
    assert ["allow", "signal", "process-info*", ["target", "same-sandbox"]] in profile.rules
    assert not profile.allows("sysctl-read", "kern.procargs2")
    assert not profile.allows("sysctl-read", "kern.proc.all")


def test_a_process_pool_may_ask_how_many_semaphores_there_are(profile):
    assert profile.allows("sysctl-read", "kern.sysv.semmns")
    assert profile.allows("sysctl-read", "kern.sysv.semmni")


@pytest.mark.parametrize(
    "path",
    [
        f"{WS}/src/config",
        f"{WS}/.github/workflows/tests.yml",
        f"{WS}/build/.config",
        f"{WS}/node_modules/p/.vscode/a",
        f"{WS}/a/.git/index",
        "/main/.git/HEAD",
        "/main/.git/refs/heads/config",
        "/main/.git/worktrees/ws/index",
        "/scratch/clone/.git/config",
        "/state/caches/a/uv/sdists-v9/.git",
        "/private/tmp/sh-thd-17",
        "/dev/tty",
    ],
)
def test_ordinary_work_may_write(profile, path):
    assert profile.can_write(path)


@pytest.mark.parametrize(
    "folder",
    [
        f"{WS}/src",
        f"{WS}/.github/workflows",
        f"{WS}/node_modules/p/.github",
        "/main/.git/rebase-merge",
        "/main/.git/worktrees/ws/rebase-merge",
    ],
)
def test_ordinary_folders_come_and_go(profile, folder):
    assert profile.can_make(folder)
    assert profile.can_move(folder)


def protected_paths():
    in_git = ("config", "hooks/a", "commondir", "worktrees/ws/commondir", "modules/a/b/config")
    names = [*PROTECTED, ".git", *(f".git/{name}" for name in in_git)]
    for top in (WS, f"{WS}/deep/down"):
        for name in names:
            yield top, f"{top}/{name}"
            yield top, f"{top}/{name.upper()}"
    for name in in_git:
        yield "/main/.git", f"/main/.git/{name}"


def test_every_protected_name_is_refused_at_any_depth_and_in_any_case(profile):
    paths = [path for _, path in protected_paths()]
    for path in [*paths, f"{WS}/HEAD", "/main/README", "/private/tmp/a"]:
        if not path.lower().startswith(f"{WS}/.idea"):
            for operation in ("file-write-create", "file-write-data", "file-link"):
                assert not profile.allows(operation, path), path


def test_every_folder_that_is_part_of_a_protected_name_is_pinned(profile):
    for top, path in protected_paths():
        for folder in Path(path).relative_to(top).parents[:-1]:
            assert profile.is_pinned(f"{top}/{folder}"), path


def test_the_folders_above_what_the_fence_names_are_pinned():
    fence = WORKTREE._replace(
        frozen=(f"{WS}/a/b/.vscode",),
        hidden=(f"{WS}/c/data",),
        reserved=(f"{WS}/d/hooks", f"{WS}/e/link"),
    )
    profile = Profile(fence)
    for name in ("a", "a/b", "c", "d", "e"):
        assert profile.is_pinned(f"{WS}/{name}")
        assert profile.can_write(f"{WS}/{name}/other")
    assert not profile.can_write(f"{WS}/d/hooks/pre-commit")
    assert not profile.allows("file-write-unlink", f"{WS}/e/link", "SYMLINK")
    for root in (WS, "/main/.git", "/scratch", "/state/caches/a"):
        assert not profile.can_move(root)


def test_git_works_inside_a_submodule_whose_folders_stay_pinned(tmp_path):
    top = os.path.realpath(tmp_path)
    modules = Path(top, ".git/modules")
    for name in ("libs/refs", "libs/refs/modules/inner"):
        (modules / name).mkdir(parents=True)
        (modules / name / "config").touch()
    fence = Fence(writable=(top,), network=False, watched=(top,), repository=Repository.at(top))
    profile = Profile(fence)
    for name in ("", "new", "libs", "libs/refs", "libs/refs/modules", "libs/refs/modules/inner"):
        assert profile.is_pinned(modules / name)
    for name in ("libs/refs", "libs/refs/modules/inner"):
        assert profile.can_make(modules / name / "objects/ab")
        assert profile.can_move(modules / name / "rebase-merge")
        assert profile.can_write(modules / name / "index")
        assert not profile.can_write(modules / name / "config")
        assert profile.is_pinned(modules / name / "hooks")
        assert profile.is_pinned(modules / name / "worktrees/new")


def test_an_opened_path_is_writable_before_it_or_its_folder_exists():
    opened = (f"{WS}/.envrc", f"{WS}/.vscode/tasks.json", f"{WS}/.github/hooks", "/state/.claude")
    profile = Profile(WORKTREE._replace(opened=opened, reserved=(f"{WS}/.vscode/run.sh",)))
    assert profile.can_make(f"{WS}/.vscode")
    assert profile.can_make(f"{WS}/.github")
    for name in (".envrc", ".vscode/tasks.json", ".github/hooks/a.json"):
        assert profile.can_write(f"{WS}/{name}")
    for name in (".vscode/settings.json", ".vscode/run.sh", ".github/mcp.json", "pkg/.envrc"):
        assert not profile.can_write(f"{WS}/{name}")
    assert not profile.can_write("/state/.claude")


def test_what_is_frozen_inside_an_opened_folder_stays_so():
    profile = Profile(WORKTREE._replace(frozen=(f"{WS}/.idea/tools.yaml",)))
    assert profile.can_write(f"{WS}/.idea/other")
    assert not profile.can_write(f"{WS}/.idea/tools.yaml")


def test_hard_links_are_made_only_where_it_may_write(profile):
    for path in ("/state/caches/a/npm/x", "/scratch/x", f"{WS}/x"):
        assert profile.allows("file-link", path)
    for path in ("/state/token", "/home/.ssh/known_hosts", "/home/notes"):
        assert not profile.allows("file-link", path)


def test_secrets_and_sockets_are_hidden(profile):
    online = Profile(WORKTREE._replace(network=True))
    for path in ("/home/.ssh/known_hosts", "/state/caches/a/b", "/etc/hosts"):
        assert profile.allows("file-read-data", path)
    for path in ("/home/.ssh/id", "/state/token"):
        assert not profile.allows("file-read-data", path)
    sockets = ("/private/tmp/agent", "/state/daemon/a.sock", "/scratch/own")
    assert [profile.allows("network-outbound", path) for path in sockets] == [False, False, True]
    assert [online.allows("network-outbound", path) for path in sockets] == [True, False, True]


def connects(profile, address):
    return profile.allows("network-outbound", f"remote {address}")


def test_a_call_may_listen_but_connects_only_to_its_open_ports():
    profile = Profile(WORKTREE._replace(open_ports=(3128, 5432)))
    assert profile.allows("network-bind", "local localhost:3000")
    assert profile.allows("network-inbound", "local localhost:3000")
    assert connects(profile, "localhost:3128")
    assert connects(profile, "localhost:5432")
    for address in ("localhost:3000", "localhost:54321", "example.test:5432"):
        assert not connects(profile, address)
    assert not profile.allows("network-outbound", "local localhost:3000")


def test_an_open_loopback_opens_nothing_beyond_it():
    profile = Profile(WORKTREE._replace(policy=WORKTREE.policy._replace(open_loopback=True)))
    assert connects(profile, "localhost:3000")
    assert not connects(profile, "example.test:443")
    assert not profile.allows("network-outbound", "/private/tmp/agent")


def test_the_open_ports_are_the_proxy_s_the_listed_ones_and_the_jobs():
    hosts = (HostRule.parse("localhost:5432"), HostRule.parse("git.example.test:22"))
    fence = WORKTREE._replace(policy=WORKTREE.policy._replace(hosts=hosts))
    source = "import socket; s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()[1]); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}

    async def check(job, its_port):
        with closing(Ports()) as ports, socket.create_server(("127.0.0.1", 0)):
            always = {ports.proxy_port(fence), 5432}
            with ports.sharing(job), ports.opened(fence) as opened:
                assert set(opened.open_ports) == {*always, its_port}
            with ports.opened(fence) as opened:
                assert set(opened.open_ports) == always

    with subprocess.Popen([sys.executable, "-uc", source], start_new_session=True, **pipes) as job:
        anyio.run(check, job.pid, int(job.stdout.readline()))
        job.communicate(b"\n")


def test_cutting_the_network_alone_opens_no_socket():
    profile = Profile(Fence(writable=("/",), network=False))
    assert profile.can_write("/home/notes")
    assert not profile.allows("network-outbound", "/private/tmp/agent")


def test_the_system_s_temp_and_cache_folders_are_private_ones(profile, darwin_folders):
    suffix = profile.wrapped.env["DIRHELPER_USER_DIR_SUFFIX"]
    for folder in darwin_folders:
        assert os.listdir(folder) == [suffix]
        assert not profile.can_move(f"{folder}/{suffix}")
        for name in ("x.a1b2c3", "hsperfdata_me/17", "clang/ModuleCache/a.pcm", "xcrun_db"):
            assert profile.can_write(f"{folder}/{suffix}/{name}")
            assert not profile.can_write(f"{folder}/{name}")


def test_shells_get_their_temp_files_and_terminals():
    profile = Profile(READ_ONLY, COMMAND._replace(terminal=True))
    assert profile.wrapped.env["TMPPREFIX"] == "/scratch/zsh"
    assert profile.allows("file-ioctl", "/dev/ttys003")
    assert not profile.allows("file-write-data", "/dev/ttys003")


def test_paths_stay_out_of_the_profile_s_text():
    odd = '/odd") (allow default'
    profile = Profile(Fence(writable=(odd,), network=False, watched=(odd,)))
    assert "odd" not in profile.text
    assert not profile.can_write(f"{odd}/.envrc")
    assert profile.wrapped.argv[-4:] == ["--", *COMMAND.argv]
