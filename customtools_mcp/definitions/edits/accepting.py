"""A person's own edit is accepted as it is written. Somebody else's, already waiting in the same file, is not."""

import json
from collections.abc import Collection
from contextlib import suppress

from customtools_mcp.definitions.documents import Document, read_document
from customtools_mcp.definitions.versions import (
    FILE_SETTINGS,
    NO_FACTS,
    SAFEGUARDS,
    SERVER_SETTINGS,
    keeps_safeguards,
    subject_of,
    versions_in,
)
from customtools_mcp.failures import Refusal
from customtools_mcp.state.accepted import Accepted, Version
from customtools_mcp.state.folders import Folders


def accept_edit(before: Document, content: bytes, folders: Folders, replaced: Collection[str] = ()) -> None:
    """Call this just before `content` is written. `replaced` names the tools that the edit gives whole."""
    accepted = Accepted(folders)
    if not accepted.covers(before.file):  # It will be accepted whole when it is first served.
        return
    old = versions_in(before)
    new = versions_in(read_document(before.file, content, before))
    waiting = {subject for subject, version in old.items() if not _was_accepted(version, accepted)}
    for declaration in before.declarations:
        if declaration.definition is None:
            waiting.add(f"shell {declaration.name}" if declaration.is_shell else subject_of(str(declaration.name)))
    if before.own_diagnostics:
        waiting |= {FILE_SETTINGS, SERVER_SETTINGS}
    whole = set(map(subject_of, replaced))
    may_be_renamed = bool(waiting - new.keys())

    def is_the_persons(version: Version) -> bool:
        if version.subject in whole:
            return True
        if version.subject in old:
            return version.subject not in waiting and version != old[version.subject]
        return version.subject not in waiting and not may_be_renamed

    with suppress(OSError, Refusal):  # The change then waits for a yes, like any other.
        for subject in old.keys() & new.keys():
            # Or the model could turn it on again, since that version was once accepted.
            if _is_disabled(new[subject]) and not _is_disabled(old[subject]):
                accepted.withdraw(new[subject].file, subject)
        accepted.add(filter(is_the_persons, new.values()))


def _is_disabled(version: Version) -> bool:
    return json.loads(version.facts).get("enabled") is False


def _was_accepted(version: Version, accepted: Accepted) -> bool:
    earlier = accepted.versions(version.file, version.subject)
    if version.subject == SAFEGUARDS:
        return not earlier or keeps_safeguards(earlier[-1], json.loads(version.facts))
    if not earlier and version.subject in (FILE_SETTINGS, SERVER_SETTINGS):
        return version.facts == NO_FACTS
    facts = json.loads(version.facts)
    facts.pop("enabled", None)  # Disabling needs no yes.
    return version.facts in earlier or json.dumps(facts, sort_keys=True) in earlier
