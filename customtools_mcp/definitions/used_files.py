"""The files that `use` names: opening one, and what a tool takes along from it."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from customtools_mcp.definitions.diagnostics import Problem
from customtools_mcp.definitions.sources import Reader, beside
from customtools_mcp.definitions.tree import KeyPath, Map, child, is_null, new_text
from customtools_mcp.definitions.use import Tools, Used, files_in_use

if TYPE_CHECKING:
    from customtools_mcp.definitions.documents import Declaration, Document


def open_used_file(
    document: "Document",
    read: Reader,
    read_used: Callable[[Path, bytes], "Document"],
    entry: str,
    path: KeyPath,
) -> Tools | None:
    """Return the tools of the file that an entry names. If there are none to be had, report why."""
    file = Path(beside(document.file, entry))
    content = document.used_contents.setdefault(file, read(file))
    if os.path.isdir(file):
        message, hint = f"{file} is a folder", "Name each file in it that you want."
    elif isinstance(content, OSError):
        message = f"{file} can't be read: {content.strerror}"
        hint = "Name a definitions file. A relative path starts from this file's folder."
    else:
        used = read_used(file, content)
        if not _leads_back(used, document.file):
            document.used[file] = used
            if used.root is None and used.own_diagnostics:
                return None
            return {name: each.node for name, each in used.own_tools.items() if isinstance(each.node, Map)}
        message = f"{file} leads back to this file, in a circle"
        hint = "Keep the shared tools in a file that doesn't use this one."
    problem = Problem("UNUSABLE_FILE", path, message, hint, at_key=isinstance(child(document.root, "use"), Map))
    document.own_diagnostics.append(document.diagnose(problem))
    return None


def _leads_back(used: "Document", file: Path) -> bool:
    onward = [beside(used.file, entry) for entry in files_in_use(child(used.root, "use"))]
    return os.path.realpath(file) in map(os.path.realpath, [str(used.file), *onward])


def from_a_file(document: "Document", used: Used, declare: Callable[[Used], "Declaration"]) -> "Declaration":
    """Declare another file's tool. If that file would confine it, it inherits the server's sandbox."""
    other = document.used[Path(beside(document.file, used.toolkit))]
    if is_null(used.node.get("sandbox")) and (other.confines or other.stopping_errors):
        used = used._replace(node=Map({**used.node, "sandbox": new_text("inherit")}))
    original = other.own_tools[used.name]
    if original.definition is None:
        return original._replace(path=used.path, node=used.node, diagnostics=list(original.diagnostics))
    declaration = declare(used)
    # A warning that the tool has in its own file is reported there alone.
    known = {(each.code, each.message) for each in original.diagnostics}
    added = [
        each for each in declaration.diagnostics if each.severity == "error" or (each.code, each.message) not in known
    ]
    definition = declaration.definition and replace(declaration.definition, used_from=other)
    return declaration._replace(definition=definition, diagnostics=original.diagnostics + added)
