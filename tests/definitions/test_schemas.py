import json
import random
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import jsonschema
import mcp.types
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions import json_schema, output_schema, patterns
from customtools_mcp.definitions.input_schema import input_schema
from customtools_mcp.definitions.model import Parameter
from customtools_mcp.definitions.reading import parse
from customtools_mcp.definitions.schemas import export, file_schema
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.definitions.tree import to_json
from customtools_mcp.server.builtins.authoring import EXAMPLES
from customtools_mcp.server.listing_maker import listing_of
from customtools_mcp.server.tool_listing import listed
from customtools_mcp.toolkits import toolkit_files
from tests.support.definitions import load, only_tool
from tests.support.programs import need
from tests.support.project import tool

FILES = [*(Path(__file__).parents[2] / "examples").rglob("*.yaml"), *toolkit_files().values()]
SOURCES = {file.name: file.read_text("utf-8") for file in FILES} | {
    "authoring": EXAMPLES,
    "awkward": """
name: a
description: A.
executable: ls
env: {A: 1.10}
parameters: {p: {type: string, default: '"\\"quoted\\""'}, q: {type: string}}
args: [3.10, {arg: p}, {concat: [x, {arg: q}]}]
examples: [{name: x, args: {q: 3.10}, expect: {json: {a: 1.5}}}]
""",
}


