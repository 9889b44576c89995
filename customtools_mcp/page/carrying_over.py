"""Carrying a draft over to a file that has changed underneath it.

There are three versions: mine, theirs, and the ancestor that both came from. Tools are paired up, each pair is merged
by key, and the outcome is an ordinary draft of their version.
"""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from customtools_mcp.definitions.diagnostics import dotted
from customtools_mcp.definitions.documents import Document
from customtools_mcp.definitions.edits.merging import Conflict, merge, same
from customtools_mcp.definitions.edits.rendering import Style
from customtools_mcp.definitions.tree import Node, Text, child, new_text
from customtools_mcp.failures import Refusal
from customtools_mcp.page.applying import (
    SETTINGS,
    Applied,
    Card,
    apply,
    edits_by_card,
    other_keys_of,
    settings_of,
    takes_settings,
    tools_of,
)
from customtools_mcp.page.cards import source_of
from customtools_mcp.page.draft import Changes, Draft, Edit, Operation

Answers = Mapping[str, bool]  # By a question's id: whether my value is the one to keep.


class Question(NamedTuple):
    """A conflict, as the person is shown it."""

    tool: str | None  # None for the settings.
    key: str  # Empty for the tool as a whole.
    mine: str | None  # None for what was removed.
    theirs: str | None

    @property
    def id(self) -> str:
        """It holds both values, so an answer lapses if the file changes once more."""
        return json.dumps(self)


class CarriedOver(NamedTuple):
    changes: Changes  # To their version. They count only if no question is open.
    questions: list[Question]
    was_saved: bool  # Their version already holds what the draft had sent.


def carry_over(draft: Draft, base: Document, theirs: Document, answers: Answers) -> CarriedOver:
    unedited = apply(Changes(), base)
    saved = _last_saved(draft, base, unedited, theirs)
    merger = _Merger(draft, base, saved or unedited, theirs, answers)
    return CarriedOver(merger.changes(), merger.questions, saved is not None)


def _last_saved(draft: Draft, base: Document, unedited: Applied, theirs: Document) -> Applied | None:
    """A save that reached the file is the ancestor of all that came after it, on both sides."""
    for changes in reversed(draft.sent):
        sent = apply(changes, base)
        if sent.root == theirs.root:
            return sent
        if _Merger(changes, base, unedited, theirs, {}).has_nothing_to_carry():
            return sent  # Something else has saved the file since.
    return None


