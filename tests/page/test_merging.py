"""Random edits in the page and in an editor: no change from either is lost without a question."""

import copy
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.definitions.documents import read_document
from customtools_mcp.definitions.edits.drafts import Delete, Insert, Move, Set, draft
from customtools_mcp.definitions.edits.merging import merge
from customtools_mcp.definitions.edits.splicing import splice
from customtools_mcp.definitions.reading import parse
from customtools_mcp.definitions.tree import to_json
from customtools_mcp.page.applying import apply
from customtools_mcp.page.carrying_over import carry_over
from customtools_mcp.page.draft import Changes, Draft, Edit, Operation

BASE = """\
x-limits: &limits {A: a1, B: b1}  # shared
shells:
  bash: {timeoutMs: t1, hide: [h1, h2]}
tools:
  - name: one
    description: d1
    env: *limits
    args: [p1, {arg: p2, option: p3}, p4, p5]
  - {name: two, description: d2, parameters: {n: {type: y1, min: y2}}, args: [q1]}
  - name: three
    description: d3
    env: *limits
"""


def document(text):
    return read_document(Path("tools.yaml"), text.encode())


def words_in(data):
    """Each scalar in the data. All are different, so each edit leaves a mark of its own."""
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, list):
        return [word for item in data for word in words_in(item)]
    return [data]


def marks(root):
    """By tool, since an alias shows the same words in several."""
    data = to_json(root)
    parts = {tool["name"]: tool for tool in data.pop("tools", None) or []} | {"settings": data}
    return [(name, word) for name, part in parts.items() for word in words_in(part)]


def places(data, path=()):
    steps = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    for step, inner in steps:
        if (*path, step) not in (("name",), ("tools",), ("x-limits",)):
            yield (*path, step), data
            yield from places(inner, (*path, step))


def random_operation(data, node, word):
    candidates = list(places(to_json(node)))
    choices = [Set((data.draw(st.sampled_from(["title", "approval"])),), word)]
    if candidates:
        path, holder = data.draw(st.sampled_from(candidates))
        choices += [Set(path, word), Set(path, {"inner": word}), Delete(path)]
        if isinstance(holder, list):
            choices += [Insert(path, word), Insert((*path[:-1], len(holder)), word), Move(path, 0)]
        else:
            choices += [Set((*path[:-1], "extra"), word)]
    return data.draw(st.sampled_from(choices))


def random_changes(data, base, side):
    """Up to five edits, each to a tool, to the settings or to the list of tools."""
    edits = {index: Edit(id=f"card{index}", index=index) for index in range(3)} | {"settings": Edit()}
    nodes = dict(enumerate(base.root["tools"])) | {"settings": base.root}
    for number in range(data.draw(st.integers(1, 5))):
        word = f"{side}{number}"
        card = data.draw(st.sampled_from([0, 0, 0, 1, 1, 2, "settings", "settings", "add", "remove"]))
        if card == "add":
            name = data.draw(st.sampled_from(["four", word]))
            edits[name] = Edit(id=name, source=json.dumps({"name": name, "description": f"{word}d"}))
        elif card == "remove":
            edits[data.draw(st.integers(0, 2))].removed = True
        else:
            operation = random_operation(data, nodes[card], word)
            nodes[card] = draft(nodes[card], [operation])
            edits[card].operations.append(Operation.of(operation))
    settings = edits.pop("settings")
    return Changes(tools=list(edits.values()), settings=settings)


def written(changes, base):
    return document(splice(base.source.text, base.parsed, apply(changes, base).root))


def as_draft(changes, sent=()):
    return Draft(file="tools.yaml", revision="", base=BASE, tools=changes.tools, settings=changes.settings, sent=sent)


@given(st.data())
def test_no_change_from_either_side_is_lost_without_a_question(data):
    base = document(BASE)
    changes = random_changes(data, base, "mine")
    mine, theirs = written(changes, base), written(random_changes(data, base, "theirs"), base)
    if data.draw(st.booleans()):
        theirs = document(theirs.source.text.replace("&limits {A: a1", "&limits {A: anchor"))

    questions = carry_over(as_draft(changes), base, theirs, {}).questions
    answers = {question.id: data.draw(st.booleans()) for question in questions}
    carried = carry_over(as_draft(changes), base, theirs, answers)
    assert carried.questions == []
    # It goes to the browser and comes back.
    result = written(Changes.model_validate_json(carried.changes.model_dump_json()), theirs)

    kept = marks(result.root)
    before, after = set(marks(base.root)), set(kept)
    assert len(kept) == len(after), "something was doubled"
    assert after <= set(marks(mine.root)) | set(marks(theirs.root))
    for side, is_mine in ((mine, True), (theirs, False)):
        overruled = [each for each in questions if answers[each.id] != is_mine]
        given_up = " ".join(str(each.mine if is_mine else each.theirs) for each in overruled)
        preferred = " ".join(str(each.theirs if is_mine else each.mine) for each in overruled)
        assert all(word in given_up for _, word in set(marks(side.root)) - before - after), "an addition was lost"
        assert all(word in preferred for _, word in (before - set(marks(side.root))) & after), "a removal was undone"
    assert before & set(marks(mine.root)) & set(marks(theirs.root)) <= after
    for question in questions:
        assert question.mine != question.theirs


