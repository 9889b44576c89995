"""What the page does with the definitions files. Each answer comes from the draft that is sent, and from the disk."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from customtools_mcp.catalog.availability import missing_programs
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.diagnostics import Diagnostic
from customtools_mcp.definitions.documents import Document, read_document
from customtools_mcp.definitions.edits.drafts import Set
from customtools_mcp.definitions.edits.saving import edit_file, revision_of
from customtools_mcp.definitions.sources import Sources, is_definitions_name, read_file, read_used_file
from customtools_mcp.failures import Refusal
from customtools_mcp.page.activity import Waiting, latest_calls, tools_outside, troubled_tools
from customtools_mcp.page.applying import SETTINGS, Card, edits_by_card
from customtools_mcp.page.cards import cards_of, open_cards
from customtools_mcp.page.carrying_over import carry_over
from customtools_mcp.page.draft import Changes, Draft
from customtools_mcp.page.review import Review
from customtools_mcp.page.storage import Preferences, Storage
from customtools_mcp.page.transfer import export_text
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host


class Editor:
    def __init__(self, sources: Sources, workspace: Workspace, host: Host) -> None:
        self._sources = sources
        self._workspace = workspace
        self._host = host
        self._storage = Storage(host.folders)
        self._waiting = Waiting(host.folders)
        # These two only save reading the same text again.
        self._snapshot = Snapshot.load(sources)
        self._base: Document | None = None

    def open(self, file: str | None = None, draft: Draft | None = None) -> dict[str, Any]:
        """A file with its unsaved draft: the tab's own, or else the one that was kept."""
        files = self._files() if file is None else [self._own(file)]
        for unsaved in (draft, *map(self._storage.draft_of, files)):
            if unsaved is not None:
                with suppress(Refusal):  # It is for other files, or is damaged.
                    return self._resumed(unsaved)
        return self._as_on_disk(files[0])

    def discard(self, draft: Draft) -> dict[str, Any]:
        file = self._own(draft.file)
        self._storage.drop(file, draft.id)
        return self._as_on_disk(file)

    def review(self, draft: Draft) -> dict[str, Any]:
        review = self._review(draft)
        if review.is_changed or draft.sent:
            self._storage.keep(draft)
        else:
            self._storage.drop(Path(draft.file), draft.id)
        edits = edits_by_card(draft)
        opened = [card for card, edit in edits.items() if edit.open and not edit.removed]
        missing = self._missing_programs(review, opened)
        findings = [*review.findings(), *map(review.at_its_card, missing)]
        return {
            "changed": review.is_changed,
            "findings": [finding._asdict() for finding in findings],
            "loosenings": review.loosenings(self._workspace, self._host),
            "outcome": review.outcome(self._workspace, self._host),
            "cards": open_cards(review.applied, [*opened, SETTINGS]),
        }

    def export(self, draft: Draft, card: Card | None = None) -> str:
        tools = self._review(draft).declarations()
        if card is None:
            return export_text(tools.values(), alone=False)
        if card not in tools:
            raise Refusal("the draft has no such tool")
        return export_text([tools[card]], alone=True)

    def save(self, draft: Draft, seen: list[str]) -> dict[str, Any]:
        """Nothing is written until `seen` has the id of each way in which the draft loosens a tool."""
        file, base, review = self._own(draft.file), self._base_of(draft), self._review(draft)
        for finding in review.findings():
            if finding.severity == "error":
                raise Refusal(f"nothing was written: {finding.message}")
        loosenings = review.loosenings(self._workspace, self._host)
        is_current = revision_of(read_file(file)) == draft.revision
        if is_current and any(each["id"] not in seen for each in loosenings):
            return {"loosenings": loosenings}
        operations = [] if review.document is base else [Set((), review.document.root)]
        folders = self._host.folders
        written = edit_file(file, lambda _: operations, folders, revision=draft.revision, earlier=base)
        self._storage.drop(file, draft.id)
        return {"written": str(written)}

    def carry_over(self, draft: Draft, answers: dict[str, bool]) -> dict[str, Any]:
        """The draft as one of the file as it is now, or else what has to be asked first."""
        file, base = self._own(draft.file), self._base_of(draft)
        on_disk = self._on_disk(file)
        theirs = on_disk.documents[file]
        if not _is_readable(theirs):
            return {"unreadable": [each.headline() for each in theirs.own_diagnostics]}
        changes, questions, was_saved = carry_over(draft, base, theirs, answers)
        if questions:
            return {"questions": [{**each._asdict(), "id": each.id} for each in questions]}
        opening = self._described(theirs, revision_of(on_disk.contents[file]), changes)
        return {"opening": opening, "wasSaved": was_saved}

    def pulse(self, file: str, names: list[str], filtering: bool = False) -> dict[str, Any]:
        """What has happened outside the page."""
        path = self._own(file)
        on_disk = self._on_disk(path)
        contents = {**on_disk.used_contents, **on_disk.contents}
        revisions = {str(each): revision_of(content) for each, content in contents.items()}
        return {
            "revision": revisions.pop(str(path)),
            "otherFiles": revisions,
            "otherTools": tools_outside(path, on_disk) if filtering else [],
            "troubled": troubled_tools(path, self._host.folders),
            "waiting": self._waiting.changes(on_disk),
            "calls": latest_calls(names, self._host.folders),
        }

    def preferences(self, chosen: Preferences | None = None) -> dict[str, Any]:
        if chosen is not None:
            self._storage.prefer(**chosen.model_dump(exclude_unset=True))
        return self._storage.preferences().model_dump()

    def _files(self) -> list[Path]:
        return self._sources.files() or [self._sources.file_for_new_tools()]

    def _own(self, file: str) -> Path:
        """A file that has gone from a config folder still counts, so that its draft isn't stranded."""
        path = Path(file)
        was_in_a_folder = path.parent in self._sources.paths and is_definitions_name(path.name)
        if path not in self._files() and not was_in_a_folder:
            raise Refusal(f"{file} is not one of the definitions files")
        return path

    def _on_disk(self, file: Path) -> Snapshot:
        contents = {each: read_file(each) for each in dict.fromkeys([*self._files(), file])}
        are_current = all(each.is_current(read_used_file) for each in self._snapshot.documents.values())
        if contents != self._snapshot.contents or not are_current:
            self._snapshot = self._snapshot.following(contents)
        return self._snapshot

    def _base_of(self, draft: Draft) -> Document:
        file = self._own(draft.file)
        content = self._snapshot.contents.get(file)
        if content is not None and revision_of(content) == draft.revision:
            self._base = self._snapshot.documents[file]
        else:
            earlier = self._base if self._base and self._base.file == file else None
            self._base = read_document(file, draft.base.encode(errors="replace"), earlier)
        return self._base

    def _review(self, draft: Draft) -> Review:
        base = self._base_of(draft)
        return Review(draft, base, self._on_disk(base.file))

    def _missing_programs(self, review: Review, cards: list[Card]) -> list[Diagnostic]:
        """Looking for programs takes the disk, so it is done only for the cards in view."""
        tools = review.declarations()
        valid = [tools[card] for card in cards if tools[card].definition]
        if not valid:
            return []
        in_view = replace(review.document, declarations=valid)
        snapshot = Snapshot(self._sources, documents={in_view.file: in_view})
        return list(missing_programs(snapshot, self._workspace, self._host))

    def _as_on_disk(self, file: Path) -> dict[str, Any]:
        on_disk = self._on_disk(file)
        revision = revision_of(on_disk.contents[file])
        return self._described(on_disk.documents[file], revision, Changes())

    def _resumed(self, draft: Draft) -> dict[str, Any]:
        sent = [changes.model_dump() for changes in draft.sent]
        opening = self._described(self._base_of(draft), draft.revision, draft)
        return {**opening, "id": draft.id, "sent": sent}

    def _described(self, document: Document, revision: str, changes: Changes) -> dict[str, Any]:
        return {
            "file": str(document.file),
            "files": [str(file) for file in self._files()],
            "revision": revision,
            "base": document.source.text,
            "isReadable": _is_readable(document),
            **cards_of(document, changes),
        }


def _is_readable(document: Document) -> bool:
    return document.root is not None or not document.own_diagnostics
