"""A person's own edit is accepted as it is written. Somebody else's, already waiting in the same file, is not."""

import json
from collections.abc import Collection
from contextlib import suppress

from customtools_mcp.definitions import versions
from customtools_mcp.definitions.documents import Document, read_document
from customtools_mcp.definitions.versions import FILE_SETTINGS, SERVER_SETTINGS, subject_of
from customtools_mcp.failures import Refusal
from customtools_mcp.state.accepted import Accepted, Version
from customtools_mcp.state.folders import Folders


def accept_edit(before: Document, content: bytes, folders: Folders, replaced: Collection[str] = ()) -> None:
    """Call this just before `content` is written. `replaced` names the tools that the edit gives whole."""
    accepted = Accepted(folders)
    if not accepted.covers(before.file):  # It will be accepted whole when it is first served.
        return
    old = versions.versions_in(before)
    new = versions.versions_in(read_document(before.file, content, before))
    waiting = {subject for subject, version in old.items() if not _was_accepted(version, accepted)}
    for declaration in before.declarations:
        if declaration.definition is None:
            waiting.add(f"shell {declaration.name}" if declaration.is_shell else subject_of(str(declaration.name)))
    if before.own_diagnostics:
        waiting |= {FILE_SETTINGS, SERVER_SETTINGS}
    if waiting - new.keys():  # What waited may be back under another name.
        waiting |= new.keys() - old.keys()
    whole = set(map(subject_of, replaced))

    with suppress(OSError, Refusal):  # The change then waits for a yes, like any other.
        removed = [(subject, None) for subject in old.keys() - new.keys()]
        accepted.append(versions.real_path(before.file), removed)
        own = []
        for subject, version in new.items():
            if subject in whole or (subject not in waiting and version != old.get(subject)):
                own.append(version)
            elif subject not in old or not versions.has_same_guards(version, old[subject].facts):
                # It still waits, but undoing the other edit must not undo the person's.
                versions.forget_unlike(version, accepted)
        versions.accept(own, accepted)


def _was_accepted(version: Version, accepted: Accepted) -> bool:
    facts = json.loads(version.facts)
    facts.pop("enabled", None)  # Disabling needs no yes.
    when_on = version._replace(facts=json.dumps(facts, sort_keys=True))
    return versions.is_accepted(version, accepted) or versions.is_accepted(when_on, accepted)
