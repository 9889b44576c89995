import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.definitions.arguments import read_arguments
from customtools_mcp.definitions.model import Parameter


def read(value, **parameter):
    values, faults = read_arguments({"p": Parameter.model_validate(parameter)}, {"p": value})
    return faults[0] if faults else values.get("p")


@pytest.mark.parametrize(
    ("kind", "sent", "value"),
    [
        ("integer", "5", 5),
        ("integer", 5.0, 5),
        ("integer", "9007199254740993", 9007199254740993),
        ("integer", "", None),
        ("number", "1.5", 1.5),
        ("number", 2.0, 2),
        ("boolean", "false", False),
        ("array", '["a", 1]', ["a", "1"]),
        ("string", 5, "5"),
        ("string", '["a"]', '["a"]'),
        ("string", "null", "null"),
        ("string", "", ""),
        ("string", None, None),
        ("path", "", None),
    ],
)
def test_a_value_is_read_by_its_declared_type(kind, sent, value):
    assert repr(read(sent, type=kind)) == repr(value)


@pytest.mark.parametrize(
    ("parameter", "sent", "fault"),
    [
        ({"type": "integer"}, 5.5, "must be an integer, not 5.5"),
        ({"type": "integer"}, True, "must be an integer, not true"),
        ({"type": "integer"}, "1_000", 'must be an integer, not "1_000"'),
        ({"type": "number"}, float("nan"), "must be a number, not NaN"),
        ({"type": "number"}, "1e999", 'must be a number, not "1e999"'),
        ({"type": "boolean"}, 1, "must be true or false, not 1"),
        ({"type": "string"}, "a\0", "must not contain a NUL character"),
        ({"type": "string"}, "\ud800", "must not contain half of a surrogate pair"),
        ({"type": "string"}, {}, "must be a string, not an object"),
        ({"type": "string", "required": True}, None, "is required"),
        ({"type": "string", "enum": ["a", "b"]}, "c", 'must be one of "a", "b", not "c"'),
        ({"type": "string", "pattern": "a|b"}, "ab", 'must match the pattern a|b, and "ab" does not'),
        ({"type": "string", "pattern": "a"}, "a\n", 'must match the pattern a, and "a\\n" does not'),
        ({"type": "string", "maxLength": 1}, "ab", "must have at most 1 characters, not 2"),
        ({"type": "path"}, "a/" * 2049, "must be a path of at most 4096 characters"),
        ({"type": "array"}, {"a": 1}, "must be an array, not an object"),
        ({"type": "array"}, "['a', 'b']", "must be an array, not \"['a', 'b']\""),
        ({"type": "array"}, [None], "item 1 must be a string, not null"),
        ({"type": "array", "minItems": 1}, [], "must have at least 1 items, not 0"),
        ({"type": "array", "items": "integer", "max": 5}, [5, 6], "item 2 must be at most 5, not 6"),
    ],
)
def test_a_bad_value_is_named(parameter, sent, fault):
    assert read(sent, **parameter) == f"`p` {fault}"


def test_a_pattern_that_would_backtrack_for_ever_does_not():
    assert read("a" * 100_000 + "!", type="string", pattern="(a+)+").startswith("`p` must match")


@given(st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"])))
def test_a_string_stays_the_very_same_string(text):
    assert read(text, type="string") == text


def read_all(parameters, **arguments):
    values, faults = read_arguments(
        {name: Parameter.model_validate(each) for name, each in parameters.items()}, arguments
    )
    return faults or values


@pytest.mark.parametrize(
    ("parameter", "sent", "value"),
    [
        ({"type": "array", "items": "path"}, "src", ["src"]),
        ({"type": "array", "items": "path"}, "[id].tsx", ["[id].tsx"]),
        ({"type": "array"}, "1.10", ["1.10"]),
        ({"type": "array", "items": "integer"}, 5, [5]),
        ({"type": "string", "enum": ["a"]}, "", None),
        ({"type": "string", "pattern": "a+", "default": "a"}, "", "a"),
        ({"type": "string", "minLength": 1, "required": True}, "", "`p` must have at least 1 characters, not 0"),
        ({"type": "object"}, '{"a": [9007199254740993]}', {"a": [9007199254740993]}),
        ({"type": "object"}, "", None),
    ],
)
def test_an_unambiguous_call_is_taken(parameter, sent, value):
    assert read(sent, **parameter) == value


@pytest.mark.parametrize(
    ("parameter", "sent", "fault"),
    [
        ({"type": "object"}, [1], "must be a JSON object, not an array"),
        ({"type": "object"}, '{"a": NaN}', "must not hold NaN, which JSON lacks"),
        ({"type": "object"}, {"\ud800": 1}, "must not contain half of a surrogate pair"),
        ({"type": "object"}, '{"a":' * 65 + "1" + "}" * 65, "must not be nested deeper than 64 levels"),
        ({"type": "object", "schema": {"required": ["a"]}}, {}, 'breaks its schema at $: "a" is a required property'),
        ({"type": "string", "notPattern": ";"}, "a;b", 'must not contain a match of ;, and "a;b" does'),
        ({"type": "array", "notPattern": ";", "patternHint": "one query"}, [";"], 'item 1 can\'t be ";": one query'),
        ({"type": "string", "pattern": "a", "patternHint": "an a"}, "b", 'can\'t be "b": an a'),
    ],
)
def test_a_value_that_breaks_a_rule_is_named(parameter, sent, fault):
    assert read(sent, **parameter) == f"`p` {fault}"


def test_only_the_names_that_clients_add_are_ignored():
    assert read_all({}, wait_for_previous=True, task_progress="- [ ] a", random_string="x") == {}
    assert read_all({}, toolCallId="call_1", sessionId="s", action="sendMessage", chatInput="hi", tool="t") == {}
    assert read_all({"toolCallId": {"type": "string"}}, toolCallId="a") == {"toolCallId": "a"}
    assert [len(read_all({}, wait_for_previous=True, **{name: True})) for name in ("dry_run", "action")] == [1, 1]


RELATED = {
    "user": {"type": "string", "requires": "host"},
    "host": {"type": "string"},
    "all": {"type": "boolean", "conflicts": ["host", "limit"]},
    "limit": {"type": "integer", "default": 10, "conflicts": "all"},
}


@pytest.mark.parametrize(
    ("arguments", "outcome"),
    [
        ({"user": "a"}, ["`user` must be given with `host`"]),
        ({"user": "a", "host": ""}, ["`user` must be given with `host`"]),
        ({"all": True, "host": "h"}, ["`all` and `host` must not be given together"]),
        ({"user": "a", "host": "h", "all": False}, {"user": "a", "host": "h", "all": False, "limit": 10}),
        ({"all": True}, {"all": True, "limit": 10}),
        ({"all": True, "user": "", "host": "", "limit": 10}, {"all": True, "limit": 10}),
    ],
)
def test_parameters_that_go_together_or_apart(arguments, outcome):
    assert read_all(RELATED, **arguments) == outcome
