"""From a fence to each back end's argv. This is all that can be checked of a back end away from its own system."""

import re
import sys
from pathlib import Path

import pytest

from customtools_mcp.plans.protected import PROTECTED
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox import bubblewrap, restricted_token, seatbelt
from customtools_mcp.sandbox.fence import Fence, Unenforceable

COMMAND = Command(["/bin/make", "-C", "two words"], "/ws/src", {})
READ_ONLY = Fence((), True)
GUARDED = Fence(("/cache", "/ws"), False, frozen=("/ws/etc/tools.yaml",), pinned=("/ws/etc",))

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")


def bwrap_line(fence, command=COMMAND):
    return " ".join(bubblewrap.wrap("bwrap", command, fence, "/scratch").argv)


def in_order(line, *parts):
    places = [line.index(part) for part in parts]
    return places == sorted(places)


@linux_only
def test_bubblewrap_read_only_binds_only_its_temp_folder_for_writing():
    line = bwrap_line(READ_ONLY)
    assert line.startswith("bwrap --unshare-pid --unshare-ipc --cap-drop ALL --ro-bind / / --dev /dev --proc /proc")
    assert re.findall(r"--bind \S+ \S+", line) == ["--bind /scratch /tmp"]
    assert line.endswith("--chdir /ws/src -- /bin/make -C two words")


@linux_only
def test_bubblewrap_mounts_each_guard_after_what_it_guards():
    line = bwrap_line(GUARDED._replace(hidden=("/usr/share",), cache="/usr/share/cache"))
    assert in_order(line, "--unshare-net", "--bind /ws /ws", "--bind /ws/etc", "--ro-bind /ws/etc/tools.yaml")
    assert in_order(line, "--tmpfs /usr/share", "--bind /usr/share/cache", "--remount-ro /usr/share")


@linux_only
def test_bubblewrap_cutting_the_network_alone_keeps_the_real_tmp():
    line = bwrap_line(Fence(("/",), False))
    assert in_order(line, "--unshare-net", "--bind / /", "--bind /scratch /scratch")
    assert " /tmp " not in line


@linux_only
def test_bubblewrap_itself_loads_no_library_from_the_workspace():
    wrapped = bubblewrap.wrap("bwrap", COMMAND._replace(env={"LD_LIBRARY_PATH": "/ws/lib"}), GUARDED, "/scratch")
    assert "LD_LIBRARY_PATH" not in wrapped.env
    assert "--setenv LD_LIBRARY_PATH /ws/lib" in " ".join(wrapped.argv)


class Profile:
    """A reading of a Seatbelt profile's path rules, in which the last that matches wins."""

    def __init__(self, fence, command=COMMAND):
        self.wrapped = seatbelt.wrap("sandbox-exec", command, fence, "/scratch")
        self.text = self.wrapped.argv[2]
        self._paths = dict(word[2:].split("=", 1) for word in self.wrapped.argv if word.startswith("-DP"))

    def allows(self, operation, path):
        verdict = False
        for line in self.text.splitlines():
            rule = re.fullmatch(r"\((allow|deny) ([^(]+?)(?: (\(.*\)))?\)", line)
            if rule and operation in rule[2].split() and self._matches(rule[3], path):
                verdict = rule[1] == "allow"
        return verdict

    def _matches(self, condition, path):
        if condition is None:
            return True
        parameter, pattern = re.search(r'param "(\w+)"', condition), re.search(r'#"(.*?)"', condition)
        folder = self._paths[parameter[1]] if parameter else ""
        if condition.startswith("(regex"):
            return bool(re.match(re.escape(folder) + pattern[1], path))
        if condition.startswith("(subpath"):
            return f"{path}/".startswith(f"{folder.rstrip('/')}/")
        return path == folder


WORKTREE = Fence(
    ("/main/.git", "/home/.claude/ws"),
    False,
    hidden=("/home/.ssh", "/state"),
    revealed=("/home/.ssh/known_hosts",),
    opened=("/home/.claude/ws/.idea",),
    watched=("/main/.git", "/home/.claude/ws"),
    cache="/state/caches/a",
)


