"""What a person accepts of a file: all that decides what runs, and none of its prose.

A yes holds until one is given to a version whose guard keys differ.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from customtools_mcp.definitions.documents import Definition, Document
from customtools_mcp.definitions.guard_keys import guards_in
from customtools_mcp.definitions.model import FileSettings, Guard, ServerSettings, Tool
from customtools_mcp.state.accepted import Accepted, Entry, Version

Facts = dict[str, Any]

FILE_SETTINGS = "settings"
SERVER_SETTINGS = "server settings"
SAFEGUARDS = "safeguards"  # A file's guard keys that bear on other files' tools too.
NO_FACTS = "{}"

_PROSE = ("name", "description", "whenToUse", "title", "examples")
_PARAMETER_PROSE = ("description", "patternHint")
_HARMLESS_SETTINGS = ("instructions", "authoring", "maxConcurrent")


def is_accepted(version: Version, accepted: Accepted) -> bool:
    history = accepted.history(version.file, version.subject)
    if history.last is None:  # A new file that sets nothing has no settings to accept.
        return version.subject in (FILE_SETTINGS, SERVER_SETTINGS, SAFEGUARDS) and version.facts == NO_FACTS
    if version.subject == SAFEGUARDS:  # They are all guard keys, so only the last yes counts.
        return history.held[-1:] == [version.facts]
    return version.facts in history.held


def accept(versions: Iterable[Version], accepted: Accepted) -> None:
    """Accept these, and forget the earlier versions whose guard keys differ from theirs."""
    by_file: dict[str, list[Entry]] = defaultdict(list)
    for version in versions:
        by_file[version.file] += [*_forgetting(version, accepted), (version.subject, version.facts)]
    for file, entries in by_file.items():
        accepted.append(file, entries)


def forget_unlike(version: Version, accepted: Accepted) -> None:
    """Forget the accepted versions whose guard keys differ from this one's, and accept nothing."""
    accepted.append(version.file, _forgetting(version, accepted))


def _forgetting(version: Version, accepted: Accepted) -> list[Entry]:
    held = accepted.history(version.file, version.subject).held
    alike = [facts for facts in held if has_same_guards(version, facts)]
    if alike == held:
        return []
    return [(version.subject, facts) for facts in (None, *alike)]


def has_same_guards(version: Version, other_facts: str) -> bool:
    if version.facts == other_facts:
        return True
    return _guards(version.subject, version.facts) == _guards(version.subject, other_facts)


def _guards(subject: str, facts_json: str) -> object:
    facts: Facts = json.loads(facts_json)
    if subject == SAFEGUARDS:
        return facts
    if subject == FILE_SETTINGS:
        return guards_in(FileSettings, facts)
    if subject == SERVER_SETTINGS:
        return guards_in(ServerSettings, facts)
    parameters = {}
    for key in list(facts):
        if key.startswith("parameters."):
            parameters[key.removeprefix("parameters.")] = facts.pop(key)
    toolkit = facts.pop("toolkit", None)  # It stands for the guard keys that the toolkit ships.
    return toolkit, guards_in(Tool, {**facts, "parameters": parameters})


def tool_version(definition: Definition, file: str) -> Version:
    if definition.shell:
        return _version(file, f"shell {definition.tool.name}", definition.shell.written())
    if definition.origin:  # Only what the file says, so that an upgrade of the toolkit needs no yes.
        facts = _without({**definition.origin.overrides, "toolkit": definition.origin.toolkit}, _PROSE)
    else:
        facts = _without(definition.tool.written(), _PROSE)
    facts.pop("enabled", None)
    if not definition.tool.enabled:
        facts["enabled"] = False
    for name, parameter in (facts.pop("parameters", None) or {}).items():
        limits = parameter and _without(parameter, _PARAMETER_PROSE)
        if limits != {}:  # An override may be prose alone, or null to take the parameter away.
            facts[f"parameters.{name}"] = limits
    return _version(file, subject_of(definition.tool.name), facts)


def used_versions(name: str, document: Document) -> list[Version]:
    """Return what a tool takes from a used file: its definition, and whether it is confined."""
    file = real_path(document.file)
    definition = document.own_tools[name].definition
    assert definition
    definitions = [each.definition for each in document.declarations if each.definition]
    return [tool_version(definition, file), safeguards_version(definitions, document.server_settings, file)]


def subject_of(tool: str) -> str:
    return f"tool {tool}"


def file_settings_version(settings: FileSettings, file: str) -> Version:
    return _version(file, FILE_SETTINGS, _without(settings.written(), _HARMLESS_SETTINGS))


def server_settings_version(given: Mapping[str, Any], file: str) -> Version:
    departures = ServerSettings.model_construct(**given).departures()
    departures.pop("sandbox", None)  # It is among the safeguards.
    return _version(file, SERVER_SETTINGS, _without(departures, _HARMLESS_SETTINGS))


def safeguards_version(definitions: Iterable[Definition], given: Mapping[str, Any], file: str) -> Version:
    settings = ServerSettings.model_construct(**given)
    guards = ServerSettings.guard_keys().keys() & settings.departures().keys()
    facts = {key: value for key, value in settings.written().items() if key in guards} if guards else {}
    for definition in definitions:
        if definition.settings.credentials_file:
            facts["credentialsFile"] = definition.settings.credentials_file
        if definition.shell:
            marks = definition.shell.guard_keys()
            written = definition.shell.written()
            confinement = {key: written[key] for key in written if marks.get(key) == Guard.CONFINEMENT}
            facts[f"shells.{definition.tool.name}"] = confinement
    return _version(file, SAFEGUARDS, facts)


def versions_in(document: Document) -> dict[str, Version]:
    """By subject. Of two tools with one name, the one that would serve."""
    file = real_path(document.file)
    definitions = [each.definition for each in document.declarations if each.definition]
    definitions.sort(key=lambda each: each.origin is not None and not each.origin.overrides)
    versions = [
        *(tool_version(definition, file) for definition in reversed(definitions)),
        file_settings_version(document.settings, file),
        server_settings_version(document.server_settings, file),
        safeguards_version(definitions, document.server_settings, file),
    ]
    return {version.subject: version for version in versions}


def real_path(file: Path) -> str:
    """A version is bound to it, since scripts are found beside it."""
    return os.path.realpath(file)


def _version(file: str, subject: str, facts: Facts) -> Version:
    return Version(file, subject, json.dumps(facts, sort_keys=True))


def _without(facts: Facts, keys: tuple[str, ...]) -> Facts:
    return {key: value for key, value in facts.items() if key not in keys}
