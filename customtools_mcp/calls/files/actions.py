"""The actions of `bundled:files`, and what one client knows of the files."""

import os
import stat
from typing import NamedTuple

import anyio.to_thread

from customtools_mcp.calls.files import editing, guards, reading
from customtools_mcp.calls.files.in_git import git_holds
from customtools_mcp.calls.files.places import Place, patiently, reach
from customtools_mcp.calls.files.reading import END, START, Position
from customtools_mcp.calls.files.text import TextFile, codec_named, encoded, version_of
from customtools_mcp.calls.prepared_call import PreparedCall
from customtools_mcp.failures import Refusal
from customtools_mcp.state.host import Host


class KnownVersion(NamedTuple):
    """What a client knows of one version of a file."""

    version: str
    up_to: Position = START  # It has read or written all that comes before this.
    is_own: bool = False  # It made the file, and all changes since.


class Actions:
    """One call's. `known` is its client's, by real path."""

    def __init__(self, prepared: PreparedCall, known: dict[str, KnownVersion], host: Host) -> None:
        self._prepared = prepared
        self._plan = prepared.plan
        self._known = known
        self._host = host

    async def read(
        self,
        path: str,
        start_line: str = "1",
        end_line: str | None = None,
        *,
        start_column: str = "1",
        encoding: str | None = None,
    ) -> str:
        checked = guards.checked(self._plan, path)
        guards.refuse_secrets(checked)
        start = Position(max(int(start_line), 1), max(int(start_column), 1))
        last_line = int(end_line or END.line)
        with reach(checked.target) as place, place.open() as opened:
            file = TextFile(opened, encoding)
            page = await reading.page_of(file, start, last_line, self._prepared.secrets)
        known = self._knowledge(checked.target, file.version)
        if start <= known.up_to < page.next:
            self._known[checked.target] = known._replace(up_to=page.next)
        return page.text

    async def list(self, path: str) -> str:
        with reach(guards.checked(self._plan, path).target) as place:
            return await reading.listing_of(place)

    async def write(self, path: str, *, encoding: str | None = None) -> str:
        checked = guards.to_change(self._plan, path)
        content, umask = (self._plan.stdin or b"").decode(), self._host.umask
        with reach(checked.target, umask) as place:
            if place.status() is None:
                with place.creating(0o666 & ~umask) as new:
                    new.write(encoded(content, codec_named(encoding)))
                self._known[checked.target] = KnownVersion(_version_at(place), END, is_own=True)
                return f"Created {path}"
            guards.refuse_secrets(checked)
            with place.open() as opened:
                file = TextFile(opened, encoding)
                known = self._knowledge(checked.target, file.version)
                if file.status.st_size and known.up_to != END:
                    raise Refusal(self._why_unknown(checked.target, known))
                async with editing.replacing(place, file.status) as draft:
                    await editing.write_over(file, content, draft.file)
                    opened.close()  # Windows replaces no open file.
                    version = _version_of_draft(draft)
        self._known[checked.target] = KnownVersion(version, END, known.is_own)
        return f"Wrote {path}{_note_on_links(file)}"

    async def replace(
        self,
        path: str,
        old_text: str,
        new_text: str,
        *,
        replace_all: bool = False,
        encoding: str | None = None,
    ) -> str:
        checked = guards.to_change(self._plan, path)
        guards.refuse_secrets(checked)
        with reach(checked.target) as place, place.open() as opened:
            file = TextFile(opened, encoding)
            async with editing.replacing(place, file.status) as draft:
                where = await editing.replace(file, old_text, new_text, draft.file, everywhere=replace_all)
                opened.close()
                version = _version_of_draft(draft)
        known = self._knowledge(checked.target, file.version)
        if known.up_to == END:
            self._known[checked.target] = known._replace(version=version)
        return f"Changed {path} at {where}{_note_on_links(file)}"

    async def move(self, path: str, to: str) -> str:
        source, destination = guards.to_change(self._plan, path), guards.to_change(self._plan, to)
        guards.refuse_secrets(source)
        with reach(source.entry) as old, reach(destination.entry, self._host.umask) as new:
            if new.status():
                raise Refusal(f"{to} exists, and nothing is overwritten")
            # The empty file claims the name. No folder can be renamed over it.
            with new.creating(0o600) as claim:
                claim.close()
                await patiently(lambda: old.rename(new))
        self._known.pop(destination.entry, None)
        if source.entry in self._known:
            self._known[destination.entry] = self._known.pop(source.entry)
        return f"Moved {path} to {to}"

    async def delete(self, path: str) -> str:
        real = self._to_delete(path)
        with reach(real) as place:
            version = _version_at(place)
            is_approved = version == self._prepared.approved_version
            if not (is_approved or await self._is_replaceable(real, place, version)):
                raise Refusal("git doesn't hold it as it is now, so the user must be asked. Call again")

            def remove() -> None:
                if _version_at(place) != version:
                    raise Refusal("it changed while it was being deleted")
                place.remove()

            status = place.status()
            await patiently(remove, status.st_size if status else 0)
        self._known.pop(real, None)
        return f"Deleted {path}"

    async def version_at_stake(self, path: str) -> str | None:
        """Return the version that deleting a file would lose for good, if it would."""
        real = self._to_delete(path)
        with reach(real) as place:
            version = _version_at(place)
            return None if await self._is_replaceable(real, place, version) else version

    def _to_delete(self, path: str) -> str:
        checked = guards.to_change(self._plan, path)
        guards.refuse_secrets(checked)
        return checked.entry

    async def _is_replaceable(self, real: str, place: Place, version: str) -> bool:
        if self._knowledge(real, version).is_own:
            return True
        if _is_link(place):
            return False
        with place.open() as file:
            return await anyio.to_thread.run_sync(git_holds, real, file, self._plan, self._host.environ)

    def _knowledge(self, real: str, version: str) -> KnownVersion:
        known = self._known.get(real)
        return known if known and known.version == version else KnownVersion(version)

    def _why_unknown(self, real: str, known: KnownVersion) -> str:
        if known.up_to != START:
            return f"you have not read it from line {known.up_to.line} on. Read the rest, or use replace_text"
        if real in self._known:
            return "it has changed since you last read it. Read it again"
        return "it exists, and you have not read it from its start. Read it first"


def _is_link(place: Place) -> bool:
    status = place.status()
    return status is not None and stat.S_ISLNK(status.st_mode)


def _version_at(place: Place) -> str:
    if _is_link(place):
        return f"link to {os.readlink(place.name, dir_fd=place.folder)}"
    with place.open() as file:
        return version_of(file)


def _version_of_draft(draft: editing.Draft) -> str:
    """It is taken before the draft is in place, after which a person may change it at any time."""
    draft.file.close()
    return _version_at(draft.place)


def _note_on_links(file: TextFile) -> str:
    if file.status.st_nlink < 2:
        return ""
    return "\n[It had other hard links. They keep the old text, and are now a separate file]"
