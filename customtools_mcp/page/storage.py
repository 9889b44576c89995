"""What outlasts a run of `ui`. A browser's own storage would not: it goes by the port, which can change."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from customtools_mcp.definitions.sources import Sources
from customtools_mcp.page.draft import Draft
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.writing import write_atomically


class Preferences(BaseModel):
    language: Literal["en", "zh"] | None = None
    theme: Literal["light", "dark"] | None = None


class Storage:
    """The page works without it, so a full disk or a damaged file is passed over."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders

    def preferences(self) -> Preferences:
        try:
            return Preferences.model_validate_json(self._path("preferences").read_bytes())
        except (OSError, ValidationError):
            return Preferences()

    def prefer(self, **choices: object) -> None:
        preferences = self.preferences().model_copy(update=choices)
        self._write("preferences", preferences.model_dump_json())

    def last_port(self, sources: Sources) -> int:
        """0 if there has been none."""
        try:
            port = int(self._path(_name("port", *sources.paths)).read_bytes())
        except (OSError, ValueError):
            return 0
        return port if 0 < port < 65536 else 0

    def note_port(self, sources: Sources, port: int) -> None:
        self._write(_name("port", *sources.paths), str(port))

    def draft_of(self, file: Path) -> Draft | None:
        try:
            draft = Draft.model_validate_json(self._path(_name("draft", file)).read_bytes())
        except (OSError, ValidationError):
            return None
        return draft.model_copy(update={"file": str(file)})

    def keep(self, draft: Draft) -> None:
        self._write(_name("draft", Path(draft.file)), json.dumps(draft.model_dump()))

    def drop(self, file: Path, draft_id: str) -> None:
        """Unless the draft that is kept is another tab's."""
        kept = self.draft_of(file)
        if kept is not None and kept.id == draft_id:
            with suppress(OSError):
                self._path(_name("draft", file)).unlink()

    def _write(self, name: str, text: str) -> None:
        with suppress(OSError):
            write_atomically(self._path(name), text.encode(), durable=False)

    def _path(self, name: str) -> Path:
        return self._folders.private("page") / f"{name}.json"


def _name(kind: str, *paths: Path) -> str:
    digest = hashlib.sha256(b"\0".join(os.fsencode(path.resolve()) for path in paths)).hexdigest()
    return f"{kind}-{digest[:32]}"
