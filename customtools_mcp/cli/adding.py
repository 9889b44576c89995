"""The steps of `add`: read the document, show it, ask, write."""

import base64
import os
import sys
from pathlib import Path

from customtools_mcp.catalog.editing import add_tools, file_for
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.cli.output import confirm, has_terminal, tell
from customtools_mcp.definitions.diagnostics import errors_among, report
from customtools_mcp.definitions.documents import Definition, Document
from customtools_mcp.definitions.edits.additions import BASE64_PREFIX, read_addition
from customtools_mcp.definitions.edits.drafts import Set, draft
from customtools_mcp.definitions.edits.files import with_its_comments
from customtools_mcp.definitions.edits.rendering import Style
from customtools_mcp.definitions.sources import MAX_FILE_BYTES, Sources, read_file
from customtools_mcp.definitions.tree import Map, Node
from customtools_mcp.failures import Refusal
from customtools_mcp.state.host import Host


def add_document(given: str, config: tuple[Path, ...], *, yes: bool) -> None:
    document, diagnostics = read_addition(*_read(given))
    if errors_among(diagnostics):
        raise Refusal(f"nothing was added:\n{report(diagnostics)}")
    if diagnostics:
        tell(report(diagnostics), colour="yellow")
    host = Host.current()
    snapshot = Snapshot.load(Sources.choose([_decoded_path(path) for path in config], host, must_exist=False))
    file = file_for(snapshot, [str(each.name) for each in document.declarations])
    is_moving = os.path.isfile(given) and Path(given).resolve().parent != file.resolve().parent
    tools, unchanged = {}, []
    for declaration in document.declarations:
        name, definition = str(declaration.name), declaration.definition
        assert definition is not None
        present = snapshot.entries[name].definition if name in snapshot.entries else None
        if present and present.tool == definition.tool and not (is_moving and _relative_files(definition)):
            unchanged.append(name)
        else:
            tools[name] = _for_its_new_place(declaration.node, definition, document, is_moving)
    if unchanged:
        tell(f"Already there: {', '.join(unchanged)}")
    if not tools:
        return
    replaced = [name for name in tools if name in snapshot.entries]
    if replaced or given.startswith(BASE64_PREFIX):
        _ask(tools, replaced, file, yes=yes)
    written = add_tools(snapshot, tools, host.folders, may_replace=None if yes else replaced)
    tell(f"Added {', '.join(tools)} to {written}")


def _read(given: str) -> tuple[str, bytes | OSError]:
    if given == "-":
        return "stdin", sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if given.startswith(BASE64_PREFIX):
        return "proposal", _from_base64(given)
    if os.path.exists(given):
        return given, read_file(Path(given))
    if not any(mark in given for mark in ("\n", "{", ": ")):
        raise Refusal(f"there is no file {given}")
    return "text", os.fsencode(given)


def _from_base64(text: str) -> bytes:
    try:
        return base64.b64decode(text.removeprefix(BASE64_PREFIX), validate=True)
    except ValueError:
        raise Refusal("the base64 text is damaged; copy the whole line again") from None


def _decoded_path(path: Path) -> Path:
    """A proposal encodes a path that no quoting would get through every shell."""
    return Path(os.fsdecode(_from_base64(path.as_posix()))) if str(path).startswith(BASE64_PREFIX) else path


def _relative_files(definition: Definition) -> dict[str, str]:
    """The keys that name a file relative to the definition's own."""
    tool = definition.tool
    programs = {"executable": tool.executable, "interpreter": tool.interpreter}
    files = {key: path for key, path in programs.items() if path and os.path.dirname(path)} | {"script": tool.script}
    return {key: path for key, path in files.items() if path and not os.path.isabs(os.path.expanduser(path))}


def _for_its_new_place(node: Node, definition: Definition, document: Document, is_moving: bool) -> Node:
    if is_moving and (files := _relative_files(definition)):
        return draft(node, [Set((key,), definition.beside_file(path)) for key, path in files.items()]) or node
    return with_its_comments(node, document)


def _ask(tools: dict[str, Node], replaced: list[str], file: Path, *, yes: bool) -> None:
    # From the parsed tools, so that nothing in the source's layout or comments can disguise them.
    shown = "\n".join(f"---\n{Style().lines(Map(node))}" for node in tools.values() if isinstance(node, Map))
    question = f"Add to {file}" + (f", replacing {', '.join(replaced)}?" if replaced else "?")
    if yes or not has_terminal():
        tell(shown)
    if not yes and not has_terminal():
        raise Refusal(f"{question} There is no terminal to ask in, so nothing was written; --yes answers")
    if not yes and not confirm(shown, question):
        raise Refusal("nothing was written")