def test_seatbelt_denies_by_default_and_shows_no_other_process():
    text = Profile(READ_ONLY).text
    assert text.startswith("(version 1)\n(deny default)\n")
    assert "(allow signal process-info* (target same-sandbox))" in text
    prefixes = re.findall(r'sysctl-name-prefix "(.*?)"', text)
    assert prefixes
    assert not any(name.startswith(prefix) for prefix in prefixes for name in ("kern.procargs2", "kern.proc.all"))


@pytest.mark.parametrize(
    "path",
    [
        *(f"/home/.claude/ws/{name}" for name in ("src/config", ".idea/a", "node_modules/p/.vscode/a", "a/.git/index")),
        *(f"/main/.git/{name}" for name in ("HEAD", "refs/heads/config", "worktrees/ws/index", "objects/a/b")),
        *("/scratch/a", "/state/caches/a/uv", "/private/tmp/sh-thd-17", "/private/var/tmp/sh-thd-17", "/dev/tty"),
    ],
)
def test_seatbelt_lets_ordinary_work_write(path):
    assert Profile(WORKTREE).allows("file-write*", path)


def test_seatbelt_protects_every_name_at_any_depth_and_in_any_case():
    profile = Profile(WORKTREE)
    in_git = ("config", "hooks/pre-commit", "commondir", "worktrees/ws/commondir", "modules/a/b/config")
    names = [*PROTECTED, ".git", *(f".git/{name}" for name in in_git)]
    paths = [f"/home/.claude/ws/deep/{spell(name)}" for name in names for spell in (str, str.upper)]
    paths += [*(f"/main/.git/{name}" for name in in_git), "/home/.claude/ws/HEAD", "/main/README", "/private/tmp/a"]
    assert [path for path in paths if profile.allows("file-write*", path)] == []


def test_seatbelt_hides_secrets_and_sockets():
    profile, online = Profile(WORKTREE), Profile(WORKTREE._replace(network=True))
    files = ("/home/.ssh/id", "/home/.ssh/known_hosts", "/state/token", "/state/caches/a/b", "/etc/hosts")
    assert [profile.allows("file-read*", path) for path in files] == [False, True, False, True, True]
    sockets = ("/private/tmp/agent", "/state/daemon/a.sock", "/scratch/own")
    assert [profile.allows("network*", path) for path in sockets] == [False, False, True]
    assert [online.allows("network*", path) for path in sockets] == [True, False, True]


def test_seatbelt_gives_shells_their_temp_files_and_terminals(monkeypatch):
    monkeypatch.setattr("os.confstr", lambda _name: "/darwin/T/", raising=False)
    profile = Profile(READ_ONLY, COMMAND._replace(terminal=True))
    assert Path(profile.wrapped.env["TMPPREFIX"]) == Path("/scratch/zsh")
    assert profile.allows("file-ioctl", "/dev/ttys003")
    if sys.platform != "win32":
        assert profile.allows("file-write*", "/darwin/T/tmp.a1b2/file")
        assert not profile.allows("file-write*", "/darwin/T/another-program/file")


def test_seatbelt_keeps_paths_out_of_the_profile():
    odd = '/odd") (allow default'
    profile = Profile(GUARDED._replace(hidden=(odd,), watched=(odd,)))
    assert "odd" not in profile.text
    assert profile.text.count("(") == profile.text.count(")")
    assert profile.wrapped.argv[-4:] == ["--", *COMMAND.argv]


LAUNCHER = ["python", "-I", str(Path(restricted_token.__file__).with_name("token_launcher.py")), "/scratch"]


def test_token_read_only():
    argv = restricted_token.wrap("python", COMMAND, READ_ONLY, "/scratch").argv
    assert argv == [*LAUNCHER, '/bin/make -C "two words"', "--"]


def test_token_carries_a_mode_s_own_quoting_in_one_word():
    fence = Fence(("/a", "/b"), True, frozen=("/a/.vscode",))
    wrapped = restricted_token.wrap("python", COMMAND._replace(quoting="|".join), fence, "/scratch")
    assert wrapped.argv == [*LAUNCHER, "/bin/make|-C|two words", "/a", "/b", "--", "/a/.vscode"]
    assert wrapped.quoting is None


def test_token_refuses_to_cut_the_network():
    with pytest.raises(Unenforceable, match="from the network"):
        restricted_token.wrap("python", COMMAND, Fence((), False), "/scratch")
