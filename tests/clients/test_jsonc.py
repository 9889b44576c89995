import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from customtools_mcp.clients import jsonc

PATH = ("servers", "ours")
GAPS = st.sampled_from(["", " ", "\n", "\n\t", "\r\n  ", ' /* note "}, */ ', ' // note "],\n', "\n// note /*\r\n"])
TEXTS = st.sampled_from(["", "a", "servers", "ours", "//", "/*", ",}", '\\"', "é\n"])
VALUES = st.recursive(
    st.none() | st.integers(-9, 9) | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=4,
)
SERVERS = st.dictionaries(st.sampled_from(["a", "ours", "z"]), VALUES)
DOCUMENTS = st.fixed_dictionaries({}, optional={"first": VALUES, "servers": SERVERS, "last": VALUES})


def spell(draw, value):
    """`value` as JSONC, with any gap between any two tokens."""
    if isinstance(value, dict):
        brackets, items = "{}", [f"{spell(draw, key)}:{spell(draw, item)}" for key, item in value.items()]
    elif isinstance(value, list):
        brackets, items = "[]", [spell(draw, item) for item in value]
    else:
        return draw(GAPS) + json.dumps(value) + draw(GAPS)
    comma = "," if items and draw(st.booleans()) else ""
    return draw(GAPS) + brackets[0] + ",".join(items) + comma + draw(GAPS) + brackets[1] + draw(GAPS)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(DOCUMENTS, VALUES, st.data())
def test_splicing_changes_one_member_and_keeps_the_comments(document, value, data):
    text = spell(data.draw, document)
    assert jsonc.parse(text) == document
    others = {name: server for name, server in document.get("servers", {}).items() if name != "ours"}

    edited = jsonc.put(text, PATH, value)
    assert jsonc.parse(edited) == {**document, "servers": {**others, "ours": value}}

    removed = jsonc.remove(edited, PATH)
    assert jsonc.parse(removed) == {**document, "servers": others}
    if "ours" not in document.get("servers", {}):
        remaining = iter(edited)
        assert all(char in remaining for char in "".join(text.split()))
        assert removed.count("note") == text.count("note")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"servers": {"a": 1}}', '{"servers": {"a": 1, "ours": [2]}}'),
        ('{\n\t"servers": {}\n}', '{\n\t"servers": {\n\t\t"ours": [\n\t\t\t2\n\t\t]\n\t}\n}'),
        (
            '{\r\n "servers": {\r\n  "a": 1 // one\r\n }\r\n}',
            '{\r\n "servers": {\r\n  "a": 1, // one\r\n  "ours": [\r\n   2\r\n  ]\r\n }\r\n}',
        ),
        (
            '{\n "servers": {\n  "a": 1,\n  // "b": 1,\n },\n}',
            '{\n "servers": {\n  "a": 1,\n  // "b": 1,\n  "ours": [\n   2\n  ],\n },\n}',
        ),
    ],
)
def test_a_member_is_added_in_the_style_of_the_file_and_leaves_no_trace(before, after):
    assert jsonc.put(before, PATH, [2]) == after
    assert jsonc.remove(after, PATH) == before


def test_removing_does_not_pull_a_brace_into_a_comment():
    assert jsonc.remove('{"servers": { // mine\n"ours": 1}}', PATH) == '{"servers": { // mine\n}}'


def test_of_two_members_with_one_name_the_last_is_set_and_both_are_removed():
    text = '{"servers": {"ours": 1, "ours": 2}}'
    assert jsonc.put(text, PATH, 3) == '{"servers": {"ours": 1, "ours": 3}}'
    assert jsonc.remove(text, PATH) == '{"servers": {}}'


@pytest.mark.parametrize("text", ["{,}", '{"a": [,]}', '{"a": 1,,}', "{} /* open", "{}{}", "{'a': 1}"])
def test_what_is_not_jsonc_is_refused(text):
    with pytest.raises(json.JSONDecodeError):
        jsonc.parse(text)
