"""Moving a path out of a folder in which a confined program may still be running."""

import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

assert sys.platform == "linux"


def set_aside(path: str, keep: str) -> str:
    """Returns where it went."""
    with steady_name(path) as entry:
        mode = os.lstat(entry).st_mode
        if stat.S_ISDIR(mode):
            os.chmod(entry, mode | stat.S_IRWXU)
        # First a rename in place, which disarms it at once and can't fail for want of space.
        disarmed = f"{entry}.{os.urandom(4).hex()}.set-aside"
        os.rename(entry, disarmed)
        try:
            os.makedirs(keep, mode=0o700, exist_ok=True)
            folder = tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-"), dir=keep)
            kept = Path(folder, os.path.basename(path))
            shutil.move(disarmed, kept)
        except (OSError, RecursionError):
            return os.path.join(os.path.dirname(path), os.path.basename(disarmed))
        return str(kept)


@contextmanager
def steady_name(path: str) -> Iterator[str]:
    """A name for the path that a running program can't redirect with a symlink, in a folder that takes changes."""
    parent, name = os.path.split(path)
    descriptor = os.open(parent, os.O_PATH)
    held = f"/proc/self/fd/{descriptor}"
    try:
        if os.readlink(held) != parent:
            raise FileNotFoundError(path)
        if not os.access(held, os.W_OK):
            os.chmod(held, os.stat(held).st_mode | stat.S_IWUSR)
        yield os.path.join(held, name)
    finally:
        os.close(descriptor)
