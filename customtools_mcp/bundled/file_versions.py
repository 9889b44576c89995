"""What a path holds, on disk or in a commit, and how one such version differs from another."""

import difflib
import hashlib
import os
import stat
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.failures import visible


class FileVersion(NamedTuple):
    kind: str  # "file", "executable file", "symlink" or "no file".
    content: bytes

    @classmethod
    def on_disk(cls, path: str) -> "FileVersion":
        """Like git, it doesn't look through a symlink on the way."""
        folder = os.path.dirname(os.path.abspath(path))
        if os.path.realpath(folder) != folder:
            return ABSENT
        if os.path.islink(path):
            return cls("symlink", os.fsencode(os.readlink(path)))
        if not os.path.isfile(path):
            return ABSENT
        is_executable = os.stat(path).st_mode & stat.S_IXUSR
        return cls("executable file" if is_executable else "file", Path(path).read_bytes())

    def write_to(self, path: str) -> None:
        file = Path(path)
        file.unlink(missing_ok=True)
        if self == ABSENT:
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        if self.kind == "symlink":
            file.symlink_to(os.fsdecode(self.content))
            return
        file.touch(0o777 if self.kind == "executable file" else 0o666)
        file.write_bytes(self.content)

    def digest(self) -> str:
        """Line ends and the executable bit don't count, since git adapts them to the system."""
        kind = self.kind.removeprefix("executable ")
        return hashlib.sha256(kind.encode() + b"\0" + self._with_plain_line_ends()).hexdigest()

    def diff_from(self, old: "FileVersion", path: str) -> list[str]:
        """A unified diff, in which no content can pose as a line of its own."""
        heading = [f"--- {visible(path)} ({old.kind})", f"+++ {visible(path)} ({self.kind})"]
        hunks = list(difflib.unified_diff(old._lines(), self._lines(), lineterm=""))[2:]
        return heading + hunks

    def _lines(self) -> list[str]:
        if not self.content:
            return []
        text = self._with_plain_line_ends().decode(errors="backslashreplace")
        return [visible(line, keep="\t") for line in text.removesuffix("\n").split("\n")]

    def _with_plain_line_ends(self) -> bytes:
        return self.content.replace(b"\r\n", b"\n")


ABSENT = FileVersion("no file", b"")
