import codecs
import json
import os
import stat
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.definitions.edits.drafts import Delete, Insert, Move, Set, draft
from customtools_mcp.definitions.edits.saving import (
    Stale,
    appending,
    edit_file,
    removing,
    revision_of,
    with_its_comments,
)
from customtools_mcp.definitions.edits.splicing import splice
from customtools_mcp.definitions.reading import parse
from customtools_mcp.definitions.tree import Map, Seq, Text
from customtools_mcp.failures import Refusal
from customtools_mcp.state.folders import Folders
from tests.support.definitions import load

IRREGULAR = """\
# A header.
x-common: &common
    readOnly:   yes    # inherited
    env: {A: '1'}

tools:
    # The first tool.
    -   name: one      # its name
        description: "Quoted  text"
        executable: 'ls'
        <<: *common
        args:
        - -l   # long
        # about the version
        - 3.10
        - {arg: p,   option: --x}

    -   {name: two, description: Flow, executable: "true", args: [ a,b ,  c ]}

    # The last tool.
    -   name: three
        description: >
            Folded
            text.
        mode: bash
        command: |
            echo one  # not a comment

            echo two
# The end.
"""
DATA = {"tools": [{"name": "one", "args": ["a", {"arg": "p"}], "timeoutMs": 5000}, {"name": "two", "env": {"A": "é"}}]}
SOURCES = [
    IRREGULAR,
    IRREGULAR.replace("\n", "\r\n"),
    IRREGULAR.removesuffix("\n# The end.\n"),
    "- name: a\n  args: [\n    x,  # why\n    y,\n  ]\n- name: b\n",
    json.dumps(DATA),
    json.dumps(DATA, indent=4) + "\n",
    json.dumps(DATA, indent="\t", ensure_ascii=False).replace("\n", "\r\n"),
]


def edited(text, *operations):
    parsed = parse(text)
    return splice(text, parsed, draft(parsed.root, operations))


