"""The "Other keys" boxes: the keys that have no control, as YAML, and what was typed there as the fewest operations."""

from collections.abc import Collection
from functools import reduce
from typing import NamedTuple

from customtools_mcp.definitions.diagnostics import Problem, Source
from customtools_mcp.definitions.edits.drafts import Operation, Set
from customtools_mcp.definitions.edits.merging import differences
from customtools_mcp.definitions.edits.rendering import Style
from customtools_mcp.definitions.reading import Unreadable, parse
from customtools_mcp.definitions.tree import KeyPath, Map, Node, Seq, child, is_null, new_text
from customtools_mcp.page.form import SECTIONS, SETTINGS_KEYS, TOOL_KEYS, fits_form

OWN = ""  # The name of a card's own box. A toolkit's tool has one in the settings, named "toolkit/tool".


class OtherKeys(NamedTuple):
    path: KeyPath  # From the card, to the mapping whose keys it holds.
    controlled: Collection[str]

    @classmethod
    def of_tool(cls, tool: Node | None) -> "OtherKeys":
        return cls((), TOOL_KEYS if fits_form(tool) else ())

    @classmethod
    def of_settings(cls, name: str) -> "OtherKeys":
        if name == OWN:
            return cls((), SETTINGS_KEYS)
        toolkit, _, tool = name.rpartition("/")
        return cls(("use", toolkit, "tools", tool), ["enabled", *SECTIONS["overrides"]])

    def text(self, card: Node | None) -> str:
        node = reduce(child, self.path, card)
        if node is None or is_null(node):
            return ""
        if not isinstance(node, Map):
            return Style().block(node)
        others = {key: _with_nulls_spelled(value) for key, value in node.items() if key not in self.controlled}
        return Style().lines(Map(others))

    def read(self, text: str, card: Node | None) -> list[Operation] | Problem:
        """The operations that make the box hold `text`, or what is wrong with the text."""
        typed = self._parse(text)
        if isinstance(typed, Problem):
            return typed._replace(path=self.path)
        shown = parse(self.text(card)).root or Map()
        if not isinstance(shown, Map):
            return [Set(self.path, typed)]
        return differences(shown, _with_nulls_spelled(typed), self.path)

    def _parse(self, text: str) -> Map | Problem:
        try:
            parsed = parse(text)
        except Unreadable as error:
            line = Source("", text).diagnose(error.problem, error.span).line
            return error.problem._replace(message=f"line {line}: {error.problem.message}")
        typed = Map() if parsed.root is None else parsed.root
        if not isinstance(typed, Map):
            return Problem("INVALID_VALUE", (), "must be a mapping", "Write one `key: value` a line.")
        if parsed.duplicates:
            return Problem("DUPLICATE_KEY", (), f"`{parsed.duplicates[0]}` is given twice", "Keep one of them.")
        for key in typed:
            if key in self.controlled:
                return Problem("CONFLICTING_KEYS", (), f"`{key}` has a control of its own", "Set it there.")
        return typed


def overridden_tools(root: Node | None) -> list[str]:
    """The names of the boxes that the file has something for."""
    use = child(root, "use")
    if not isinstance(use, Map):
        return []
    names = []
    for toolkit, choices in use.items():
        tools = child(choices, "tools")
        if isinstance(tools, Map):
            names += [f"{toolkit}/{tool}" for tool in tools]
    return names


def _with_nulls_spelled(node: Node) -> Node:
    """A key without a value would be written as an empty text."""
    if isinstance(node, Map):
        return Map({key: _with_nulls_spelled(value) for key, value in node.items()})
    if isinstance(node, Seq):
        return Seq(_with_nulls_spelled(item) for item in node)
    return new_text("null") if is_null(node) and not node else node
