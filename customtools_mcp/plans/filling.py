"""Values into slots. A value only ever becomes part of an argv element, a private file, stdin or a variable."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from customtools_mcp.definitions.arguments import check_not_pattern
from customtools_mcp.definitions.model import Parameter, Piece
from customtools_mcp.definitions.slots import Slot, misreading
from customtools_mcp.definitions.values import Scalar, Value, as_text, compact_json, items_of
from customtools_mcp.plans.file_pieces import CredentialRef, Placeholder, PrivateFile

Confine = Callable[[str, Parameter], str]

# Whatever some reader takes for the end of a line or of a file.
_BREAK = r"[\x00-\x08\n-\x1f\x7f\x85\u2028\u2029]"
# Escapes and closed quotes, or else a quote that is still open.
_QUOTES = r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'|(["'])"""


@dataclass
class Filled:
    argv: list[str] = field(default_factory=list)
    variables: dict[str, str | None] = field(default_factory=dict)  # None unsets one.
    stdin: str | None = None
    files: list[PrivateFile] = field(default_factory=list)
    paths: list[tuple[str, str]] = field(default_factory=list)  # Each parameter's, as the program gets them.
    faults: list[str] = field(default_factory=list)


class _Refused(Exception):
    pass


def fill(
    slots: Iterable[Slot], parameters: Mapping[str, Parameter], values: Mapping[str, Value], confine: Confine
) -> Filled:
    filled = Filled()
    filler = _Filler(filled, parameters, values, confine)
    for slot in slots:
        try:
            filler.add(slot)
        except _Refused as refused:
            filled.faults.append(str(refused))
    return filled


@dataclass
class _Filler:
    filled: Filled
    parameters: Mapping[str, Parameter]
    values: Mapping[str, Value]
    confine: Confine

    def add(self, slot: Slot) -> None:
        if slot.kind == "literal":
            self.filled.argv += slot.words
        elif slot.kind == "switch":
            for value in items_of(self.values.get(slot.piece.flag or str(slot.piece.arg))):
                self.filled.argv += slot.choices[value]
        elif slot.kind == "file":
            self._add_file(slot)
        elif slot.target == "argv":
            for element in self._elements(slot):
                self.filled.argv += (*slot.words, element)
        elif slot.piece.env:
            elements = self._elements(slot)
            self.filled.variables[slot.piece.env] = elements[0] if elements else None
        else:
            self.filled.stdin = self._stdin(slot)

    def _stdin(self, slot: Slot) -> str | None:
        if slot.piece.stdin == "json":
            return compact_json(self._json_value(slot.piece.arg))
        elements = self._elements(slot)
        separator = "" if slot.piece.suffix else "\n"
        return separator.join(elements) if elements else None

    def _add_file(self, slot: Slot) -> None:
        parts: list[str | CredentialRef] = []
        for place, part in enumerate(slot.parts):
            if part.credential:
                parts.append(CredentialRef(part.credential))
                continue
            text = part.literal
            if part.arg is not None:
                text = self._text(part, self.values.get(part.arg), slot)
            if text is None:
                continue
            if part.arg is not None and not self.parameters[part.arg].enum:
                _keep_in_place(slot, place, text.removeprefix(part.prefix).removesuffix(part.suffix))
            parts.append(text)
        if parts:
            label = f"<file {len(self.filled.files) + 1}>"
            prefix = slot.piece.prefix
            self.filled.argv += (*slot.words, Placeholder(prefix + label))
            self.filled.files.append(PrivateFile(label, prefix, tuple(parts)))

    def _elements(self, slot: Slot) -> list[str]:
        if slot.piece.concat:
            return self._concatenated(slot)
        value = self.values.get(str(slot.piece.arg))
        elements = []
        items = value if slot.repeats and isinstance(value, list) else [value]
        for item in items:
            text = self._text(slot.piece, item, slot)
            if text is not None:
                elements.append(text)
        return elements

    def _concatenated(self, slot: Slot) -> list[str]:
        texts: list[str] = []
        for part in slot.parts:
            text = part.literal
            if part.arg is not None:
                text = self._text(part, self.values.get(part.arg), slot, before="".join(texts))
            if text is not None:
                texts.append(text)
        return ["".join(texts)] if texts else []

    def _json_value(self, name: str | None) -> object:
        """Return one parameter's value, or with no name a mapping of them all."""
        if name is None:
            return {each: self._json_value(each) for each in self.values if each in self.parameters}
        value = self.values.get(name)
        if value is None or isinstance(value, dict):
            return value
        if isinstance(value, list):
            return [self._confined(name, item) for item in value]
        return self._confined(name, value)

    def _text(self, piece: Piece, value: Value | None, slot: Slot, before: str = "") -> str | None:
        if value is None or value == [] or (value == "" and piece.omit_if_empty):
            return None
        name, suffix = str(piece.arg), piece.suffix
        is_in_argv = slot.target == "argv" and slot.kind != "file"
        lead = before + piece.prefix if is_in_argv else None
        if piece.as_json or isinstance(value, dict):
            text = self._guarded(piece, value, compact_json(self._json_value(name)), lead)
        elif isinstance(value, list):
            texts = []
            for item in value:
                texts.append(self._guarded(piece, item, as_text(self._confined(name, item)), lead))
            text = piece.separator.join(texts)
        elif self.parameters[name].scalar_type == "path" and not self._suffix_ends_line(piece, slot):
            # The suffix is part of the file's name, so it is confined along with the value.
            text = self._guarded(piece, value, str(self._confined(name, f"{value}{suffix}")), lead)
            suffix = ""
        else:
            text = self._guarded(piece, value, as_text(self._confined(name, value)), lead)
        return piece.prefix + text + suffix

    @staticmethod
    def _suffix_ends_line(piece: Piece, slot: Slot) -> bool:
        return slot.target == "stdin" or (slot.kind == "file" and "\n" in piece.suffix)

    def _confined(self, name: str, value: Scalar) -> Scalar:
        parameter = self.parameters[name]
        if parameter.scalar_type != "path":
            return value
        try:
            path = self.confine(str(value), parameter)
            check_not_pattern(parameter, path)  # Another spelling may have hidden it.
        except ValueError as error:
            raise _Refused(f"`{name}` {error}") from None
        self.filled.paths.append((name, path))
        return path

    def _guarded(self, piece: Piece, value: Value, text: str, lead: str | None) -> str:
        """`lead` is what stands before the text in its argv element, or None outside argv."""
        if piece.encode:
            text = text.replace(".", "%2E") if text in (".", "..") else quote(text, safe="")
        if lead is not None:
            risk = misreading(piece, self.parameters[str(piece.arg)], value, text, lead)
            if risk:
                raise _Refused(f"`{piece.arg}` {risk}")
        return text


def _keep_in_place(slot: Slot, place: int, value: str) -> None:
    """Refuse a value that would leave its line of a file, or the quotes that it stands in."""
    name = slot.parts[place].arg
    before, after = slot.text_around(place)
    if (before + after).strip() and re.search(_BREAK, value):
        raise _Refused(f"`{name}` must be one line, without control characters")
    for mark in re.findall(_QUOTES, before.rpartition("\n")[2]):
        if mark and mark in after and (mark in value or "\\" in value):
            raise _Refused(f"`{name}` stands in quotes, so it must not contain {mark} or \\")
