"""What holds when several files, or a file and a toolkit, give the same name or setting."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.definitions.diagnostics import Diagnostic, Problem
from customtools_mcp.definitions.documents import Declaration, Document
from customtools_mcp.definitions.model import ServerSettings
from customtools_mcp.definitions.tree import Map, Node, child


class Holder(NamedTuple):
    document: Document
    declaration: Declaration


def holders_of_names(documents: Mapping[Path, Document]) -> tuple[dict[str, Holder], list[Diagnostic]]:
    """Which declaration stands behind each name, and the clashes that were settled on the way."""
    holders: dict[str, Holder] = {}
    clashes: list[Diagnostic] = []
    for document in documents.values():
        for declaration in document.declarations:
            if declaration.name is None:
                continue
            first = holders.get(declaration.name)
            if first is None:
                holders[declaration.name] = Holder(document, declaration)
                continue
            second = Holder(document, declaration)
            if _rank(second) > _rank(first):
                holders[declaration.name] = second
                first, second = second, first
            if not second.declaration.toolkit:
                clashes.append(_second_of_its_name(second, first.document.file))
            elif _overrides(second) and _overrides(second) != _overrides(first):
                clashes.append(_unused_overrides(second, first.document.file))
    return holders, clashes


def _rank(holder: Holder) -> int:
    """A declared tool beats a toolkit's, and one with overrides beats one without. Among equals the first wins."""
    if not holder.declaration.toolkit:
        return 2
    return 1 if _overrides(holder) else 0


def _overrides(holder: Holder) -> Node | None:
    if not holder.declaration.toolkit:
        return None
    node = holder.document.root
    for step in holder.declaration.path:
        node = child(node, step)
    return node if isinstance(node, Map) else None


def _unused_overrides(holder: Holder, winner: Path) -> Diagnostic:
    message = f"these overrides do nothing, since the `{holder.declaration.name}` of {winner} serves"
    problem = Problem("OVERRIDE_UNUSED", (), message, "Keep one of them.", at_key=True, severity="warning")
    return holder.document.diagnose(problem, holder.declaration.path)


def _second_of_its_name(holder: Holder, first: Path) -> Diagnostic:
    document, declaration = holder
    code, path = ("DUPLICATE_SETTING", ()) if declaration.is_shell else ("DUPLICATE_TOOL", ("name",))
    message = f"`{declaration.name}` is already declared in {first}, and that one serves"
    problem = Problem(code, path, message, "Rename or remove one of them.")
    return document.diagnose(problem, declaration.path)


def repeated_settings(
    documents: Mapping[Path, Document], settings_by_file: Mapping[Path, Mapping[str, object]]
) -> Iterator[Diagnostic]:
    for key, attribute in ServerSettings.attributes().items():
        files = [file for file, settings in settings_by_file.items() if attribute in settings]
        for file in files[1:]:
            message = f"`{key}` is already set in {files[0]}, and that one holds"
            problem = Problem("DUPLICATE_SETTING", (key,), message, "Keep one of them.", at_key=True)
            yield documents[file].diagnose(problem)
