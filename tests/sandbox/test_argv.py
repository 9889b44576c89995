"""From a fence to each back end's argv. This is all that can be checked of a back end away from its own system."""

import os
import sys
from pathlib import Path

import pytest

from customtools_mcp.process.child import Command
from customtools_mcp.sandbox import bubblewrap, restricted_token, seatbelt
from customtools_mcp.sandbox.fence import Fence, Unenforceable

COMMAND = Command(["/bin/make", "-C", "two words"], "/ws/src", {})
READ_ONLY = Fence((), True)
GUARDED = Fence(("/cache", "/ws"), False, frozen=("/ws/etc/tools.yaml",), pinned=("/ws/etc",))


@pytest.fixture
def bwrap_argv(monkeypatch):
    if sys.platform != "linux":
        pytest.skip("bubblewrap is for Linux")

    def bwrap_argv(fence, sockets=()):
        monkeypatch.setattr(bubblewrap, "_SERVICE_SOCKETS", sockets)
        return bubblewrap.wrap("bwrap", COMMAND, fence, "/scratch").argv

    return bwrap_argv


BWRAP = ["bwrap", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"]
DEVICES = ["--dev", "/dev", "--proc", "/proc"]
THEN_RUN = ["--chdir", "/ws/src", "--", "/bin/make", "-C", "two words"]


def test_bubblewrap_read_only(bwrap_argv):
    mounts = ["--ro-bind", "/", "/", *DEVICES, "--bind", "/scratch", "/scratch"]
    assert bwrap_argv(READ_ONLY) == [*BWRAP, *mounts, *THEN_RUN]


def test_bubblewrap_mounts_each_guard_after_what_it_guards(bwrap_argv, tmp_path):
    assert bwrap_argv(GUARDED._replace(hidden=(str(tmp_path),))) == [
        *(*BWRAP, "--unshare-net"),
        *("--ro-bind", "/", "/", *DEVICES),
        *("--bind", "/cache", "/cache"),
        *("--bind", "/ws", "/ws"),
        *("--bind", "/scratch", "/scratch"),
        *("--bind", "/ws/etc", "/ws/etc"),
        *("--ro-bind", "/ws/etc/tools.yaml", "/ws/etc/tools.yaml"),
        *("--tmpfs", str(tmp_path), "--remount-ro", str(tmp_path)),
        *THEN_RUN,
    ]


def test_bubblewrap_cutting_the_network_alone(bwrap_argv):
    mounts = ["--bind", "/", "/", *DEVICES, "--bind", "/scratch", "/scratch"]
    assert bwrap_argv(Fence(("/",), False)) == [*BWRAP, "--unshare-net", *mounts, *THEN_RUN]


def test_bubblewrap_covers_the_service_sockets_that_exist(bwrap_argv, tmp_path):
    present = tmp_path / f"bus-{os.geteuid()}"
    present.touch()
    argv = bwrap_argv(READ_ONLY, [f"{tmp_path}/bus-{{uid}}", f"{tmp_path}/absent"])
    assert argv == [*bwrap_argv(READ_ONLY)[: -len(THEN_RUN)], "--ro-bind", "/dev/null", str(present), *THEN_RUN]


SEATBELT = """\
(version 1)
(allow default)
(deny appleevent-send lsopen job-creation)
(deny user-preference-write)
(deny system-fcntl (fcntl-command 80 110))
(deny signal)
(allow signal (target same-sandbox))
(deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|stdout|stderr|tty|ptmx|dtracehelper|fd/[0-9]+)$"))
(allow file-write* (subpath (param "P0")))"""


def test_seatbelt_read_only():
    argv = seatbelt.wrap("sandbox-exec", COMMAND, READ_ONLY, "/scratch").argv
    assert argv == ["sandbox-exec", "-p", SEATBELT, "-DP0=/scratch", "--", *COMMAND.argv]


def test_seatbelt_denies_after_it_allows_and_keeps_paths_out_of_the_profile():
    state = '/odd") (allow default'
    profile = f"""{SEATBELT}
(allow file-write* (subpath (param "P1")))
(allow file-write* (subpath (param "P2")))
(deny file-write-unlink (literal (param "P3")))
(deny file-write-unlink (literal (param "P4")))
(deny file-write-unlink (literal (param "P5")))
(deny file-write* file-link (subpath (param "P6")))
(deny file-read* file-write* (subpath (param "P7")))
(deny network*)"""
    assert seatbelt.wrap("sandbox-exec", COMMAND, GUARDED._replace(hidden=(state,)), "/scratch").argv == [
        *("sandbox-exec", "-p", profile),
        *("-DP0=/cache", "-DP1=/ws", "-DP2=/scratch"),
        *("-DP3=/cache", "-DP4=/ws", "-DP5=/ws/etc"),
        *("-DP6=/ws/etc/tools.yaml", f"-DP7={state}"),
        *("--", *COMMAND.argv),
    ]


LAUNCHER = ["python", "-I", str(Path(restricted_token.__file__).with_name("token_launcher.py")), "/scratch"]


def test_token_read_only():
    argv = restricted_token.wrap("python", COMMAND, READ_ONLY, "/scratch").argv
    assert argv == [*LAUNCHER, '/bin/make -C "two words"']


def test_token_carries_a_mode_s_own_quoting_in_one_word():
    wrapped = restricted_token.wrap("python", COMMAND._replace(quoting="|".join), Fence(("/a", "/b"), True), "/scratch")
    assert (wrapped.argv, wrapped.quoting) == ([*LAUNCHER, "/bin/make|-C|two words", "/a", "/b"], None)


@pytest.mark.parametrize(
    ("fence", "reason"),
    [(Fence((), False), "from the network"), (GUARDED._replace(network=True), "can't protect /ws/etc/tools.yaml")],
)
def test_token_refuses_what_it_cannot_enforce(fence, reason):
    with pytest.raises(Unenforceable, match=reason):
        restricted_token.wrap("python", COMMAND, fence, "/scratch")
