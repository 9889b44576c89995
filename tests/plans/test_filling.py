import json
import sys
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.failures import Failure
from tests.support.project import tool

STRING, ARRAY, BOOLEAN = {"type": "string"}, {"type": "array"}, {"type": "boolean"}
ANYTHING = {"allowLeadingDash": True, "allowResponseFile": True}


def one(parameter, piece):
    return tool(executable=sys.executable, parameters={"p": parameter}, args=[piece])


@pytest.mark.parametrize(
    ("parameter", "piece", "value", "argv"),
    [
        (STRING, {}, None, []),
        (STRING, {}, "", [""]),
        (STRING, {"omitIfEmpty": True, "option": "-o"}, "", []),
        (STRING, {"prefix": "--x=", "suffix": "!"}, "-a b", ["--x=-a b!"]),
        (STRING, {"option": "--x"}, "a", ["--x", "a"]),
        (STRING, {"option": "--x"}, None, []),
        (STRING, {"encode": "url"}, "a/../b c@", ["a%2F..%2Fb%20c%40"]),
        (STRING, {"encode": "url"}, "..", ["%2E%2E"]),
        (STRING, {"json": True}, '-"', ['"-\\""']),
        (STRING | {"enum": ["-a", "@b"]}, {}, "@b", ["@b"]),
        ({"type": "integer", "min": -5}, {}, -5, ["-5"]),
        (BOOLEAN, {}, False, ["false"]),
        (ARRAY, {}, ["a", "b"], ["a b"]),
        (ARRAY, {"join": ",", "prefix": "-t"}, ["a", "b"], ["-ta,b"]),
        (ARRAY, {"repeat": True, "option": "-g", "suffix": "/"}, ["a", "b"], ["-g", "a/", "-g", "b/"]),
        (ARRAY, {"json": True}, ["é", "-"], ['["é","-"]']),
        (ARRAY, {"json": True, "option": "-j"}, [], []),
        (ARRAY | {"items": "path"}, {}, ["a", "b"], ["a", "b"]),
    ],
)
def test_a_piece_gives_its_elements(planned, parameter, piece, value, argv):
    assert list(planned(one(parameter, {"arg": "p", **piece}))(p=value).invocation.argv[1:]) == argv


def test_a_flag_gives_its_words_only_when_true(planned):
    plan = planned(one(BOOLEAN, {"flag": "p", "as": ["-a", "-b"]}))
    assert [plan(p=value).invocation.argv[1:] for value in (True, False, None)] == [("-a", "-b"), (), ()]


def test_concat_makes_one_element_and_guards_whichever_value_leads_it(planned):
    pieces = [{"concat": [{"arg": "a"}, {"arg": "b", "prefix": ""}, "::", {"arg": "c"}]}]
    plan = planned(tool(executable=sys.executable, parameters=dict.fromkeys("abc", STRING), args=pieces))
    assert plan(a="x", b="-y", c="-z").invocation.argv[1:] == ("x-y::-z",)
    assert plan().invocation.argv[1:] == ("::",)
    with pytest.raises(Failure, match="`b` must not start with -"):
        plan(a="", b="-y")


@pytest.mark.parametrize(
    ("parameter", "piece", "value"),
    [
        (STRING, {}, "--help"),
        (STRING, {"option": "-e"}, "-x"),
        (STRING, {"prefix": "-"}, "-help"),
        (STRING, {"prefix": "--data="}, "@secrets"),
        (STRING, {"allowLeadingDash": True}, "@secrets"),
        (STRING, {"encode": "url"}, "-x"),
        ({"type": "integer"}, {}, -1),
        (ARRAY, {"repeat": True}, ["a", "-b"]),
        (ARRAY, {"join": ""}, ["", "-b"]),
    ],
)
def test_a_value_that_could_read_as_an_option_or_a_response_file_is_refused(planned, parameter, piece, value):
    with pytest.raises(Failure, match=r"INVALID_ARGUMENT.* must not start with [-@]"):
        planned(one(parameter, {"arg": "p", **piece}))(p=value)


def test_every_problem_is_in_one_message(planned):
    parameters = {"count": {"type": "integer"}, "word": STRING, "file": {"type": "path", "required": True}}
    plan = planned(tool(executable=sys.executable, parameters=parameters, args=[{"arg": name} for name in parameters]))
    with pytest.raises(Failure) as caught:
        plan(count="x", word="-w", fiel="a")
    assert caught.value.message.splitlines() == [
        '"fiel" is not a parameter. Did you mean `file`? The parameters are: count, word, file.',
        '`count` must be an integer, not "x"',
        "`file` is required",
        "`word` must not start with -, which the program could read as an option "
        "(its definition lacks `allowLeadingDash`)",
    ]


def test_an_absent_value_unsets_its_variable(planned, monkeypatch):
    monkeypatch.setenv("WORD", "inherited")
    plan = planned(one(STRING, {"arg": "p", "env": "WORD"}))
    assert (plan(p="-x").env["WORD"], plan().env.get("WORD")) == ("-x", None)


def test_stdin_takes_one_value_or_all_of_them(planned):
    assert planned(one(STRING, {"arg": "p", "stdin": "raw", "suffix": "\n"}))(p="-é").stdin == "-é\n".encode()
    assert planned(one(ARRAY, {"arg": "p", "stdin": "raw"}))(p=["a", "b"]).stdin == b"a\nb"
    assert planned(one(STRING, {"arg": "p", "stdin": "raw"}))().stdin is None
    assert planned(one({"type": "integer", "default": 3}, {"stdin": "json"}))().stdin == b'{"p":3}'


def test_any_text_arrives_as_exactly_its_own_elements(planned):
    pieces = [
        "first",
        {"arg": "word", "option": "-w", **ANYTHING},
        {"arg": "word", "encode": "url", "prefix": "u/"},
        {"arg": "list", "repeat": True, **ANYTHING},
        {"stdin": "json"},
        "last",
    ]
    plan = planned(tool(executable=sys.executable, parameters={"word": STRING, "list": ARRAY}, args=pieces))
    texts = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]))

    @given(texts, st.lists(texts))
    def check(word, items):
        made = plan(word=word, list=items)
        _, first, option, same, encoded, *rest = made.invocation.argv
        assert [first, option, same, *rest] == ["first", "-w", word, *items, "last"]
        assert (unquote(encoded), encoded.count("/")) == (f"u/{word}", 1)
        assert json.loads(made.stdin) == {"word": word, "list": items}

    check()
