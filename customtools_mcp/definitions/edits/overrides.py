"""The operations that change a document's `use`, however it is written."""

from collections.abc import Mapping, Sequence

from customtools_mcp.definitions.documents import Document, has_settings, tool_nodes
from customtools_mcp.definitions.edits.drafts import Delete, Insert, Operation, Set
from customtools_mcp.definitions.edits.saving import with_its_comments
from customtools_mcp.definitions.tree import KeyPath, Map, Seq, child, is_null
from customtools_mcp.definitions.use import names_in


def toolkits_in(document: Document) -> list[str]:
    use = child(document.root, "use") if has_settings(document.root) else None
    names = list(use) if isinstance(use, Map) else names_in(use)
    return [str(name) for name in names if isinstance(name, str)]


def using(document: Document, toolkits: Sequence[str]) -> list[Operation]:
    """Name these toolkits under `use`, unless they are there."""
    new = [name for name in dict.fromkeys(toolkits) if name not in toolkits_in(document)]
    if not new:
        return []
    if not has_settings(document.root):
        tools = [with_its_comments(node, document) for _, node in tool_nodes(document.root)]
        whole: dict[str, object] = {"use": {name: {} for name in new}}
        return [Set((), {**whole, "tools": tools} if tools else whole)]
    use = child(document.root, "use")
    if isinstance(use, Seq):
        return [Insert(("use", len(use) + offset), name) for offset, name in enumerate(new)]
    return [*_as_a_mapping(document), *(Set(("use", name), {}) for name in new)]


def no_longer_using(document: Document, toolkit: str) -> list[Operation]:
    use = child(document.root, "use")
    if isinstance(use, Seq):
        return [Delete(("use", index)) for index in reversed(range(len(use))) if use[index] == toolkit]
    return [*_as_a_mapping(document), Delete(("use", toolkit))]


def overriding(document: Document, toolkit: str, tool: str, changes: Mapping[str, object]) -> list[Operation]:
    """Set keys of a toolkit's tool. None takes an override away, and no empty mapping is left behind."""
    path: KeyPath = ("use", toolkit, "tools", tool)
    all_overrides = child(child(child(document.root, "use"), toolkit), "tools")
    present = child(all_overrides, tool)
    written = set(present) if isinstance(present, Map) else set()
    removed = [key for key, value in changes.items() if value is None and key in written]
    settings: list[Operation] = [Set((*path, key), value) for key, value in changes.items() if value is not None]
    if settings:
        return [*_as_a_mapping(document), *settings, *(Delete((*path, key)) for key in removed)]
    if not removed or len(removed) < len(written):
        return [Delete((*path, key)) for key in removed]
    is_the_last = isinstance(all_overrides, Map) and len(all_overrides) == 1
    return [Delete(path[:-1] if is_the_last else path)]


def leaving_out(document: Document, toolkit: str, tool: str) -> list[Operation]:
    """Take a tool out of `only`. With the last one goes the toolkit."""
    kept = [each.name for each in document.declarations if each.toolkit == toolkit and each.name != tool]
    if not kept:
        return no_longer_using(document, toolkit)
    return [*_as_a_mapping(document), Set(("use", toolkit, "only"), kept)]


def _as_a_mapping(document: Document) -> list[Operation]:
    """A list of names has no place for `only` or an override."""
    use = child(document.root, "use")
    if isinstance(use, Map) or is_null(use):
        return []
    return [Set(("use",), {name: {} for name in toolkits_in(document)})]
