"""A draft: the text that a file had, and what has been done to it since.

A draft needs nothing else, so it holds whatever becomes of the file or of the server. The browser owns it, and sends
the whole of it with each request. A scalar travels as its spelling, so that JavaScript never types it.
"""

import json
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt
from pydantic.alias_generators import to_camel

from customtools_mcp.definitions.edits import drafts
from customtools_mcp.definitions.tree import new_text, to_json, typed
from customtools_mcp.failures import Refusal


class _Message(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, serialize_by_alias=True)


class Operation(_Message):
    verb: Literal["set", "delete", "insert", "move"]
    path: tuple[NonNegativeInt | str, ...]
    value: Any = None
    bare: bool = False  # Text in the value that spells a number or a boolean is written without quotes.
    as_json: bool = False  # The value is JSON text, which keeps its types and digits on the way.

    @classmethod
    def of(cls, operation: drafts.Operation) -> "Operation":
        if isinstance(operation, drafts.Delete):
            return cls(verb="delete", path=operation.path)
        if isinstance(operation, drafts.Move):
            return cls(verb="move", path=operation.path, value=operation.to)
        text = json.dumps(to_json(operation.value, keep_spelling=True))
        verb: Literal["set", "insert"] = "set" if isinstance(operation, drafts.Set) else "insert"
        return cls(verb=verb, path=operation.path, value=text, as_json=True)

    def for_tree(self) -> drafts.Operation:
        if self.verb == "delete":
            return drafts.Delete(self.path)
        if self.verb == "move":
            return drafts.Move(self.path, self.value)
        value = self.value
        if self.as_json:
            value = _from_json(str(value))
        elif self.bare:
            value = _unquoted(value)
        return drafts.Set(self.path, value) if self.verb == "set" else drafts.Insert(self.path, value)


class Edit(_Message):
    """What was done in one card. Paths start at the card, so they hold when tools around it come and go."""

    id: str = ""  # The browser's name for the card.
    index: NonNegativeInt | None = None  # Which of the file's tools. None for a new one.
    source: str | None = None  # YAML to start from, in place of what the file has.
    operations: list[Operation] = []
    other_keys: dict[str, str] = {}  # The text of each "Other keys" box that was typed in, by the box's name.
    removed: bool = False
    open: bool = False
    shelf: dict[str, Any] = {}  # What the controls set aside for a change of mind. Only the browser reads it.

    @property
    def does_something(self) -> bool:
        return bool(self.operations or self.other_keys or self.removed or self.source is not None)

    def undone(self) -> "Edit":
        """The same card, with nothing done to it."""
        return Edit(id=self.id, open=self.open, shelf=self.shelf)


class Changes(_Message):
    tools: list[Edit] = []  # Only the cards that are open or touched.
    settings: Edit = Edit()


class Draft(Changes):
    id: str = ""  # Tells one tab's draft from another's.
    file: str
    revision: str
    base: str  # The file's text at that revision.
    sent: list[Changes] = []  # What each save since then was asked to write. Its reply may have been lost.


def _from_json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise Refusal("an edit's value is not JSON") from None


def _unquoted(value: object) -> object:
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    if isinstance(value, str) and typed(value) is not None:
        return new_text(value)
    return value
