"""Pieces compiled to slots: the one account of a command's shape.

Calls fill the slots, the page draws them, and the rules read them.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from customtools_mcp.definitions.model import Parameter, Piece, Tool
from customtools_mcp.definitions.values import Scalar, Value, read_scalar

Target = Literal["argv", "env", "stdin"]


class Slot(NamedTuple):
    piece: Piece
    kind: Literal["literal", "switch", "variable", "file"]
    target: Target
    words: tuple[str, ...] = ()  # Fixed elements that come first: a literal, or an `option`.
    parts: tuple[Piece, ...] = ()  # What makes up the element after them, or the file that it names.
    optional: bool = False  # Some call adds nothing here.
    repeats: bool = False  # The elements come once per item.
    choices: Mapping[Scalar, tuple[str, ...]] = {}  # For a switch: the fixed elements of each value.

    @property
    def names(self) -> list[str]:
        """The parameters that this slot names."""
        names = (piece.arg or piece.flag for piece in self.parts or [self.piece])
        return [name for name in names if name]

    @property
    def widths(self) -> set[int]:
        """How many elements it may add, when it adds any."""
        if self.kind == "switch":
            return {len(words) for words in self.choices.values() if words} or {0}
        return {len(self.words) + 1} if self.parts else {len(self.words)}

    def text_around(self, place: int) -> tuple[str, str]:
        """What stands before and after the value of one of its parts, with ? for any other value."""
        texts = [f"{part.prefix}?{part.suffix}" if part.literal is None else part.literal for part in self.parts]
        part = self.parts[place]
        return "".join(texts[:place]) + part.prefix, part.suffix + "".join(texts[place + 1 :])


def compile_slots(tool: Tool) -> tuple[Slot, ...]:
    """One slot for each piece. The pieces must have passed their own rules."""
    return tuple(_slot(piece, tool) for piece in tool.args)


def misreading(piece: Piece, parameter: Parameter, value: Value, text: str, lead: str) -> str | None:
    """Why a program could misread `text`, which spells `value` in an argv element after `lead`."""
    if not text.startswith(("-", "@")) or value in parameter.enum:
        return None
    if text.startswith("@"):
        if piece.allow_response_file:
            return None
        risk = "must not start with @, which the program could read as a file of arguments"
        return f"{risk} (its definition lacks `allowResponseFile`)"
    may_be_negative = parameter.min is not None and parameter.min < 0
    if piece.allow_leading_dash or lead.strip("-") or may_be_negative:
        return None
    risk = "must not start with -, which the program could read as an option"
    return f"{risk} (its definition lacks `allowLeadingDash`)"


def _slot(piece: Piece, tool: Tool) -> Slot:
    if piece.literal is not None:
        return Slot(piece, "literal", "argv", (piece.literal,))
    if piece.flag is not None or piece.map is not None:
        return _switch(piece, tool.parameters[str(piece.flag or piece.arg)])
    if piece.stdin == "json":
        return Slot(piece, "variable", "stdin")
    words = () if piece.option is None else (piece.option,)
    parts = piece.concat or piece.file or (piece,)
    optional = all(_may_vanish(part, tool) for part in parts)
    if piece.file:
        return Slot(piece, "file", "argv", words, parts, optional)
    return Slot(piece, "variable", _target(piece), words, parts, optional, _repeats(piece, tool))


def _switch(piece: Piece, parameter: Parameter) -> Slot:
    choices: dict[Scalar, tuple[str, ...]] = {True: piece.as_, False: piece.else_}
    if piece.map is not None:
        choices = {read_scalar(text, parameter.scalar_type): words for text, words in piece.map.items()}
    optional = _may_be_absent(parameter) or not all(choices.values())
    return Slot(piece, "switch", "argv", optional=optional, repeats=parameter.type == "array", choices=choices)


def _target(piece: Piece) -> Target:
    if piece.stdin:
        return "stdin"
    return "env" if piece.env else "argv"


def _repeats(piece: Piece, tool: Tool) -> bool:
    if piece.arg is None or piece.env:
        return False
    parameter = tool.parameters[piece.arg]
    if parameter.type != "array":
        return False
    if piece.repeat is not None:
        return piece.repeat
    return parameter.items == "path" and piece.join is None and not piece.as_json


def _may_be_absent(parameter: Parameter) -> bool:
    if not parameter.required and parameter.default is None:
        return True
    return parameter.type == "array" and not parameter.min_items


def _may_vanish(part: Piece, tool: Tool) -> bool:
    if part.arg is None:
        return False
    parameter = tool.parameters[part.arg]
    if _may_be_absent(parameter):
        return True
    may_be_empty = "" in parameter.enum if parameter.enum else not parameter.min_length
    return part.omit_if_empty and parameter.scalar_type == "string" and may_be_empty