@given(st.data())
def test_changes_to_different_tools_never_ask_and_keep_their_text(data):
    base = document(BASE)
    changes, others = random_changes(data, base, "mine"), random_changes(data, base, "theirs")
    changes, others = Changes(tools=changes.tools[:1]), Changes(tools=others.tools[1:3], settings=others.settings)
    theirs = written(others, base)
    carried = carry_over(as_draft(changes), base, theirs, {})
    assert carried.questions == []
    both = Changes(tools=changes.tools + others.tools, settings=others.settings)
    assert written(carried.changes, theirs).root == written(both, base).root


@given(st.data())
def test_a_save_that_landed_unheard_leaves_only_what_was_done_since(data):
    base = document(BASE)
    sent = random_changes(data, base, "sent")
    later = copy.deepcopy(sent)
    for edit in later.tools:
        edit.operations.append(Operation(verb="set", path=("title",), value="later"))
    theirs = written(sent, base)
    carried = carry_over(as_draft(later, [sent]), base, theirs, {})
    assert (carried.was_saved, carried.questions) == (True, [])
    assert written(carried.changes, theirs).root == written(later, base).root


@pytest.mark.parametrize(
    ("ancestor", "mine", "theirs", "merged"),
    [
        ("[a, b, c]", "[a, b, c, d]", "[x, b, c]", "[x, b, c, d]"),
        ("[a, b, c]", "[a, y, c]", "[x, b, c]", "[x, y, c]"),
        ("[a]", "[a, m]", "[a, t]", "[a, t, m]"),
        ("[a, b, c]", "[b, c]", "[a, b]", "[b]"),
        ("[a, b, c]", "[c, a, b]", "[a, b, c]", "[c, a, b]"),
        ("[{k: 1, j: 1}]", "[{k: 2, j: 1}]", "[{k: 1, j: 2}]", "[{k: 2, j: 2}]"),
        ("{s: }", "{s: {a: 1}}", "{s: {b: 2}}", "{s: {b: 2, a: 1}}"),
        ("{a: 'null'}", "{a: null}", "{a: 'null', b: 1}", "{a: null, b: 1}"),
        ("[a, b, c]", "[c, a, b]", "[a, b]", None),
        ("[a, b, c]", "[c, a, b]", "[b, a, c]", None),
        ("[a, b]", "[a]", "[a, x]", None),
        ("[a]", "[a, x, y]", "[a, x]", None),
        ("{s: {a: 1}}", "{}", "{s: {a: 2}}", None),
    ],
)
def test_lists_merge_by_item_unless_that_takes_a_guess(ancestor, mine, theirs, merged):
    ancestor, mine, theirs = (parse(text).root for text in (ancestor, mine, theirs))
    conflicts = []
    result = draft(theirs, merge(ancestor, mine, theirs, conflicts.append))
    assert len(conflicts) == (merged is None)
    assert to_json(result) == to_json(theirs if merged is None else parse(merged).root)


def test_a_parameter_that_i_renamed_takes_their_change_along():
    base = document(BASE)
    rename = Edit(index=1, operations=[Operation(verb="move", path=("parameters", "n"), value="count")])
    theirs = document(BASE.replace("y2", "theirs"))
    carried = carry_over(as_draft(Changes(tools=[rename])), base, theirs, {})
    assert written(carried.changes, theirs).source.text == theirs.source.text.replace("{n: ", "{count: ")


def test_my_change_follows_a_tool_that_they_renamed():
    base = document(BASE)
    edit = Edit(index=1, operations=[Operation(verb="set", path=("args", 0), value="mine")])
    theirs = document(BASE.replace("name: two", "name: deux"))
    carried = carry_over(as_draft(Changes(tools=[edit])), base, theirs, {})
    assert written(carried.changes, theirs).source.text == theirs.source.text.replace("q1", "mine")


def test_other_keys_that_do_not_parse_yet_are_kept_or_asked_about():
    base, edit = document(BASE), Edit(index=2, other_keys={"": "env: {A: ["})
    unrelated = carry_over(as_draft(Changes(tools=[edit])), base, document(BASE.replace("d3", "new")), {})
    assert (unrelated.questions, unrelated.changes.tools[0].other_keys) == ([], edit.other_keys)
    [question] = carry_over(as_draft(Changes(tools=[edit])), base, document(BASE.replace("a1", "new")), {}).questions
    assert (question.mine, question.theirs) == ("env: {A: [", "env: {A: new, B: b1}")
