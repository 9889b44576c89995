"""The files as the page opened them. A draft is always judged against its own revision, whatever happened since."""

from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.edits.drafts import Set
from customtools_mcp.definitions.edits.files import Stale, edit_file, revision_of
from customtools_mcp.definitions.sources import Sources, read_file
from customtools_mcp.failures import Refusal
from customtools_mcp.page.activity import latest_calls, troubled_tools
from customtools_mcp.page.cards import settings_card, tool_card, tools_of
from customtools_mcp.page.rebasing import footings
from customtools_mcp.page.review import Review
from customtools_mcp.page.transfer import export_text
from customtools_mcp.page.wire import Draft
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.state.host import Host

_REVISIONS_KEPT = 8


class Desk:
    def __init__(self, sources: Sources, workspace: Workspace, host: Host) -> None:
        self._host = host
        self._sources = sources
        self._workspace = workspace
        self._latest = Snapshot.load(sources)
        self._opened: dict[tuple[str, str], Snapshot] = {}  # By file and revision, least recently used first.

    def open(self, file: str | None = None) -> dict[str, Any]:
        files = self._files()
        path = files[0] if file is None else self._own(file)
        self._latest = self._latest.following({each: read_file(each) for each in files})
        document, revision = self._latest.documents[path], revision_of(self._latest.contents[path])
        self._keep(str(path), revision, self._latest)
        return {
            "file": str(path),
            "files": list(map(str, files)),
            "revision": revision,
            "isReadable": document.root is not None or not document.own_diagnostics,
            "tools": list(map(tool_card, tools_of(document))),
            "settings": settings_card(document),
        }

    def review(self, draft: Draft) -> dict[str, Any]:
        return Review(draft, self._base_of(draft)).as_json(self._workspace, self._host)

    def export(self, draft: Draft, position: NonNegativeInt | None = None) -> str:
        document = Review(draft, self._base_of(draft)).document
        tools = document.declarations[: len(tools_of(document))]
        if position is not None and position >= len(tools):
            raise Refusal(f"the draft has no tool number {position + 1}")
        return export_text(tools if position is None else [tools[position]], alone=position is not None)

    def save(self, draft: Draft) -> dict[str, Any]:
        base, file = self._base_of(draft), self._own(draft.file)
        review = Review(draft, base)
        if errors := [finding.message for finding in review.findings() if finding.severity == "error"]:
            raise Refusal(f"nothing was written: {errors[0]}")
        root = review.drafted.root
        operations = [] if root is base.documents[file].root else [Set((), root)]
        written = edit_file(
            file, lambda _: operations, self._host.folders, revision=draft.revision, earlier=base.documents[file]
        )
        return {**self.open(draft.file), "written": str(written)}

    def rebase(self, draft: Draft) -> dict[str, Any]:
        """The file as it is now, and where each of the draft's edits would stand in it."""
        file = self._own(draft.file)
        old = self._base_of(draft).documents[file]
        opening = self.open(draft.file)
        found = footings(draft.tools, old, self._latest.documents[file])
        return {**opening, "footings": [footing._asdict() for footing in found]}

    def pulse(self, file: str, names: list[str]) -> dict[str, Any]:
        """What has happened outside the page."""
        path = Path(file)
        revision = revision_of(read_file(path)) if path in self._files() else None
        return {
            "revision": revision,
            "troubled": troubled_tools(path, self._host.folders),
            "calls": latest_calls(names, self._host.folders),
        }

    def _files(self) -> list[Path]:
        return self._sources.files() or [self._sources.file_for_new_tools()]

    def _own(self, file: str) -> Path:
        if Path(file) not in self._files():
            raise Refusal(f"{file} is not one of the definitions files")
        return Path(file)

    def _base_of(self, draft: Draft) -> Snapshot:
        if (base := self._opened.get((draft.file, draft.revision))) is None:
            raise Stale(f"revision {draft.revision} of {draft.file} is not open here; reload the page")
        self._keep(draft.file, draft.revision, base)
        return base

    def _keep(self, file: str, revision: str, snapshot: Snapshot) -> None:
        others = [entry for entry in self._opened.items() if entry[0] != (file, revision)]
        self._opened = dict([*others, ((file, revision), snapshot)][-_REVISIONS_KEPT:])
