"""A document of tools that someone wants to add, held to the same rules by `add`, proposals and the page's import."""

from pathlib import Path

from customtools_mcp.definitions.diagnostics import Diagnostic, Problem, errors_among
from customtools_mcp.definitions.documents import Document, read_document
from customtools_mcp.definitions.model import FileSettings, ServerSettings

BASE64_PREFIX = "base64:"


def read_addition(name: str, content: bytes | OSError) -> tuple[Document, list[Diagnostic]]:
    """The document, and all that is to be said of it. It may be added if none of that is an error."""
    document = read_document(Path(name), content)
    problems = []
    server = ServerSettings.model_construct(**document.server_settings)
    settings: list[FileSettings | ServerSettings] = [document.settings, server]
    keys = [key for each in settings for key in each.departures()]
    seen = set()
    for declaration in document.declarations:
        if declaration.is_shell:
            keys.append("shells")
        elif declaration.name in seen and declaration.name:
            message = f"`{declaration.name}` is declared twice"
            problems.append(Problem("DUPLICATE_TOOL", (*declaration.path, "name"), message, "Keep one of them."))
        seen.add(declaration.name)
    for key in dict.fromkeys(keys):
        hint = "Move it into each tool, or serve this document as a file of its own with --config."
        problems.append(Problem("SETTING_NOT_ADDED", (key,), "only tools can be added, not settings", hint, True))
    if not document.declarations and not errors_among(document.diagnostics):
        problems.append(Problem("NO_TOOLS", (), "the document declares no tool", "Give one definition, or a list."))
    return document, [*document.diagnostics, *map(document.diagnose, problems)]
