"""The secrets in a project's dotenv files, which nobody declared and the model can write."""

import logging
import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from customtools_mcp.paths import is_within
from customtools_mcp.results.redaction.recognition import Findings
from customtools_mcp.state.credentials import parse_dotenv
from customtools_mcp.state.project_dotenv import (
    MOST_BYTES,
    MOST_FILES,
    dotenv_files_in,
    read_start,
)
from customtools_mcp.state.stamps import Stamp, stamp_of

# Each secret costs memory, and time in every result.
_MOST_SECRETS_OF_A_FILE = 500
_MOST_SECRETS = 1500

_log = logging.getLogger(__name__)


class _File(NamedTuple):
    stamp: Stamp | None  # None if it must be read again.
    findings: Findings
    is_cut: bool


class ProjectSecrets:
    """Follows the files of the workspace and of the latest call's folder, at one stat for each."""

    def __init__(self) -> None:
        self.findings = Findings()  # With those of earlier versions, while there is room.
        self._folders: Sequence[str] = ()
        self._hidden: Callable[[], Sequence[str]] = tuple
        self._listings: dict[str, tuple[Stamp | None, list[str]]] = {}  # By folder.
        self._files: dict[str, _File] = {}  # By path.
        self._warned: set[str] = set()

    def watch(self, workspace: str, folder: str, hidden: Callable[[], Sequence[str]]) -> None:
        self._folders = [workspace] if folder == workspace else [workspace, folder]
        self._hidden = hidden

    def refresh(self) -> bool:
        """Take in what has appeared or changed. Return whether `findings` are new."""
        self._listings = {folder: self._listing_of(folder) for folder in self._folders}
        files, has_news = {}, False
        for _, paths in self._listings.values():
            for path in paths:
                stamp, known = stamp_of(path), self._files.get(path)
                if stamp and known and known.stamp == stamp:
                    files[path] = known
                    continue
                files[path] = self._read(path, stamp)
                has_news = has_news or not known or known.findings is not files[path].findings
        self._files = files
        if not has_news:
            return False
        self._warn_of_cut_files()
        return self._merge()

    def _listing_of(self, folder: str) -> tuple[Stamp | None, list[str]]:
        stamp = stamp_of(folder)
        known = self._listings.get(folder)
        if stamp and known and known[0] == stamp:
            return known
        return _if_settled(stamp), dotenv_files_in(folder)[:MOST_FILES]

    def _read(self, path: str, stamp: Stamp | None) -> _File:
        real = os.path.realpath(path)
        is_the_projects = real == path and is_within(path, self._folders[0])
        # What gets redacted would tell the model whether it has guessed a hidden file's text.
        may_read = is_the_projects or not is_within(real, *self._hidden())
        findings, is_cut = _findings_in(read_start(real) if may_read else "")
        is_long = stamp is not None and stamp.size > MOST_BYTES
        return _File(_if_settled(stamp), findings, is_cut or is_long)

    def _warn_of_cut_files(self) -> None:
        """A log line is redacted, which calls `refresh` again, so the files are noted first."""
        for path, file in self._files.items():
            if file.is_cut and path not in self._warned:
                self._warned.add(path)
                _log.warning("%s holds too much for all of it to be redacted", path)

    def _merge(self) -> bool:
        merged = Findings()
        for file in self._files.values():
            merged.take_from(file.findings, _MOST_SECRETS)
        merged.take_from(self.findings, _MOST_SECRETS)
        is_new = merged != self.findings
        self.findings = merged
        return is_new


def _if_settled(stamp: Stamp | None) -> Stamp | None:
    return stamp if stamp and stamp.is_settled else None


@lru_cache(maxsize=2 * MOST_FILES)
def _findings_in(text: str) -> tuple[Findings, bool]:
    """Return the secrets that fit, and whether there were more."""
    found, kept = Findings(), Findings()
    if text:
        dotenv = parse_dotenv(text)
        found.add_dotenv(dotenv.text, dotenv.entries, set())
    kept.take_from(found, _MOST_SECRETS_OF_A_FILE)
    return kept, len(kept) < len(found)
