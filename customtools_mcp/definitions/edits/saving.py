"""The one way that definitions files are changed, by the command line and the page alike."""

import codecs
import hashlib
import json
from collections.abc import Callable, Collection, Sequence
from copy import copy
from pathlib import Path

from customtools_mcp.definitions.diagnostics import report
from customtools_mcp.definitions.documents import Document, has_settings, read_document
from customtools_mcp.definitions.edits.accepting import accept_edit
from customtools_mcp.definitions.edits.drafts import Delete, Insert, Operation, Set, draft
from customtools_mcp.definitions.edits.layout import Layout
from customtools_mcp.definitions.edits.splicing import splice
from customtools_mcp.definitions.sources import MAX_FILE_BYTES, read_file
from customtools_mcp.definitions.tree import KeyPath, Map, Node, Seq, child, is_null
from customtools_mcp.failures import Refusal
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.writing import locked, write_atomically

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Stale(Refusal):
    """The file is no longer the one that the edit was made for."""


def revision_of(content: bytes | OSError) -> str:
    return hashlib.sha256(content).hexdigest()[:12] if isinstance(content, bytes) else "unreadable"


def edit_file(
    file: Path,
    change: Callable[[Document], Sequence[Operation]],
    folders: Folders,
    *,
    revision: str | None = None,
    earlier: Document | None = None,
    replaced: Collection[str] = (),
) -> Path:
    """Apply the operations that `change` chooses for the file as it is now, and return the real path written.

    With `revision`, the file must still be at it. `earlier` is a former reading, which saves time.
    `replaced` names the tools that the person gives whole, so that nothing of their former version needs a yes.
    """
    with locked(file, folders):
        content = read_file(file)
        if revision is not None and revision_of(content) != revision:
            raise Stale(f"{file} has changed since it was opened; nothing was written")
        document = read_document(file, content, earlier)
        if isinstance(content, OSError) or (document.root is None and document.own_diagnostics):
            raise Refusal(f"{file} can't be read, so it was left alone:\n{report(document.own_diagnostics)}")
        parsed = document.parsed
        if parsed.root is None and file.suffix.lower() == ".json":
            parsed = parsed._replace(is_json=True)
        text = splice(document.source.text, parsed, draft(parsed.root, change(document)))
        if text == document.source.text:
            return file.resolve()
        edited = _encoded_like(content, text)
        if len(edited) > MAX_FILE_BYTES:
            raise Refusal(f"this edit would take {file} over the limit of 20 MB; nothing was written")
        if read_file(file) != content:  # Editors know nothing of our lock.
            raise Stale(f"{file} was saved by something else meanwhile; nothing was written")
        accept_edit(document, edited, folders, replaced)
        try:
            return write_atomically(file, edited)
        except OSError as error:
            raise Refusal(f"{file} could not be written, and is as it was: {error.strerror}") from None


def _encoded_like(original: bytes, text: str) -> bytes:
    for bom, encoding in _BOMS.items():
        if original.startswith(bom):  # Python's own codec would write this machine's byte order.
            return bom + text.encode(encoding)
    return text.encode(json.detect_encoding(original))


def with_its_comments(node: Node, document: Document) -> Node:
    """A tool of `document`, ready to be put into another place as it is written."""
    if not isinstance(node, Map):
        return node
    portable = copy(node)
    portable.snippet = Layout(document.source.text).snippet(node)
    return portable


def appending(document: Document, tools: Sequence[Node]) -> list[Operation]:
    """The operations that add tools to a document of any form."""
    root = document.root
    if root is None or is_null(root):
        return [Set((), {"tools": list(tools)})]
    holder: KeyPath = ("tools",) if has_settings(root) else ()
    existing = child(root, "tools") if holder else root
    if not holder and not isinstance(root, Seq):
        return [Set((), [with_its_comments(root, document), *tools])]
    count = len(existing) if isinstance(existing, Seq) else 0
    return [Insert((*holder, count + offset), tool) for offset, tool in enumerate(tools)]


def removing(path: KeyPath) -> Operation:
    # An empty file would look like one that is halfway through a save.
    return Delete(path) if path else Set((), {"tools": []})