@pytest.mark.parametrize(
    ("operation", "before", "after"),
    [
        (Set(("tools", 0, "name"), "uno"), "name: one  ", "name: uno  "),
        (Set(("tools", 0, "description"), "New"), '"Quoted  text"', '"New"'),
        (Set(("tools", 0, "executable"), "it's"), "'ls'", "'it''s'"),
        (Set(("tools", 0, "args", 0), "-a"), "- -l   #", "- -a   #"),
        (Set(("tools", 0, "args", 2, "option"), "--y"), "--x}", "--y}"),
        (Set(("tools", 1, "enabled"), False), " c ]}", " c ], enabled: false}"),
        (Set(("tools", 2, "enabled"), False), "echo two\n", "echo two\n        enabled: false\n"),
        (Set(("tools", 0, "readOnly"), False), "--x}\n", "--x}\n        readOnly: false\n"),
        (Set(("tools", 0, "env", "B"), "x"), "--x}\n", "--x}\n        env: {A: '1', B: x}\n"),
        (Delete(("tools", 0, "readOnly")), "--x}\n", "--x}\n        readOnly: null\n"),
        (Delete(("tools", 0, "executable")), "        executable: 'ls'\n", ""),
        (Delete(("tools", 0, "args", 1)), "        - 3.10\n", ""),
        (Delete(("tools", 1, "args", 0)), "[ a,b", "[ b"),
        (Insert(("tools", 0, "args", 3), "0755"), "--x}\n", '--x}\n        - "0755"\n'),
        (Move(("tools", 0, "executable"), "interpreter"), "executable: 'ls'", "interpreter: 'ls'"),
        (
            Move(("tools", 0, "args", 1), 2),
            "        # about the version\n        - 3.10\n        - {arg: p,   option: --x}\n",
            "        - {arg: p,   option: --x}\n        # about the version\n        - 3.10\n",
        ),
        (
            Set(("tools", 2, "command"), "a\nb\n"),
            "command: |\n            echo one  # not a comment\n\n            echo two\n",
            "command: |\n            a\n            b\n",
        ),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_edit_changes_only_its_own_bytes(operation, before, after, newline):
    assert IRREGULAR.count(before) == 1
    expected = IRREGULAR.replace(before, after).replace("\n", newline)
    assert edited(IRREGULAR.replace("\n", newline), operation) == expected


def test_removing_a_tool_keeps_the_comments_around_it():
    text = edited(IRREGULAR, Delete(("tools", 0)), Delete(("tools", 1)))
    assert [tool["name"] for tool in parse(text).root["tools"]] == ["two"]
    assert all(comment in text for comment in ("# A header.", "# The first tool.", "# The last tool.", "# The end."))


def test_removing_the_last_tool_leaves_an_empty_list():
    assert edited("tools:  # mine\n  - name: a\n", Delete(("tools", 0))) == "tools: []  # mine\n"


def test_an_edit_that_would_reach_another_tool_through_an_anchor_is_refused():
    text = "tools:\n  - &base {name: a, timeoutMs: 5000}\n  - {<<: *base, name: b}\n"
    for operation in (Set(("tools", 0, "enabled"), False), Delete(("tools", 0))):
        with pytest.raises(Refusal, match="anchor"):
            edited(text, operation)
    assert edited(text, Set(("tools", 1, "timeoutMs"), 9000)) == text.replace("b}", "b, timeoutMs: 9000}")


def test_an_aliased_value_is_overridden_where_it_is_used():
    text = "x-a: &a [1, 2]\ntools:\n  - args: *a  # shared\n  - args: *a\n"
    assert edited(text, Insert(("tools", 0, "args", 2), 3)) == text.replace("*a  #", "[1, 2, 3]  #")


def paths_in(node, path=()):
    steps = node.items() if isinstance(node, Map) else enumerate(node) if isinstance(node, Seq) else ()
    for step, inner in steps:
        yield (*path, step), node, inner
        yield from paths_in(inner, (*path, step))


texts = st.text(st.sampled_from("ab -:#'\"\\\n\t{}[],&*!|>%@`?é😀\x85\u20280.~"), max_size=8)
values = st.recursive(
    texts | st.booleans() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)


def places_in(source):
    """Everything but the anchor, whose edits are refused."""
    return [place for place in paths_in(parse(source).root) if place[0][0] != "x-common"]


@given(st.sampled_from(SOURCES), st.data())
def test_any_edits_give_the_draft_and_keep_a_json_file_json(source, data):
    parsed = parse(source)
    root = parsed.root
    for _ in range(data.draw(st.integers(1, 4))):
        places = [place for place in paths_in(root) if place[0][0] != "x-common"]
        if not places:
            break
        path, holder, _ = data.draw(st.sampled_from(places))
        choices = [st.builds(Set, st.just(path), values), st.just(Delete(path))]
        if isinstance(holder, Seq):
            choices += [st.builds(Insert, st.just(path), values)]
            choices += [st.builds(Move, st.just(path), st.integers(0, len(holder) - 1))]
        else:
            choices += [st.builds(Set, texts.map(lambda key, path=path: (*path[:-1], key)), values)]
        root = draft(root, [data.draw(st.one_of(choices))])
    text = splice(source, parsed, root)
    assert parse(text).root == root
    assert parse(text).is_json or not parsed.is_json
    assert "\r\n" not in source or "\n" not in text.replace("\r\n", "")


@given(st.sampled_from(SOURCES), st.data())
def test_setting_a_scalar_keeps_every_byte_outside_it(source, data):
    own_scalars = [
        (path, node)
        for path, holder, node in places_in(source)
        if isinstance(node, Text) and node.style not in ("|", ">") and not {"env", "readOnly"} & set(path)
    ]
    path, node = data.draw(st.sampled_from(own_scalars))
    text = edited(source, Set(path, data.draw(texts.filter(lambda text: "\n" not in text))))
    assert text.startswith(source[: node.start])
    assert text.endswith(source[node.end :])


@given(st.sampled_from(SOURCES), st.data())
def test_adding_something_and_removing_it_restores_every_byte(source, data):
    places = [(path, holder) for path, holder, _ in places_in(source) if "env" not in path]
    path, holder = data.draw(st.sampled_from(places))
    value = data.draw(values)
    addition = Insert((*path[:-1], len(holder)), value) if isinstance(holder, Seq) else Set((*path[:-1], "new"), value)
    assert edited(edited(source, addition), Delete(addition.path)) == source


NEW = "name: new  # why\ndescription: New.\nexecutable: ls\nargs: [3.10]\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "tools:\n  - " + textwrap.indent(NEW, "    ").lstrip()),
        ("# Mine.", "# Mine.\ntools:\n  - " + textwrap.indent(NEW, "    ").lstrip()),
        ("tools:\n", "tools:\n  - " + textwrap.indent(NEW, "    ").lstrip()),
        ("tools: []\n", "tools:\n  - " + textwrap.indent(NEW, "    ").lstrip()),
        ("history: no\n", "history: no\ntools:\n  - " + textwrap.indent(NEW, "    ").lstrip()),
        ("- name: a\n", "- name: a\n- " + textwrap.indent(NEW, "  ").lstrip()),
        (
            "name: a  # alone\nmode: bash\n",
            "- name: a  # alone\n  mode: bash\n- " + textwrap.indent(NEW, "  ").lstrip(),
        ),
        (
            '[{"name": "a"}]',
            '[{"name": "a"}, {"name": "new", "description": "New.", "executable": "ls", "args": [3.10]}]',
        ),
    ],
)
def test_a_tool_is_added_to_a_document_of_any_form(tmp_path, before, after):
    file, new = tmp_path / "tools.yaml", load(NEW)
    file.write_bytes(before.encode())
    edit_file(file, lambda document: appending(document, [with_its_comments(new.root, new)]), Folders.current())
    assert file.read_bytes().decode() == after


def test_removing_the_only_definition_does_not_leave_an_empty_file():
    assert edited("name: a\n", removing(())) == "tools: []\n"


@pytest.mark.parametrize(
    ("bom", "encoding"),
    [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_the_encoding_and_its_mark_are_kept(tmp_path, bom, encoding):
    file, text = tmp_path / "tools.yaml", "# é😀\r\nname: a\r\n"
    file.write_bytes(bom + text.encode(encoding))
    edit_file(file, lambda _: [Set(("name",), "b")], Folders.current())
    assert file.read_bytes() == bom + text.replace(": a", ": b").encode(encoding)


@pytest.mark.posix
def test_a_symlink_is_followed_and_the_mode_kept(tmp_path):
    real, link = tmp_path / "real.yaml", tmp_path / "link.yaml"
    real.write_text("name: a\n")
    real.chmod(0o640)
    link.symlink_to(real)
    assert edit_file(link, lambda _: [Set(("name",), "b")], Folders.current()) == real.resolve()
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "name: b\n", 0o640)
    assert sorted(os.listdir(tmp_path)) == ["link.yaml", "real.yaml"]


def test_a_stale_or_unparsable_file_is_left_alone(tmp_path):
    file = tmp_path / "tools.yaml"
    file.write_text("name: a\n")
    with pytest.raises(Stale):
        edit_file(file, lambda _: [Set(("name",), "b")], Folders.current(), revision=revision_of(b"name: older\n"))
    file.write_text("tools: [\n")
    with pytest.raises(Refusal, match="SYNTAX_ERROR"):
        edit_file(file, lambda _: [Set(("name",), "b")], Folders.current())
    assert file.read_text() == "tools: [\n"
