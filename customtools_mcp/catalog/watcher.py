"""Following the definitions files as they are saved.

File events only say when to look. What changed is always decided by comparing content, so it doesn't matter how an
editor saves, and a slow poll covers file systems that send no events.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

import anyio
import watchfiles
from pydantic.alias_generators import to_camel

from customtools_mcp.catalog.catalog import Catalog
from customtools_mcp.catalog.changes import drops_a_guard, is_breaking
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.model import ServerSettings
from customtools_mcp.definitions.sources import Contents, read_used_file, same_contents
from customtools_mcp.paths import identity_of, links_and_target

MID_SAVE_SECONDS = 2.0
CONFIRM_SECONDS = 0.15
POLL_SECONDS = 2.0
_REREAD_SECONDS = 0.05


class Watcher:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._stirred = anyio.Event()
        self._looking = anyio.Lock(fast_acquire=True)
        self._identities = _identities(catalog.snapshot)
        self._suspect_since: dict[Path, float] = {}

    async def run(self) -> None:
        while True:
            places, stop = _places(self._catalog.snapshot), anyio.Event()
            async with anyio.create_task_group() as listening:
                listening.start_soon(self._listen, places, stop)
                try:
                    await anyio.lowlevel.checkpoint()  # The watch is set before the look, so no save falls between.
                    await self._follow(places)
                finally:
                    stop.set()  # Its thread can't be cancelled.

    async def _follow(self, places: set[Path]) -> None:
        """Until other places need watching."""
        while places == _places(self._catalog.snapshot):
            self._stirred = anyio.Event()
            await self.look()
            with anyio.move_on_after(_REREAD_SECONDS if self._suspect_since else POLL_SECONDS):
                await self._stirred.wait()

    async def _listen(self, places: set[Path], stop: anyio.Event) -> None:
        folders = {place.parent for place in places}
        folders.update(filter(os.path.isdir, places))
        names = set(map(str, places))

        def is_ours(_change: watchfiles.Change, path: str) -> bool:
            return path in names or os.path.dirname(path) in names

        with suppress(OSError, RuntimeError):  # Out of watches, or a folder just went: the poll carries on.
            changes = watchfiles.awatch(
                *folders,
                watch_filter=is_ours,
                stop_event=stop,
                recursive=False,
                step=10,
                debounce=50,
                ignore_permission_denied=True,
            )
            async for _ in changes:
                self._stirred.set()

    async def look(self) -> None:
        """May be called while the watcher runs."""
        async with self._looking:
            await self._look()

    async def _look(self) -> None:
        old = self._catalog.snapshot
        contents = self._settled_contents()
        if _same(contents, (old.contents, old.used_contents)):
            return
        new = await anyio.to_thread.run_sync(old.following, *contents)
        # Half a file can be valid, so an edit that would do harm has to stay as it is for a while.
        deadline = time.monotonic() + self._confirmation_seconds(old, new)
        while time.monotonic() < deadline:
            await anyio.sleep(_REREAD_SECONDS)
            if not _same(self._settled_contents(), contents):
                self._stirred.set()
                return
        self._identities = _identities(new)
        self._catalog.publish(new)

    def _confirmation_seconds(self, old: Snapshot, new: Snapshot) -> float:
        for file, settings in old.settings_by_file.items():
            gone = settings.keys() - new.settings_by_file.get(file, settings).keys()
            if file not in self._suspect_since and ServerSettings.guard_keys().keys() & map(to_camel, gone):
                return MID_SAVE_SECONDS
        for name, entry in old.entries.items():
            now = new.served.get(name)
            if now is None or now.own_file in self._suspect_since:
                continue
            if entry.last_good and drops_a_guard(entry.last_good, now):
                return MID_SAVE_SECONDS
        if any(is_breaking(was, new.served.get(name)) for name, was in old.served.items()):
            return CONFIRM_SECONDS
        return 0 if old.sandbox == new.sandbox else CONFIRM_SECONDS

    def _settled_contents(self) -> tuple[Contents, Contents]:
        """What the files hold, except that one which looks half saved keeps its former content for a while."""
        snapshot, moment = self._catalog.snapshot, time.monotonic()
        before, now = snapshot.contents, snapshot.sources.read()
        used = {file: read_used_file(file) for file in snapshot.used_contents}
        all_before, all_now = snapshot.used_contents | before, used | now
        self._suspect_since = {
            file: self._suspect_since.get(file, moment)
            for file in all_before
            if self._looks_half_saved(file, all_before[file], all_now.get(file, b""))
        }
        held = {file for file, since in self._suspect_since.items() if moment - since < MID_SAVE_SECONDS}
        used |= {file: snapshot.used_contents[file] for file in held & used.keys()}
        held &= before.keys()
        order = now if held <= now.keys() else {**before, **now}  # One that has vanished keeps its place.
        settled = now | {file: before[file] for file in held}
        return {file: settled[file] for file in order if file in settled}, used

    def _looks_half_saved(self, file: Path, before: bytes | OSError, now: bytes | OSError) -> bool:
        if isinstance(before, OSError) or now == before:
            return False
        if isinstance(now, OSError) or not now.strip():
            return True
        # Rewritten in place, and so far only the start of what it was. A file that was renamed over is whole.
        return before.startswith(now) and identity_of(str(file)) == self._identities.get(file)


def _identities(snapshot: Snapshot) -> dict[Path, object]:
    return {file: identity_of(str(file)) for file in [*snapshot.contents, *snapshot.used_contents]}


def _same(one: tuple[Contents, Contents], other: tuple[Contents, Contents]) -> bool:
    return all(map(same_contents, one, other))


def _places(snapshot: Snapshot) -> set[Path]:
    """Each entry that matters. For one whose folder doesn't exist yet, the first folder on its way that is missing."""
    places = set()
    for path in {*snapshot.sources.paths, *snapshot.sources.files(), *snapshot.used_files}:
        for step in links_and_target(path):
            place = step
            while place != place.parent and not os.path.isdir(place.parent):
                place = place.parent
            places.add(place)
    return places
