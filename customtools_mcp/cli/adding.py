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
from customtools_mcp.cli.printing import confirm, has_terminal, tell
from customtools_mcp.definitions.diagnostics import errors_among, report
from customtools_mcp.definitions.documents import Declaration, Definition, Document
from customtools_mcp.definitions.edits.additions import BASE64_PREFIX, read_addition, relative_files
from customtools_mcp.definitions.edits.drafts import Set, draft, to_node
from customtools_mcp.definitions.edits.overrides import toolkits_in
from customtools_mcp.definitions.edits.rendering import Style
from customtools_mcp.definitions.edits.saving import with_its_comments
from customtools_mcp.definitions.sources import MAX_FILE_BYTES, Sources, read_file
from customtools_mcp.definitions.tree import Map, Node
from customtools_mcp.definitions.use import toolkit_tools
from customtools_mcp.failures import Refusal
from customtools_mcp.policy.programs import on_path
from customtools_mcp.projects.importing import import_tasks
from customtools_mcp.state.host import Host
from customtools_mcp.toolkits import toolkit_files


class Adding:
    """One run of the command."""

    def __init__(self, sources: Sources, host: Host, *, yes: bool) -> None:
        self._snapshot = Snapshot.load(sources)
        self._host = host
        self._yes = yes

    def document(self, given: str) -> None:
        source = Path(given) if os.path.isfile(given) else None
        self._add(_valid(*_read(given)), source=source, must_show=given.startswith(BASE64_PREFIX))

    def copies(self, toolkits: Sequence[str]) -> None:
        tools: list[object] = []
        for toolkit in toolkits:
            file = toolkit_files()[toolkit]
            document = _valid(str(file), read_file(file))
            tools += [with_its_comments(each.node, document) for each in document.declarations]
        self._add(_document_of(tools))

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
        self._add(_document_of(list(tools.values())))

    def toolkits(self, toolkits: Sequence[str]) -> None:
        in_use: set[str] = set()
        for document in self._snapshot.documents.values():
            in_use.update(toolkits_in(document))
        present = [name for name in toolkits if name in in_use]
        new = [name for name in toolkits if name not in in_use]
        if present:
            tell(f"Already there: {', '.join(present)}")
        left_out = [name for name in _tools_of(present) if name not in self._snapshot.entries]
        if left_out:
            tell(f"To serve {', '.join(left_out)} too, change `only` in the file.")
        if new:
            written = use_toolkits(self._snapshot, new, self._host.folders)
            tell(f"Added {', '.join(new)} to `use` in {written}")
        self._point_out_copies(toolkits)

    def _point_out_copies(self, toolkits: Sequence[str]) -> None:
        declared: set[str | None] = set()
        for document in self._snapshot.documents.values():
            declared.update(each.name for each in document.declarations if not each.toolkit)
        copies = [name for name in _tools_of(toolkits) if name in declared]
        if copies:
            tell("Your own tools of the same names win. To serve the toolkit's instead:", colour="yellow")
            tell(shlex.join([NAME, "remove", *copies, *options.naming(self._snapshot.sources, self._host)]))

    def _add(self, document: Document, *, source: Path | None = None, must_show: bool = False) -> None:
        """`source` is the file that the document's relative paths start from."""
        file = file_for(self._snapshot, [str(each.name) for each in document.declarations])
        is_moving = source is not None and source.resolve().parent != file.resolve().parent
        tools: dict[str, Node] = {}
        unchanged, replaced = [], []
        for declaration in document.declarations:
            name = str(declaration.name)
            moved = _with_absolute_files(declaration) if is_moving else None
            twin = None if moved else self._twin_of(declaration)
            if twin and not twin.origin:
                unchanged.append(name)
                continue
            tools[name] = moved or with_its_comments(declaration.node, document)
            if name in self._snapshot.entries and not twin:
                replaced.append(name)
        if unchanged:
            tell(f"Already there: {', '.join(unchanged)}")
        if not tools:
            return
        if replaced or must_show:
            _ask(tools, replaced, file, yes=self._yes)
        may_replace = None if self._yes else replaced
        written = add_tools(self._snapshot, tools, self._host.folders, may_replace=may_replace)
        tell(f"Added {', '.join(tools)} to {written}")

    def _twin_of(self, declaration: Declaration) -> Definition | None:
        """The definition in place, if it is the very same tool."""
        entry = self._snapshot.entries.get(str(declaration.name))
        present, new = entry and entry.definition, declaration.definition
        return present if present and new and present.tool == new.tool else None


def _tools_of(toolkits: Sequence[str]) -> list[str]:
    return [name for toolkit in toolkits for name in toolkit_tools(toolkit)]


def _document_of(tools: Sequence[object]) -> Document:
    text = Style().document(to_node({"tools": list(tools)}))
    return _valid("tools", f"{text}\n".encode())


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


def decoded_path(path: Path) -> Path:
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
