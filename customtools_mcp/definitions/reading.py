"""YAML or JSON text to a tree. This module owns aliases, merges, duplicate keys and the limits on a document."""

import json
import re
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

from customtools_mcp.definitions.diagnostics import Problem
from customtools_mcp.definitions.sources import MAX_FILE_BYTES
from customtools_mcp.definitions.tree import Map, Node, Seq, Span, Text, new_text

MAX_DEPTH = 64
MAX_NODES = 1_000_000

_FENCE = re.compile(
    r"\A\s*(?P<open>(?P<bar>```+|~~~+)[^\r\n]*).*[\r\n] *(?P<close>(?P=bar))\s*\Z",
    re.DOTALL,
)
# Fine in a JSON string, but refused or folded by a YAML parser.
_JSON_ONLY = re.compile(r"(?<=\\u)[dD]|[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Unreadable(Exception):
    """No tree can be made of the document."""

    def __init__(self, code: str, message: str, hint: str, at: int = 0) -> None:
        super().__init__(message)
        self.problem = Problem(code, (), message, hint)
        self.span = Span(at, at + 1)


class Parsed(NamedTuple):
    root: Node | None
    duplicates: list[Text]  # Each key that its mapping already had.
    is_json: bool


NOTHING = Parsed(None, [], is_json=False)


def decode(content: bytes | OSError) -> str:
    if isinstance(content, OSError):
        message = content.strerror or str(content)
        raise Unreadable("UNREADABLE_FILE", message, "Check the file's permissions.")
    if len(content) > MAX_FILE_BYTES:
        message = "the file is over the limit of 20 MB"
        raise Unreadable("FILE_TOO_LARGE", message, "Split it into a folder of files.")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        message = f"line {line} is not {error.encoding}"
        raise Unreadable("BAD_ENCODING", message, "Save the file as UTF-8.") from None


def parse(text: str) -> Parsed:
    """Offsets in the tree are offsets in `text`: whatever is hidden from the parser is replaced, not removed."""
    readable = _without_fence(text)
    is_json = _is_json(readable)
    if is_json:
        readable = _JSON_ONLY.sub("0", readable.replace("\t", " "))
    if not readable.endswith("\n"):
        readable += "\n"  # A block scalar on the last line is the same with or without one.
    return _parse_quickly(readable, text, is_json) or _parse_thoroughly(readable, text, is_json)


def _parse_quickly(readable: str, text: str, is_json: bool) -> Parsed | None:
    """libyaml is twenty times faster, but refuses some valid YAML, such as [::1]."""
    try:
        from yaml import CBaseLoader, YAMLError, events
    except ImportError:  # It has no wheel for Python 3.11 on Windows for ARM.
        return None
    try:
        stream = iter(CBaseLoader(readable).get_event, None)
        return _Builder(text, is_json, events).document(stream)
    except (YAMLError, UnicodeError):
        return None


def _parse_thoroughly(readable: str, text: str, is_json: bool) -> Parsed:
    from ruamel.yaml import YAML, events
    from ruamel.yaml.error import YAMLError

    try:
        stream = YAML(typ="safe", pure=True).parse(readable)
        return _Builder(text, is_json, events).document(stream)
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        raise _syntax_error(error, text) from None


def _without_fence(text: str) -> str:
    fence = _FENCE.match(text)
    if fence is None:
        return text
    for start, end in (fence.span("open"), fence.span("close")):
        text = text[:start] + "#".ljust(end - start) + text[end:]
    return text


def _is_json(text: str) -> bool:
    if not re.match(r"\s*(?:#\s+)?[\[{]", text):
        return False
    try:
        json.loads(text.strip().strip("#"), parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def _syntax_error(error: Exception, text: str) -> Unreadable:
    from ruamel.yaml.error import MarkedYAMLError

    at = getattr(error, "position", 0)
    message = str(error).partition("\n")[0]
    if isinstance(error, MarkedYAMLError) and error.problem_mark:
        at, message = min(error.problem_mark.index, len(text.rstrip())), str(error.problem)
        if error.context_mark and error.context:
            message += f" ({error.context} from line {error.context_mark.line + 1})"
    hint = "Check the indentation, and put quotes around text that holds `: ` or ` #` or starts with punctuation."
    pasted = re.search(r"(?:^ *|[:-])\xa0", text, re.MULTILINE)
    if "escape" in message:
        hint = r"Double quotes make \ an escape. Write a Windows path or a pattern in single quotes: 'C:\Users\me'."
    elif text[at : at + 1] == "\t":
        hint = "YAML is indented with spaces. Replace the tab."
    elif pasted:
        at = pasted.end() - 1
        hint = "This is a no-break space, as text pasted from a web page has. Type a plain one."
    elif re.search(r"^\s*(?://|/\*)", text, re.MULTILINE):
        hint = "Comments start with #, even in a JSON file."
    return Unreadable("SYNTAX_ERROR", message, hint, at)


class _Anchored(NamedTuple):
    node: Node
    size: int
    height: int


class _Builder:
    """Recursive descent over parser events, which the limit on depth makes safe."""

    def __init__(self, text: str, is_json: bool, events: ModuleType) -> None:
        """`events` holds the parser's event classes, which both parsers name alike."""
        self._events = events
        self._duplicates: list[Text] = []
        self._text = text
        self._is_json = is_json
        self._anchors: dict[str, _Anchored] = {}
        self._size = 0
        self._deepest = 0
        self._next: Callable[[], Any]

    def document(self, stream: Iterator[Any]) -> Parsed:
        self._next = stream.__next__
        root = None
        for event in stream:
            if type(event) is not self._events.DocumentStartEvent:
                continue
            node = self._node(self._next(), 0)
            if node == "":
                continue
            if root is not None:
                message = "a second YAML document starts here"
                hint = "Remove the `---` and list all the tools under one `tools:`."
                raise Unreadable("SYNTAX_ERROR", message, hint, node.start)
            root = node
        return Parsed(root, self._duplicates, self._is_json)

    def _node(self, event: Any, depth: int) -> Node:
        kind = type(event)
        if kind is self._events.AliasEvent:
            return self._alias(event, depth)
        size_before, deepest_before = self._size, self._deepest
        if event.anchor:
            self._deepest = depth
        node: Node
        if kind is self._events.ScalarEvent:
            node = self._scalar(event)
        else:
            self._grow(event, 0, depth + 1)
            read = self._map if kind is self._events.MappingStartEvent else self._seq
            node = read(event, depth + 1)
        self._size += 1
        if self._size > MAX_NODES:
            self._grow(event, 0, depth)
        if event.tag:
            self._check_tag(event, node)
        if event.anchor:
            size = self._size - size_before
            self._anchors[event.anchor] = _Anchored(node, size, self._deepest - depth)
            self._deepest = max(self._deepest, deepest_before)
        return node

    def _scalar(self, event: Any) -> Text:
        value, style = event.value, event.style or ""
        start, end = event.start_mark.index, event.end_mark.index
        if style == '"':
            if self._is_json:
                value = json.loads(self._text[start:end])
            if not value.isascii():
                # Escapes spell an emoji as a surrogate pair. Half a pair is no character.
                value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return new_text(value, style, start, end)

    def _seq(self, opening: Any, depth: int) -> Seq:
        node, last = Seq(), opening
        aliases = {}
        event = self._next()
        while type(event) is not self._events.SequenceEndEvent:
            if type(event) is self._events.AliasEvent:
                aliases[len(node)] = _span(event)
            node.append(self._node(event, depth))
            last, event = event, self._next()
        node.start = opening.start_mark.index
        node.flow = bool(opening.flow_style)
        node.aliases = aliases
        node.end = event.end_mark.index if node.flow else self._end(last, node[-1])
        return node

    def _map(self, opening: Any, depth: int) -> Map:
        node, end = Map(), 0
        aliases = {}
        event = self._next()
        while type(event) is not self._events.MappingEndEvent:
            key = self._node(event, depth)
            if type(key) is not Text:  # As in {{name}}, which is reported later with its tool.
                key = new_text(self._text[key.start : key.end], "", key.start, key.end)
            event = self._next()
            value = self._node(event, depth)
            end = self._end(event, value)
            if key == "<<" and not key.style:
                node.merge = Span(key.start, end)
                node.inherited = {**_merged(value), **node.inherited}
            elif key in node:
                self._duplicates.append(key)
            else:
                node[key] = value
                if type(event) is self._events.AliasEvent:
                    aliases[key] = _span(event)
            event = self._next()
        if node.merge:
            node.written = list(node)
            node.update({key: value for key, value in node.inherited.items() if key not in node})
        node.start = opening.start_mark.index
        node.flow = bool(opening.flow_style)
        node.aliases = aliases
        node.end = event.end_mark.index if node.flow else end
        return node

    def _alias(self, event: Any, depth: int) -> Node:
        anchored = self._anchors.get(event.anchor)
        if anchored is None:
            hint = "Define the anchor earlier, outside this value. For text that starts with *, use quotes."
            message = f"*{event.anchor} names no anchor"
            raise Unreadable("SYNTAX_ERROR", message, hint, event.start_mark.index)
        self._grow(event, anchored.size, depth + anchored.height)
        return anchored.node

    def _end(self, opening: Any, node: Node) -> int:
        is_alias = type(opening) is self._events.AliasEvent
        return opening.end_mark.index if is_alias else node.end

    def _grow(self, event: Any, nodes: int, depth: int) -> None:
        self._size += nodes
        if depth > self._deepest:
            self._deepest = depth
        if depth > MAX_DEPTH:
            message = f"nesting is over the limit of {MAX_DEPTH} levels"
            raise Unreadable("TOO_DEEP", message, "Flatten the document.", event.start_mark.index)
        if self._size > MAX_NODES:
            message = "the document is over the limit of a million nodes, with its aliases expanded"
            hint = "Split it into a folder of files."
            raise Unreadable("TOO_MANY_NODES", message, hint, event.start_mark.index)

    def _check_tag(self, event: Any, node: Node) -> None:
        tag = event.tag
        if not tag.startswith("tag:yaml.org,2002:") or "/" in tag:
            hint = "Tags such as !include do nothing here. For text that starts with !, use quotes."
            raise Unreadable("SYNTAX_ERROR", f"YAML reads {tag} as a tag", hint, node.start)
        if isinstance(node, Text) and tag.endswith(":str"):
            node.style = node.style or "'"


def _span(event: Any) -> Span:
    return Span(event.start_mark.index, event.end_mark.index)


def _merged(value: Node) -> dict[str, Node]:
    merged: dict[str, Node] = {}
    for source in value if isinstance(value, Seq) else [value]:
        if not isinstance(source, Map):
            message = "`<<` merges mappings only"
            raise Unreadable("SYNTAX_ERROR", message, "Write `<<: *name`.", value.start)
        merged = {**source, **merged}
    return merged