class _Merger:
    def __init__(self, changes: Changes, base: Document, ancestor: Applied, theirs: Document, answers: Answers) -> None:
        self.questions: list[Question] = []
        self._edits = {**edits_by_card(changes), SETTINGS: changes.settings}
        self._base = base
        self._base_tools = tools_of(base)
        self._ancestor = ancestor
        self._mine = apply(changes, base)
        self._their_root = theirs.root
        self._their_tools = tools_of(theirs)
        self._answers = answers
        self._places = _pair_up(ancestor.tools, self._their_tools)

    def changes(self) -> Changes:
        return Changes(tools=list(self._tools()), settings=self._settings())

    def has_nothing_to_carry(self) -> bool:
        changes = self.changes()
        is_idle = not any(edit.does_something for edit in (*changes.tools, changes.settings))
        return is_idle and not self.questions

    def _tools(self) -> Iterator[Edit]:
        for card in self._ancestor.tools | self._mine.tools:
            if card not in self._ancestor.tools:
                yield self._added(card)
            elif card not in self._mine.tools:
                yield from self._removed(card)
            elif card in self._edits or self._mine.tools[card] is not self._ancestor.tools[card]:
                yield from self._kept(card)

    def _added(self, card: Card) -> Edit:
        mine, edit = self._mine.tools[card], self._standing_alone(card)
        paired = set(self._places.values())
        for place, theirs in enumerate(self._their_tools):
            if place in paired or child(theirs, "name") != child(mine, "name"):
                continue
            self._places[card] = place
            if mine != theirs and self._keeps_mine(mine, Conflict((), mine, theirs)):
                return edit.model_copy(update={"index": place, "source": edit.source or "{}"})
            return edit.undone().model_copy(update={"index": place})
        return edit

    def _removed(self, card: Card) -> Iterator[Edit]:
        place = self._places.get(card)
        if place is None:
            return
        theirs = self._their_tools[place]
        is_untouched = same(theirs, self._ancestor.tools[card])
        if is_untouched or self._keeps_mine(theirs, Conflict((), None, theirs)):
            yield self._edit_of(card).undone().model_copy(update={"index": place, "removed": True})

    def _kept(self, card: Card) -> Iterator[Edit]:
        ancestor, mine = self._ancestor.tools[card], self._mine.tools[card]
        place = self._places.get(card)
        if place is None:
            is_edited = not same(mine, ancestor) or card in self._mine.unread
            if is_edited and self._keeps_mine(mine, Conflict((), mine, None)):
                yield self._standing_alone(card)
            return
        theirs = self._their_tools[place]
        if isinstance(card, int) and ancestor is self._base_tools[card] and same(theirs, ancestor):
            edit = self._edit_of(card)  # It holds as it is, with an import's comments.
        else:
            edit = self._merged(card, ancestor, mine, theirs)
        yield edit.model_copy(update={"index": place})

    def _settings(self) -> Edit:
        ancestor, mine = settings_of(self._ancestor.root), settings_of(self._mine.root)
        edit = self._merged(SETTINGS, ancestor, mine, settings_of(self._their_root))
        if not takes_settings(self._their_root) and edit.does_something:
            raise Refusal("the file now has no place for settings; put its tools under `tools:`, then try again")
        return edit

    def _merged(self, card: Card, ancestor: Node, mine: Node, theirs: Node) -> Edit:
        def keeps_mine(conflict: Conflict) -> bool:
            return self._keeps_mine(None if card == SETTINGS else mine, conflict)

        edit = self._edit_of(card)
        merged = edit.undone()
        merged.operations = list(map(Operation.of, merge(ancestor, mine, theirs, keeps_mine)))
        for name in self._mine.unread.get(card, {}):  # Text that doesn't parse has no keys to merge by.
            box, typed = other_keys_of(card, name, theirs), edit.other_keys[name]
            conflict = Conflict((*box.path, "Other keys"), new_text(typed), new_text(box.text(theirs)))
            if box.text(theirs) == box.text(ancestor) or keeps_mine(conflict):
                merged.other_keys[name] = typed
        return merged

    def _edit_of(self, card: Card) -> Edit:
        return self._edits.get(card) or Edit()

    def _standing_alone(self, card: Card) -> Edit:
        """The card's edit as that of a new tool."""
        edit = self._edit_of(card)
        source = edit.source
        if source is None and isinstance(card, int):
            source = source_of(self._base_tools[card], self._base)
        return edit.model_copy(update={"index": None, "source": source})

    def _keeps_mine(self, tool: Node | None, conflict: Conflict) -> bool:
        name = None if tool is None else str(child(tool, "name") or "")
        question = Question(name, dotted(conflict.path), _shown(conflict.mine), _shown(conflict.theirs))
        if question.id not in self._answers:
            self.questions.append(question)
        return self._answers.get(question.id, False)


def _pair_up(before: Mapping[Card, Node], after: list[Node]) -> dict[Card, int]:
    """Where each tool now stands: under its name, or else renamed, with its description and its program."""
    unclaimed: dict[str, list[int]] = {}
    for place, tool in enumerate(after):
        unclaimed.setdefault(str(child(tool, "name")), []).append(place)
    places: dict[Card, int] = {}
    for card, tool in before.items():
        namesakes = unclaimed.get(str(child(tool, "name")))
        if namesakes:
            twins = [place for place in namesakes if after[place] == tool]
            places[card] = (twins or namesakes)[0]
            namesakes.remove(places[card])

    newcomers: dict[str, list[int]] = {}
    for namesakes in unclaimed.values():
        for place in namesakes:
            newcomers.setdefault(_essence(after[place]), []).append(place)
    for card, tool in before.items():
        if card not in places and len(newcomers.get(_essence(tool), ())) == 1:
            places[card] = newcomers[_essence(tool)].pop()
    return places


def _essence(tool: Node) -> str:
    return json.dumps([child(tool, key) for key in ("description", "executable", "script", "command")])


def _shown(node: Node | None) -> str | None:
    if node is None:
        return None
    return str(node) if isinstance(node, Text) else Style().lines(node) or Style().block(node)