def test_the_input_schema_is_the_plain_kind():
    parameters = {
        "files": {"type": "array", "items": "path", "minItems": 1, "required": True, "description": "Which"},
        "word": {"type": "string", "pattern": "a|b", "default": "a"},
        "count": {"type": "integer", "min": 0, "enum": [0, 2]},
    }
    assert input_schema(
        only_tool(tool(executable="ls", parameters=parameters, args=[{"stdin": "json"}])).parameters
    ) == {
        "type": "object",
        "properties": {
            "files": {
                "type": "array",
                "items": {"type": "string"},
                "minItems": 1,
                "description": "Which",
            },
            "word": {
                "type": "string",
                "pattern": "^(?:a|b)$",
                "default": "a",
                "description": 'must match a|b; default "a"',
            },
            "count": {"type": "integer", "minimum": 0, "description": "one of 0, 2"},
        },
        "required": ["files"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize("name", SOURCES)
def test_an_export_loads_as_the_same_tool(name):
    document = load(SOURCES[name])
    assert document.diagnostics == []
    for declaration in document.declarations:
        assert only_tool(json.dumps(export(declaration.definition.tool))) == declaration.definition.tool


@pytest.mark.parametrize("name", SOURCES)
def test_the_schema_for_editors_accepts_what_loads(name):
    jsonschema.validate(to_json(parse(SOURCES[name]).root), file_schema())


@pytest.mark.parametrize("mistake", [{"timeout": 5}, {"mode": "zsh"}, {"args": [{"argument": "x"}]}, {"name": "A"}])
def test_the_schema_for_editors_catches_mistakes(mistake):
    assert not jsonschema.Draft202012Validator(file_schema()).is_valid({"tools": [tool(executable="ls") | mistake]})


def test_a_wrapped_output_schema_keeps_its_references():
    schema = {"type": "array", "items": {"anyOf": [{"$ref": "#/$defs/n"}, {"$ref": "#"}]}, "$defs": {"n": {"const": 1}}}
    validator = jsonschema.Draft202012Validator(output_schema.published(schema))
    assert [validator.is_valid({"result": value}) for value in ([1, [1]], [2], 1)] == [True, False, False]


def test_an_output_pattern_does_not_backtrack():
    text = "a" * 1000 + "!"
    assert "does not match" in json_schema.mismatch({"pattern": "^(a+)+$"}, text)
    assert json_schema.mismatch({"patternProperties": {"^(a+)+$": False}}, {text: 1}) is None


def test_a_schema_that_refers_to_itself_for_ever_is_still_checked():
    schema = {"$ref": "#", "type": "integer"}
    assert [json_schema.mismatch(schema, value) for value in (1, "a")] == [None, 'at $: "a" is not of type "integer"']


def property_of(**parameter):
    return input_schema({"p": Parameter.model_validate(parameter)})["properties"]["p"]


@pytest.mark.parametrize(
    ("parameter", "schema"),
    [
        ({"type": "string", "pattern": "(?i)main|dev"}, {"description": "must match (?i)main|dev"}),
        ({"type": "string", "pattern": "[a-z]+", "patternHint": "letters"}, {"description": "letters"}),
        ({"type": "string", "enum": ["", "a"]}, {"description": 'one of "", "a"'}),
        ({"type": "string", "enum": ["a", "b"]}, {"enum": ["a", "b"]}),
        ({"type": "integer", "enum": [1, 6, 9], "description": "Level"}, {"description": "Level (one of 1, 6, 9)"}),
        (
            {"type": "integer", "min": 1, "max": 9, "default": 3, "requires": "q"},
            {"minimum": 1, "maximum": 9, "default": 3, "description": "1 to 9; needs q; default 3"},
        ),
        ({"type": "array", "items": "integer", "enum": [1]}, {"items": {"type": "integer"}, "description": "one of 1"}),
        ({"type": "object"}, {}),
        (
            {"type": "object", "schema": {"properties": {"a": {"type": "integer", "enum": [1]}}, "required": ["a"]}},
            {"properties": {"a": {"type": "integer", "description": 'JSON Schema: {"enum":[1]}'}}, "required": ["a"]},
        ),
        (
            {"type": "object", "schema": {"properties": {"a": True}, "additionalProperties": False}},
            {"description": 'JSON Schema: {"properties":{"a":true},"additionalProperties":false}'},
        ),
    ],
)
def test_what_a_provider_may_refuse_or_strip_is_in_the_description(parameter, schema):
    assert property_of(**parameter) == {"type": parameter["type"], **schema}


def test_a_maps_keys_are_the_enum_but_are_not_exported():
    loaded = only_tool(
        tool(executable="ls", parameters={"p": {"type": "string"}}, args=[{"arg": "p", "map": {"a": []}}])
    )
    assert input_schema(loaded.parameters)["properties"]["p"]["enum"] == ["a"]
    assert export(loaded)["parameters"] == {"p": {"type": "string"}}


@pytest.mark.filterwarnings("error")
def test_a_published_pattern_means_the_same_in_python_and_javascript():
    tokens = [*"ab-^$|()[]{}*+?.&~,1é", "(?:", "(?i)", "[^", "{1,2}", "[a-c]", "[[:alpha:]]"]
    tokens += [rf"\{letter}" for letter in r"dwsbzAn-./]\_"] + [r"\pL"]
    texts = ["", *"abcA-^.&~1é٣/]\\ \r", "ab", "aa", "a-", "a1", "a\nb"]
    chance = random.Random(1)
    cases = []
    for _ in range(6000):
        pattern = "".join(chance.choices(tokens, k=chance.randint(1, 5)))
        with suppress(ValueError):
            if "pattern" in (schema := property_of(type="string", pattern=pattern)):
                cases.append((schema["pattern"], [patterns.matches_whole(pattern, text) for text in texts]))
    assert len(cases) > 400
    ours = dict(cases)
    assert {each: [bool(re.search(each, text)) for text in texts] for each in ours} == ours
    script = """const [all, texts] = JSON.parse(require("fs").readFileSync(0));
        console.log(JSON.stringify(all.map(each => texts.map(text => new RegExp(each, "u").test(text)))))"""
    answer = subprocess.check_output([need("node"), "-e", script], input=json.dumps([list(ours), texts]).encode())
    assert dict(zip(ours, json.loads(answer), strict=True)) == ours


KEYWORDS = st.sampled_from(
    [
        *("$ref", "$id", "$defs", "$anchor", "$schema", "id", "type", "items", "prefixItems", "properties"),
        *("patternProperties", "additionalProperties", "required", "dependentRequired", "dependencies", "enum"),
        *("const", "default", "description", "pattern", "not", "anyOf", "maximum", "x-own"),
    ]
)
LEAVES = st.sampled_from(
    [True, False, None, 1, 10**40, "#", "#/$defs/id", "id", "(?i)a", "\ud800", "object", "array", "string", ["id"], {}]
)
SCHEMAS = st.recursive(
    LEAVES, lambda inner: st.dictionaries(KEYWORDS, inner, max_size=3) | st.lists(inner, max_size=2), max_leaves=6
)


@settings(max_examples=600)
@given(st.dictionaries(KEYWORDS, SCHEMAS, max_size=2), st.sampled_from(["array", "object"]))
@example({"items": {"dependentRequired": {"$ref": ["id"]}}}, "array")
@example({"dependencies": {"$ref": ["id"]}, "x-own": {"$ref": 1}}, "array")
@example({"$id": "urn:a", "items": {"$ref": "urn:a"}}, "array")
@example({"maximum": float("inf")}, "object")
def test_whatever_passes_check_can_be_published(schema, kind):
    text = json.dumps({"type": kind, **schema})
    as_output = tool(executable="ls", output={"parse": "json", "schema": text})
    as_input = tool("b", executable="ls", parameters={"p": {"type": "object", "schema": text}}, args=[{"arg": "p"}])
    for declaration in load([as_output, as_input]).declarations:
        if declaration.definition:
            entry = listed(declaration.definition.tool)
            mcp.types.Tool.model_validate(entry).model_dump_json()
            json.dumps(entry, ensure_ascii=False, allow_nan=False).encode()
            assert json_schema.fault_in(entry.get("outputSchema", entry["inputSchema"])) is None


def test_an_output_pattern_that_javascript_cannot_compile_is_not_published():
    def published(pattern):
        return output_schema.published({"type": "object", "properties": {"a": {"pattern": pattern}}})

    assert (published("(?i)a"), published(r"\d.")["properties"]) == ({"type": "object"}, {"a": {"pattern": r"\d."}})


def test_without_instructions_the_model_is_told_what_there_is(project):
    def instructions(*tools, **settings):
        project.define(*tools, **settings)
        return listing_of(Snapshot.load(Sources((project.config,)))).instructions

    tools = [tool(f"t{number}", executable="ls") for number in range(42)]
    assert "t38, t39 and 2 more." in instructions(*tools)
    assert (instructions(*tools, instructions="Be kind."), instructions()) == ("Be kind.", None)
