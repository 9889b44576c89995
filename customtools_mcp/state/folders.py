"""Where the product's own files live."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from customtools_mcp import NAME

TEMP = "temp"  # In the state folder, for scratch folders.


class Folders(NamedTuple):
    config: Path
    state: Path

    @classmethod
    def current(cls) -> "Folders":
        config = platformdirs.user_config_path(NAME, appauthor=False)
        chosen = os.environ.get("CUSTOMTOOLS_STATE")
        if chosen:
            return cls(config, Path(chosen).absolute())
        # macOS and Windows give config and state one folder, and a sandbox hides only the state.
        return cls(config, platformdirs.user_state_path(NAME, appauthor=False) / "state")

    @property
    def default_definitions_file(self) -> Path:
        return self.config / "tools.yaml"

    def private(self, name: str = "") -> Path:
        """Return the state folder, or a folder in it, after creating it for its owner alone."""
        folder = self.state / name
        if not folder.is_dir():
            self.state.parent.mkdir(parents=True, exist_ok=True)
            for each in (self.state, folder):
                with suppress(FileExistsError):
                    make_private_folder(each)
        return folder

    def write_problem(self) -> str | None:
        """Try to write in the state folder, and return what went wrong, if anything did."""
        try:
            probe = self.private() / f".probe-{os.urandom(4).hex()}"
            try:
                probe.write_bytes(b"probe")
            finally:
                with suppress(OSError):
                    probe.unlink()
        except OSError as error:
            return f"the state folder {self.state} can't be written: {error.strerror}"
        return None


def make_private_folder(path: Path | str) -> None:
    """Create a folder that only this user can open."""
    if sys.platform == "win32":
        from customtools_mcp.state.windows_folders import make_folder_for_user

        make_folder_for_user(str(path))
    else:
        os.mkdir(path, 0o700)
