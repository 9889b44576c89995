"""Values into slots. A value only ever becomes part of an argv element, of stdin, or of a variable."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from customtools_mcp.definitions.model import Parameter, Piece
from customtools_mcp.definitions.slots import Slot
from customtools_mcp.definitions.values import Scalar, Value, as_text, compact_json

Confine = Callable[[str, Parameter], str]


@dataclass
class Filled:
    argv: list[str] = field(default_factory=list)
    variables: dict[str, str | None] = field(default_factory=dict)  # None unsets one.
    stdin: str | None = None
    faults: list[str] = field(default_factory=list)


class _Refused(Exception):
    pass


def fill(
    slots: Iterable[Slot], parameters: Mapping[str, Parameter], values: Mapping[str, Value], confine: Confine
) -> Filled:
    filled, filler = Filled(), _Filler(parameters, values, confine)
    for slot in slots:
        piece = slot.piece
        try:
            if slot.kind != "variable":
                filled.argv += slot.words if piece.flag is None or values.get(piece.flag) else ()
            elif piece.env:
                filled.variables[piece.env] = next(iter(filler.elements(slot)), None)
            elif piece.stdin == "json":
                filled.stdin = compact_json(filler.json_value(piece.arg))
            elif piece.stdin:
                elements = filler.elements(slot)
                filled.stdin = ("" if piece.suffix else "\n").join(elements) if elements else None
            else:
                filled.argv += [word for element in filler.elements(slot) for word in (*slot.words, element)]
        except _Refused as refused:
            filled.faults.append(str(refused))
    return filled


@dataclass
class _Filler:
    parameters: Mapping[str, Parameter]
    values: Mapping[str, Value]
    confine: Confine

    def elements(self, slot: Slot) -> list[str]:
        piece = slot.piece
        if piece.concat:
            element = None
            for part in slot.parts:
                text = part.literal if part.arg is None else self._text(part, self.values.get(part.arg), slot, element)
                element = element if text is None else (element or "") + text
            return [] if element is None else [element]
        value = self.values.get(str(piece.arg))
        each = value if slot.repeats and isinstance(value, list) else [value]
        return [text for item in each if (text := self._text(piece, item, slot)) is not None]

    def json_value(self, name: str | None) -> object:
        """One value, or all of them."""
        if name is None:
            return {each: self.json_value(each) for each in self.values if each in self.parameters}
        value = self.values.get(name)
        if isinstance(value, list):
            return [self._confined(name, item) for item in value]
        return value if value is None or isinstance(value, dict) else self._confined(name, value)

    def _text(self, piece: Piece, value: Value | None, slot: Slot, before: str | None = None) -> str | None:
        name = str(piece.arg)
        if value is None or value == [] or (value == "" and piece.omit_if_empty):
            return None
        lead = (before or "") + piece.prefix if slot.target == "argv" else None
        if piece.as_json or isinstance(value, dict):
            return piece.prefix + self._guarded(piece, value, compact_json(self.json_value(name)), lead) + piece.suffix
        if isinstance(value, list):
            separator = piece.join if piece.join is not None else "\n" if piece.stdin else " "
            items = (self._guarded(piece, item, as_text(self._confined(name, item)), lead) for item in value)
            return piece.prefix + separator.join(items) + piece.suffix
        if self.parameters[name].scalar_type == "path" and slot.target != "stdin":
            # The suffix is part of the file's name, so it is confined along with the value.
            return piece.prefix + self._guarded(piece, value, str(self._confined(name, f"{value}{piece.suffix}")), lead)
        return piece.prefix + self._guarded(piece, value, as_text(self._confined(name, value)), lead) + piece.suffix

    def _confined(self, name: str, value: Scalar) -> Scalar:
        if (parameter := self.parameters[name]).scalar_type != "path":
            return value
        try:
            return self.confine(str(value), parameter)
        except ValueError as error:
            raise _Refused(f"`{name}` {error}") from None

    def _guarded(self, piece: Piece, value: Value, text: str, lead: str | None) -> str:
        """`lead` is what stands before the text in its argv element, or None outside argv."""
        if piece.encode:
            text = quote(text, safe="") if text not in (".", "..") else "%2E" * len(text)
        parameter = self.parameters[str(piece.arg)]
        if lead is None or not text.startswith(("-", "@")) or value in parameter.enum:
            return text
        if text.startswith("@") and not piece.allow_response_file:
            raise _Refused(f"`{piece.arg}` must not start with @, which the program could read as a file of arguments")
        may_be_negative = parameter.min is not None and parameter.min < 0
        if text.startswith("-") and not (piece.allow_leading_dash or lead.strip("-") or may_be_negative):
            raise _Refused(f"`{piece.arg}` must not start with -, which the program could read as an option")
        return text
