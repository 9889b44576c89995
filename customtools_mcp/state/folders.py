"""Where the product's own files live."""

import os
from pathlib import Path
from typing import NamedTuple

import platformdirs

from customtools_mcp import NAME


class Folders(NamedTuple):
    config: Path
    state: Path

    @classmethod
    def current(cls) -> "Folders":
        config = platformdirs.user_config_path(NAME, appauthor=False)
        chosen = os.environ.get("CUSTOMTOOLS_STATE")
        if chosen:
            return cls(config, Path(chosen).absolute())
        # macOS and Windows give config and state the same folder, and a sandbox must hide only the state.
        return cls(config, platformdirs.user_state_path(NAME, appauthor=False) / "state")

    @property
    def default_definitions_file(self) -> Path:
        return self.config / "tools.yaml"

    def private(self, name: str = "") -> Path:
        """The state folder, or a folder in it, created for its owner alone."""
        self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.state / name).mkdir(mode=0o700, exist_ok=True)
        return self.state / name
