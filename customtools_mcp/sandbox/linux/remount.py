"""A script: `remount.py PID PATH…` hides each path in a running sandbox."""

import ctypes
import fcntl
import os
import sys

assert sys.platform == "linux"

_NS_GET_USERNS = 0xB701
_READ_ONLY, _NO_SUID, _NO_DEVICES, _REMOUNT, _BIND = 0x1, 0x2, 0x4, 0x20, 0x1000

_libc = ctypes.CDLL(None, use_errno=True)


def _checked(result: int) -> None:
    if result != 0:
        sys.exit(os.strerror(ctypes.get_errno()))


def _remount(pid: str, *paths: str) -> None:
    mounts = os.open(f"/proc/{pid}/ns/mnt", os.O_RDONLY)
    owner = fcntl.ioctl(mounts, _NS_GET_USERNS)
    if not os.path.samestat(os.fstat(owner), os.stat("/proc/self/ns/user")):
        _checked(_libc.setns(owner, 0))
    _checked(_libc.setns(mounts, 0))
    flags = _READ_ONLY | _NO_SUID | _NO_DEVICES
    for path in map(os.fsencode, paths):
        if os.path.isdir(path):
            _checked(_libc.mount(b"tmpfs", path, b"tmpfs", ctypes.c_ulong(flags), None))
        elif os.path.exists(path):
            _checked(_libc.mount(b"/dev/null", path, None, ctypes.c_ulong(_BIND), None))
            inherited = os.statvfs(path).f_flag & os.ST_NOEXEC  # It can't be dropped.
            again = ctypes.c_ulong(_REMOUNT | _BIND | flags | inherited)
            _checked(_libc.mount(None, path, None, again, None))


if __name__ == "__main__":
    _remount(*sys.argv[1:])
