"""Where the product's own files live."""

import os
from pathlib import Path

import platformdirs

from customtools_mcp import NAME


def default_definitions_file() -> Path:
    return platformdirs.user_config_path(NAME, appauthor=False) / "tools.yaml"


def state_folder() -> Path:
    if chosen := os.environ.get("CUSTOMTOOLS_STATE"):
        return Path(chosen).absolute()
    # macOS and Windows give config and state the same folder, and a sandbox must hide only the state.
    return platformdirs.user_state_path(NAME, appauthor=False) / "state"


def private_folder(name: str = "") -> Path:
    """The state folder, or a folder in it, created for its owner alone."""
    root = state_folder()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    (root / name).mkdir(mode=0o700, exist_ok=True)
    return root / name
