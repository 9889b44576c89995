import json
from pathlib import Path

import jsonschema
import pytest

from customtools_mcp.definitions import output_schema
from customtools_mcp.definitions.input_schema import input_schema
from customtools_mcp.definitions.reading import parse
from customtools_mcp.definitions.schemas import export, file_schema
from customtools_mcp.definitions.tree import to_json
from customtools_mcp.server.authoring import EXAMPLES
from customtools_mcp.toolkits import toolkit_files
from tests.support.definitions import load, only_tool
from tests.support.project import tool

FILES = [Path(__file__).parents[2] / "examples" / "tools.yaml", *toolkit_files().values()]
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
                "description": "Which (at least 1 item)",
            },
            "word": {
                "type": "string",
                "pattern": "^(?:a|b)$",
                "default": "a",
                "description": 'must match a|b; default "a"',
            },
            "count": {"type": "integer", "minimum": 0, "description": "one of 0, 2; at least 0"},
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
    assert "does not match" in output_schema.mismatch({"pattern": "^(a+)+$"}, text)
    assert output_schema.mismatch({"patternProperties": {"^(a+)+$": False}}, {text: 1}) is None


def test_a_schema_that_refers_to_itself_for_ever_is_still_checked():
    schema = {"$ref": "#", "type": "integer"}
    assert [output_schema.mismatch(schema, value) for value in (1, "a")] == [None, 'at $: "a" is not of type "integer"']
