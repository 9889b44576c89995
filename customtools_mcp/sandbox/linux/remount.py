"""A script: `remount.py PID SOURCE TARGET…` mounts each source, read-only, on its target in a running sandbox."""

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
    for source, target in zip(map(os.fsencode, paths[::2]), map(os.fsencode, paths[1::2]), strict=True):
        if os.path.exists(target):
            _checked(_libc.mount(source, target, None, ctypes.c_ulong(_BIND), None))
            # A flag that came with the mount can't be dropped.
            inherited = os.statvfs(target).f_flag & os.ST_NOEXEC
            flags = _REMOUNT | _BIND | _READ_ONLY | _NO_SUID | _NO_DEVICES | inherited
            _checked(_libc.mount(None, target, None, ctypes.c_ulong(flags), None))


if __name__ == "__main__":
    _remount(*sys.argv[1:])
