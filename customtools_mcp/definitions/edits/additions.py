"""A document of tools that someone wants to add, held to the same rules by `add`, proposals and the page's import."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from customtools_mcp.definitions.diagnostics import Diagnostic, Problem, errors_among
from customtools_mcp.definitions.documents import Definition, Document, has_settings, read_document
from customtools_mcp.definitions.model import ServerSettings
from customtools_mcp.definitions.schemas import export
from customtools_mcp.definitions.tree import child

BASE64_PREFIX = "base64:"


def read_addition(name: str, content: bytes | OSError) -> tuple[Document, list[Diagnostic]]:
    """The document, and all that is to be said of it. It may be added if none of that is an error."""
    document = read_document(Path(name), content, read=None)  # The model must not have files read for it.
    problems = [*_repeated_names(document), *_settings(document)]
    is_empty = not document.declarations and not child(document.root, "use")
    if is_empty and not errors_among(document.diagnostics):
        problems.append(Problem("NO_TOOLS", (), "the document declares no tool", "Give one definition, or a list."))
    return document, [*document.diagnostics, *map(document.diagnose, problems)]


def relative_files(definition: Definition) -> dict[str, str]:
    """The keys that name a file relative to the definition's own, which would be lost if the tool moved."""
    tool = definition.tool
    files = {"script": tool.script} if tool.script else {}
    for key, program in (("executable", tool.executable), ("interpreter", tool.interpreter)):
        if program and os.path.dirname(program):
            files[key] = program
    return {key: path for key, path in files.items() if not os.path.isabs(os.path.expanduser(path))}


def _repeated_names(document: Document) -> Iterator[Problem]:
    seen = set()
    for declaration in document.declarations:
        if declaration.name is None or declaration.is_shell or declaration.toolkit:
            continue
        if declaration.name in seen:
            message = f"`{declaration.name}` is declared twice"
            yield Problem("DUPLICATE_TOOL", (*declaration.path, "name"), message, "Keep one of them.")
        seen.add(declaration.name)


def _settings(document: Document) -> Iterator[Problem]:
    server = ServerSettings.model_construct(**document.server_settings)
    keys = [*document.settings.departures(), *server.departures()]
    if any(each.is_shell for each in document.declarations):
        keys.append("shells")
    message = "only tools can be added, not settings"
    for key in keys:
        hint = "Move it into each tool, or serve this document as a file of its own with --config."
        yield Problem("SETTING_NOT_ADDED", (key,), message, hint, at_key=True)
    if has_settings(document.root) and child(document.root, "use"):
        hint = "`customtools-mcp add --toolkit NAME` adds a toolkit."
        yield Problem("SETTING_NOT_ADDED", ("use",), message, hint, at_key=True)


def portable_export(definition: Definition) -> dict[str, Any]:
    """With its script's and program's whole paths, so that it runs wherever it is added."""
    files = {key: definition.beside_file(path) for key, path in relative_files(definition).items()}
    return export(definition.tool) | files
