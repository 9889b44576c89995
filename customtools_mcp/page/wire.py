"""What the browser sends and gets. A scalar travels as its spelling, so that JavaScript never types it."""

from typing import Any, Literal

from pydantic import BaseModel, NonNegativeInt

from customtools_mcp.definitions.edits import drafts
from customtools_mcp.definitions.tree import Map, Node, Seq, is_null, new_text


class Operation(BaseModel):
    verb: Literal["set", "delete", "insert", "move"]
    path: tuple[NonNegativeInt | str, ...]
    value: Any = None
    bare: bool = False  # The value's text spells numbers, and is written without quotes.

    def for_draft(self) -> drafts.Operation:
        if self.verb == "delete":
            return drafts.Delete(self.path)
        if self.verb == "move":
            return drafts.Move(self.path, self.value)
        value = _unquoted(self.value) if self.bare else self.value
        return drafts.Set(self.path, value) if self.verb == "set" else drafts.Insert(self.path, value)


class Edit(BaseModel):
    """What was done in one card. Paths start at the card, so they hold when tools around it come and go."""

    index: NonNegativeInt | None = None  # Which of the file's tools. None for a new one.
    source: str | None = None  # YAML to start from, in place of what the file has.
    operations: list[Operation] = []
    remainder: str | None = None  # The free-form block, once it was typed in.
    removed: bool = False
    open: bool = False


class Draft(BaseModel):
    """All that is unsaved. The browser holds it, and sends the whole of it each time."""

    file: str
    revision: str
    tools: list[Edit] = []  # Only the cards that are open or touched.
    settings: Edit = Edit()


def spelled(node: Node) -> Any:
    if isinstance(node, Map):
        # A lone ~ often stands for the home folder, so it is shown.
        return {key: None if is_null(value) and value != "~" else spelled(value) for key, value in node.items()}
    return list(map(spelled, node)) if isinstance(node, Seq) else node


def _unquoted(value: object) -> object:
    if isinstance(value, list):
        return list(map(_unquoted, value))
    return new_text(value) if isinstance(value, str) else value
