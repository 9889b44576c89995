"""Pieces compiled to slots: the one account of a command's shape.

Calls fill the slots, the page draws them, and the rules read them.
"""

from typing import Literal, NamedTuple

from customtools_mcp.definitions.model import Piece, Tool


class Slot(NamedTuple):
    piece: Piece
    kind: Literal["literal", "switch", "variable"]
    target: Literal["argv", "env", "stdin"]
    words: tuple[str, ...] = ()  # Fixed elements that come first: a literal, a switch's `as`, an `option`.
    parts: tuple[Piece, ...] = ()  # The literals and values that make up the element after them.
    optional: bool = False  # Some call adds nothing here.
    repeats: bool = False  # The words and the element come once per item.

    @property
    def names(self) -> list[str]:
        """The parameters that this slot names."""
        return [name for piece in (self.parts or [self.piece]) if (name := piece.arg or piece.flag)]


def compile_slots(tool: Tool) -> tuple[Slot, ...]:
    """One slot for each piece. The pieces must have passed their own rules."""
    return tuple(_slot(piece, tool) for piece in tool.args)


def _slot(piece: Piece, tool: Tool) -> Slot:
    if piece.literal is not None:
        return Slot(piece, "literal", "argv", (piece.literal,))
    if piece.flag is not None:
        return Slot(piece, "switch", "argv", piece.as_, optional=True)
    if piece.stdin == "json":
        return Slot(piece, "variable", "stdin")
    target: Literal["argv", "env", "stdin"] = "stdin" if piece.stdin else "env" if piece.env else "argv"
    words = () if piece.option is None else (piece.option,)
    parts = piece.concat or (piece,)
    optional = all(_may_vanish(part, tool) for part in parts)
    repeats = False
    if piece.arg is not None and (parameter := tool.parameters[piece.arg]).type == "array" and target != "env":
        by_default = parameter.items == "path" and piece.join is None and not piece.as_json
        repeats = by_default if piece.repeat is None else piece.repeat
    return Slot(piece, "variable", target, words, parts, optional, repeats)


def _may_vanish(part: Piece, tool: Tool) -> bool:
    if part.arg is None:
        return False
    parameter = tool.parameters[part.arg]
    if not parameter.required and parameter.default is None:
        return True
    if parameter.type == "array" and not parameter.min_items:
        return True
    may_be_empty = "" in parameter.enum if parameter.enum else not parameter.min_length
    return part.omit_if_empty and parameter.scalar_type == "string" and may_be_empty
