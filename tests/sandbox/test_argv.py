"""From a fence to bubblewrap's argv."""

import re
import sys

import pytest

from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.backend import BACKEND
from customtools_mcp.sandbox.fence import Fence

COMMAND = Command(["/bin/make", "-C", "two words"], "/ws/src", {})
READ_ONLY = Fence((), True)
GUARDED = Fence(("/cache", "/ws"), False, frozen=("/ws/etc/tools.yaml",), pinned=("/ws/etc",))

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")


def bwrap_line(fence, command=COMMAND):
    return " ".join(BACKEND.wrap("bwrap", command, fence, "/scratch").argv)


def in_order(line, *parts):
    places = [line.index(part) for part in parts]
    return places == sorted(places)


def test_bubblewrap_read_only_binds_only_its_temp_folder_for_writing():
    line = bwrap_line(READ_ONLY)
    assert line.startswith("bwrap --unshare-pid --unshare-ipc --cap-drop ALL --ro-bind / / --dev /dev --proc /proc")
    assert re.findall(r"--bind \S+ \S+", line) == ["--bind /scratch /tmp"]
    assert line.endswith("--chdir /ws/src -- /bin/make -C two words")


def test_bubblewrap_mounts_each_guard_after_what_it_guards():
    line = bwrap_line(GUARDED._replace(hidden=("/usr/share",), cache="/usr/share/cache"))
    assert in_order(line, "--unshare-net", "--bind /ws /ws", "--bind /ws/etc", "--ro-bind /ws/etc/tools.yaml")
    assert in_order(line, "--tmpfs /usr/share", "--bind /usr/share/cache", "--remount-ro /usr/share")


def test_bubblewrap_cutting_the_network_alone_keeps_the_real_tmp():
    line = bwrap_line(Fence(("/",), False))
    assert in_order(line, "--unshare-net", "--bind / /", "--bind /scratch /scratch")
    assert " /tmp " not in line


def test_bubblewrap_itself_loads_no_library_from_the_workspace():
    wrapped = BACKEND.wrap("bwrap", COMMAND._replace(env={"LD_LIBRARY_PATH": "/ws/lib"}), GUARDED, "/scratch")
    assert "LD_LIBRARY_PATH" not in wrapped.env
    assert "--setenv LD_LIBRARY_PATH /ws/lib" in " ".join(wrapped.argv)
