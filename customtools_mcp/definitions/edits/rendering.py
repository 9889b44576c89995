"""Source text for nodes that the file doesn't have yet. Lines end in \\n and start at column 0."""

import json
import re
from dataclasses import dataclass

from customtools_mcp.definitions.tree import JSON_LITERAL, Map, Node, Seq, Text, new_text, typed

LINE_WIDTH = 100

_PLAIN = re.compile(r"(?!---|\.\.\.|<<\Z)(?:[^-\s?:,\[\]{}#&*!|>'\"%@`]|-[^\s:])(?:[^\s:]|:\S| +[^\s#:])*")
_SPECIAL_IN_FLOW = re.compile(r"[,\[\]{}:?]")
# These read best one entry a line, however short they are.
_ALWAYS_BLOCK = ("tools", "parameters", "examples", "shells")


@dataclass(frozen=True)
class Style:
    is_json: bool = False
    json_indent: str = "  "
    cautious: bool = False  # Only what is valid anywhere: one line, no block scalars, no borrowed text.

    def document(self, root: Node) -> str:
        if self.is_json or isinstance(root, Text) or not root:
            return self.json(root)
        return self.lines(root)

    def entry(self, key: str | None, node: Node, *, flow: bool, spread: bool = False) -> str:
        """`key: value`, or without a key a list's item. With `spread`, JSON goes over several lines."""
        if flow:
            value = self.json(node) if self.is_json and spread else self.inline(node, flow=True)
            return value if key is None else f"{self.key(key)}: {value}"
        value = self.block(node, key)
        if key is None:
            return f"- {value}" if isinstance(node, Text) else f"- {indent(value, '  ')}"
        if isinstance(node, Text) or value[0] in "[{":
            return f"{self.key(key)}: {value}"
        return f"{self.key(key)}:" + indent(f"\n{value}", "  ")

    def key(self, key: str) -> str:
        is_text = not self.is_json and isinstance(typed(key), str)
        return self.inline(new_text(key, "" if is_text else '"'), flow=True)

    def block(self, node: Node, key: str | None = None) -> str:
        if isinstance(node, Text):
            return self._block_scalar(node) or self.inline(node, flow=False)
        if node.snippet and not self.cautious:
            return node.snippet
        line = self.inline(node, flow=True)
        is_brief = len(line) <= LINE_WIDTH and "\\n" not in line and key not in _ALWAYS_BLOCK
        is_a_tool = isinstance(node, Map) and "description" in node and not key
        if not node or self.cautious or (is_brief and not is_a_tool):
            return line
        return self.lines(node, "\n\n" if key == "tools" else "\n")

    def lines(self, node: Map | Seq, separator: str = "\n") -> str:
        entries = node.items() if isinstance(node, Map) else [(None, item) for item in node]
        return separator.join(self.entry(key, value, flow=False) for key, value in entries)

    def inline(self, node: Node, *, flow: bool) -> str:
        if isinstance(node, Map):
            entries = [self.entry(key, value, flow=True) for key, value in node.items()]
            return "{" + ", ".join(entries) + "}"
        if isinstance(node, Seq):
            return "[" + ", ".join(self.inline(item, flow=True) for item in node) + "]"
        if self.is_json:
            is_literal = not node.style and JSON_LITERAL.fullmatch(node)
            return str(node) if is_literal else _double_quoted(node)
        if not node.isprintable() or node.style == '"':
            return _double_quoted(node)
        would_break_flow = flow and _SPECIAL_IN_FLOW.search(node)
        if not node.style and _PLAIN.fullmatch(node) and not would_break_flow:
            return str(node)
        return "'" + node.replace("'", "''") + "'"

    def json(self, node: Node) -> str:
        if isinstance(node, Text) or not node:
            return self.inline(node, flow=True)
        entries = node.items() if isinstance(node, Map) else [(None, item) for item in node]
        body = ",\n".join(self.entry(key, value, flow=True, spread=True) for key, value in entries)
        opening, closing = "{}" if isinstance(node, Map) else "[]"
        return opening + indent(f"\n{body}", self.json_indent) + f"\n{closing}"

    def _block_scalar(self, text: str) -> str | None:
        body = text.removesuffix("\n")
        if self.cautious or "\n" not in text or not body or body != body.strip():
            return None
        if not re.sub("[\n\t]", "", body).isprintable():
            return None
        return ("|" if text.endswith("\n") else "|-") + indent(f"\n{body}", "  ")


def indent(text: str, margin: str) -> str:
    """Indent every line but the first, which continues one that is already there."""
    return re.sub(r"\n(?=[^\r\n])", f"\n{margin}", text)


def _double_quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return quoted if quoted.isprintable() else json.dumps(text)
