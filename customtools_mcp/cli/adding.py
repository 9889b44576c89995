"""The steps of `add`: read the document, show it, ask, write."""

import base64
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from customtools_mcp import NAME
from customtools_mcp.catalog.editing import add_tools, file_for, use_toolkits
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.cli import options
from customtools_mcp.cli.output import confirm, has_terminal, tell
from customtools_mcp.definitions.diagnostics import errors_among, report
from customtools_mcp.definitions.documents import Declaration, Document
from customtools_mcp.definitions.edits.additions import BASE64_PREFIX, read_addition, relative_files
from customtools_mcp.definitions.edits.drafts import Set, draft, to_node
from customtools_mcp.definitions.edits.files import with_its_comments
from customtools_mcp.definitions.edits.overrides import toolkits_in
from customtools_mcp.definitions.edits.rendering import Style
from customtools_mcp.definitions.sources import MAX_FILE_BYTES, Sources, read_file
from customtools_mcp.definitions.tree import Map, Node
from customtools_mcp.definitions.use import toolkit_tools
from customtools_mcp.failures import Refusal
from customtools_mcp.plans.programs import on_path
from customtools_mcp.projects.importing import import_tasks
from customtools_mcp.state.host import Host
from customtools_mcp.toolkits import toolkit_files


class Adding:
    """One run of the command."""

    def __init__(self, config: Sequence[Path], host: Host, *, yes: bool) -> None:
        sources = Sources.choose([_decoded_path(path) for path in config], host, must_exist=False)
        options.point_out_project(sources, Path(host.cwd))
        self._snapshot = Snapshot.load(sources)
        self._host = host
        self._yes = yes

    def document(self, given: str) -> None:
        document = _valid(*_read(given))
        self._add([document], is_from_a_file=os.path.isfile(given), must_show=given.startswith(BASE64_PREFIX))

    def copies(self, toolkits: Sequence[str]) -> None:
        files = [toolkit_files()[toolkit] for toolkit in toolkits]
        self._add([_valid(str(file), read_file(file)) for file in files])

    def tasks(self, files: Sequence[Path], workspace: Path) -> None:
        tools = {}
        for file in files:
            imported = import_tasks(file, workspace, on_path("just", self._host.environ))
            for note in imported.notes:
                tell(note, colour="yellow")
            if not imported.tools:
                raise Refusal(f"{file} has no task that could be added")
            for name, tool in imported.tools.items():
                if name in tools:
                    raise Refusal(f"two of these files would give a tool named {name}; nothing was added")
                tools[name] = tool
        text = Style().document(to_node({"tools": list(tools.values())}))
        self._add([_valid("tasks", f"{text}\n".encode())])

    def toolkits(self, toolkits: Sequence[str]) -> None:
        in_use = {name for document in self._snapshot.documents.values() for name in toolkits_in(document)}
        present = [name for name in toolkits if name in in_use]
        new = [name for name in toolkits if name not in in_use]
        if present:
            tell(f"Already there: {', '.join(present)}")
        left_out = [name for toolkit in present for name in toolkit_tools(toolkit) if name not in self._snapshot.entries]
        if left_out:
            tell(f"To serve {', '.join(left_out)} too, change `only` in the file.")
        if new:
            tell(f"Added {', '.join(new)} to `use` in {use_toolkits(self._snapshot, new, self._host.folders)}")
        self._point_out_copies(toolkits)

    def _point_out_copies(self, toolkits: Sequence[str]) -> None:
        documents = self._snapshot.documents.values()
        declared = {each.name for document in documents for each in document.declarations if not each.toolkit}
        copies = [name for toolkit in toolkits for name in toolkit_tools(toolkit) if name in declared]
        if copies:
            tell(
                "Tools of your own have the same names, and they win. To serve the toolkit's instead:", colour="yellow"
            )
            tell(shlex.join([NAME, "remove", *copies, *options.naming(self._snapshot.sources)]))

    def _add(self, documents: Sequence[Document], *, is_from_a_file: bool = False, must_show: bool = False) -> None:
        entries = self._snapshot.entries
        file = file_for(self._snapshot, [str(each.name) for document in documents for each in document.declarations])
        tools: dict[str, Node] = {}
        unchanged, replaced = [], []
        for document in documents:
            is_moving = is_from_a_file and document.file.resolve().parent != file.resolve().parent
            for declaration in document.declarations:
                name = str(declaration.name)
                moved = _with_absolute_files(declaration) if is_moving else None
                present = entries[name].definition if name in entries else None
                is_same = present and declaration.definition and present.tool == declaration.definition.tool
                if present and is_same and not moved and not present.origin:
                    unchanged.append(name)
                    continue
                tools[name] = moved or with_its_comments(declaration.node, document)
                if name in entries and (moved or not is_same):
                    replaced.append(name)
        if unchanged:
            tell(f"Already there: {', '.join(unchanged)}")
        if not tools:
            return
        if replaced or must_show:
            _ask(tools, replaced, file, yes=self._yes)
        written = add_tools(self._snapshot, tools, self._host.folders, may_replace=None if self._yes else replaced)
        tell(f"Added {', '.join(tools)} to {written}")


def _valid(name: str, content: bytes | OSError) -> Document:
    document, diagnostics = read_addition(name, content)
    if errors_among(diagnostics):
        raise Refusal(f"nothing was added:\n{report(diagnostics)}")
    if diagnostics:
        tell(report(diagnostics), colour="yellow")
    return document


def _read(given: str) -> tuple[str, bytes | OSError]:
    if given == "-":
        return "stdin", sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if given.startswith(BASE64_PREFIX):
        return "proposal", _from_base64(given)
    if os.path.exists(given):
        return given, read_file(Path(given), may_wait=True)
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
    if str(path).startswith(BASE64_PREFIX):
        return Path(os.fsdecode(_from_base64(path.as_posix())))
    return path


def _with_absolute_files(declaration: Declaration) -> Node | None:
    """The tool as it must be written in another folder, if that differs."""
    definition = declaration.definition
    assert definition is not None
    changes = [Set((key,), definition.beside_file(path)) for key, path in relative_files(definition).items()]
    return draft(declaration.node, changes) if changes else None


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
