"""What a person accepts of a file: all that decides what runs, and none of its prose."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from customtools_mcp.definitions.documents import Definition, Document
from customtools_mcp.definitions.model import FileSettings, ServerSettings
from customtools_mcp.state.accepted import Version

Facts = dict[str, Any]

FILE_SETTINGS = "settings"
SERVER_SETTINGS = "server settings"
# What protects other tools too. Gaining one needs no yes, and losing one always does, even to an earlier version.
SAFEGUARDS = "safeguards"
NO_FACTS = "{}"

_PROSE = ("name", "description", "whenToUse", "title", "examples")
_PARAMETER_PROSE = ("description", "patternHint")
_HARMLESS_SETTINGS = ("instructions", "authoring", "maxConcurrent")
_CONFINEMENT = ("sandbox", "network", "writableRoots", "hide", "reveal")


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


def subject_of(tool: str) -> str:
    return f"tool {tool}"


def file_settings_version(settings: FileSettings, file: str) -> Version:
    return _version(file, FILE_SETTINGS, _without(settings.written(), _HARMLESS_SETTINGS))


def server_settings_version(given: Mapping[str, Any], file: str) -> Version:
    departures = ServerSettings.model_construct(**given).departures()
    return _version(file, SERVER_SETTINGS, _without(departures, _HARMLESS_SETTINGS))


def safeguards_version(definitions: Iterable[Definition], given: Mapping[str, Any], file: str) -> Version:
    facts: Facts = {}
    if given.get("approval_via") == "terminal":
        facts["approvalVia"] = "terminal"
    for definition in definitions:
        if definition.settings.credentials_file:
            facts["credentialsFile"] = definition.settings.credentials_file
        if definition.shell:
            written = definition.shell.written()
            facts[f"shells.{definition.tool.name}"] = {key: written[key] for key in _CONFINEMENT if key in written}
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


def keeps_safeguards(before: str, now: Mapping[str, Any]) -> bool:
    return all(key in now and now[key] == value for key, value in json.loads(before).items())


def _version(file: str, subject: str, facts: Facts) -> Version:
    return Version(file, subject, json.dumps(facts, sort_keys=True))


def _without(facts: Facts, keys: tuple[str, ...]) -> Facts:
    return {key: value for key, value in facts.items() if key not in keys}
