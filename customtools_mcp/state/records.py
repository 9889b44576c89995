"""Reading the small records in the state folder. Each is a JSON list of its fields."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

_Record = TypeVar("_Record")


def read_record(file: Path, build: Callable[..., _Record]) -> _Record | None:
    """Return what `build` makes of a file's fields, or None if the file is missing or damaged."""
    try:
        fields = json.loads(file.read_bytes())
        return build(*fields) if isinstance(fields, list) else None
    except (OSError, ValueError, TypeError, RecursionError):
        return None
