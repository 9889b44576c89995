"""The shape of a tool's command, without any values: one box for each argv element, and for each other input."""

from itertools import groupby
from typing import Literal, NamedTuple

from customtools_mcp.definitions.model import Choice, Piece, Tool
from customtools_mcp.definitions.slots import Slot
from customtools_mcp.definitions.values import items_of
from customtools_mcp.plans.file_pieces import CredentialRef
from customtools_mcp.plans.modes import MODES

_OUTSIDE_ARGV = ("env", "stdin", "cwd")


class Box(NamedTuple):
    text: str  # A value stands as <name>.
    kind: Literal["program", "literal", "switch", "or", "variable", "file", "env", "stdin", "cwd"]
    piece: int | None = None  # Its index in `args`. Boxes of one piece come, go and repeat together.
    optional: bool = False
    repeats: bool = False
    by_default: bool = False  # It is there when the model gives no value.


def shape_of(tool: Tool, slots: tuple[Slot, ...]) -> list[Box]:
    program, *fixed = MODES[tool.mode].lead(tool)
    boxes = [Box(program, "program"), *(Box(word, "literal") for word in fixed)]
    for index, slot in enumerate(slots):
        boxes += _switch_boxes(tool, slot, index) if slot.kind == "switch" else _boxes(tool, slot, index)
    if isinstance(tool.cwd, Choice):
        boxes.append(Box(f"<{tool.cwd.arg}>", "cwd"))
    return sorted(boxes, key=lambda box: box.kind in _OUTSIDE_ARGV)


def usage_line(boxes: list[Box]) -> str:
    groups = []
    for _, grouped in groupby(boxes, key=lambda box: (box.piece, box.kind == "cwd")):
        members = list(grouped)
        first = members[0]
        text = " ".join(box.text.strip().replace("\n", "; ") for box in members)
        if first.kind in _OUTSIDE_ARGV:
            text = f"{first.kind}:{text}"
        if first.optional:
            text = f"[{text}]"
        groups.append(f"{text}…" if first.repeats else text)
    return " ".join(groups)


def _boxes(tool: Tool, slot: Slot, index: int) -> list[Box]:
    by_default = any(tool.parameters[name].default not in (None, "", []) for name in slot.names)
    box = Box("", "literal", index, slot.optional, slot.repeats, by_default)
    words = [box._replace(text=word) for word in slot.words]
    if slot.kind == "literal":
        return words
    value = "".join(map(_stand_in, slot.parts)) if slot.parts else "<all values as JSON>"
    if slot.kind == "file":
        return [*words, box._replace(text=f"{slot.piece.prefix}<file: {value.strip()}>", kind="file")]
    if slot.target == "argv":
        return [*words, box._replace(text=value, kind="variable")]
    text = f"{slot.piece.env}={value}" if slot.piece.env else value
    return [box._replace(text=text, kind=slot.target)]


def _switch_boxes(tool: Tool, slot: Slot, index: int) -> list[Box]:
    defaults = items_of(tool.parameters[slot.names[0]].default)
    choices = {value: words for value, words in slot.choices.items() if words}
    box = Box("|", "or", index, slot.optional or len(choices) > 1, slot.repeats)
    boxes: list[Box] = []
    for value, words in choices.items():
        if boxes:
            boxes.append(box)
        boxes += [box._replace(text=word, kind="switch", by_default=value in defaults) for word in words]
    return boxes


def _stand_in(part: Piece) -> str:
    if part.literal is not None:
        return part.literal
    if part.credential:
        return str(CredentialRef(part.credential))
    return f"{part.prefix}<{part.arg}>{part.suffix}"
