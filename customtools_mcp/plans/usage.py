"""The shape of a tool's command, without any values: one box for each argv element, and for each other input."""

from itertools import groupby
from typing import Literal, NamedTuple

from customtools_mcp.definitions.model import Piece, Tool
from customtools_mcp.definitions.slots import Slot
from customtools_mcp.plans.modes import MODES


class Box(NamedTuple):
    text: str  # A value stands as <name>.
    kind: Literal["program", "literal", "switch", "variable", "env", "stdin"]
    piece: int | None = None  # Its index in `args`. Boxes of one piece come, go and repeat together.
    optional: bool = False
    repeats: bool = False


def shape_of(tool: Tool, slots: tuple[Slot, ...]) -> list[Box]:
    program, *fixed = MODES[tool.mode].lead(tool)
    boxes = [Box(program, "program"), *(Box(word, "literal") for word in fixed)]
    others = []
    for index, slot in enumerate(slots):
        value = "".join(map(_stand_in, slot.parts)) or "<all values as JSON>"
        if slot.target != "argv":
            text = f"{slot.piece.env}={value}" if slot.piece.env else value
            others.append(Box(text, slot.target, index, slot.optional, slot.repeats))
            continue
        kind: Literal["switch", "literal"] = "switch" if slot.kind == "switch" else "literal"
        boxes += [Box(word, kind, index, slot.optional, slot.repeats) for word in slot.words]
        boxes += [Box(value, "variable", index, slot.optional, slot.repeats)] if slot.parts else []
    return boxes + others


def usage_line(boxes: list[Box]) -> str:
    groups = []
    for _, grouped in groupby(boxes, key=lambda box: box.piece):
        first, *_ = members = list(grouped)
        text = " ".join(box.text.strip().replace("\n", "; ") for box in members)
        text = {"env": f"env:{text}", "stdin": f"stdin:{text}"}.get(first.kind, text)
        groups.append((f"[{text}]" if first.optional else text) + "…" * first.repeats)
    return " ".join(groups)


def _stand_in(part: Piece) -> str:
    return part.literal if part.literal is not None else f"{part.prefix}<{part.arg}>{part.suffix}"
