import codecs
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.definitions.model import Credential, Example, Expectation, Output, Parameter, Piece, Tool
from customtools_mcp.definitions.reading import parse
from customtools_mcp.definitions.tree import to_json
from tests.support.definitions import codes, load, only_diagnostic, only_tool
from tests.support.project import tool

HEAD = "name: a\ndescription: A.\nexecutable: ls\n"
YAML = "name: a\ndescription: Café 😀\nmode: bash\ncommand: |\n  echo one\n  echo two\n"
DATA = {"name": "a", "description": "Café 😀", "mode": "bash", "command": "echo one\necho two\n"}


@pytest.mark.parametrize(
    "text",
    [
        YAML,
        YAML.rstrip(),
        f"---\n{YAML}...\n",
        f"{YAML}---\n",
        f"```yaml\n{YAML}```\n",
        json.dumps(DATA),
        json.dumps(DATA, indent="\t"),
        "\t" + json.dumps({"tools": [DATA]}, indent="\t", ensure_ascii=False),
        f"```json\n{json.dumps([DATA], indent=chr(9))}\n```",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("bom", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_how_a_file_was_saved_changes_nothing(text, newline, bom, encoding):
    assert only_tool(bom + text.replace("\n", newline).encode(encoding)).written() == DATA


def test_scalars_keep_their_spelling():
    loaded = only_tool(
        HEAD
        + """
args: [0755, 3.10, no, 1e3, 2024-01-01, null, ~, {arg: p}]
env: {A: 1.10, B: off, C: }
cwd: ~
parameters:
  p: {type: string, default: 007, enum: [007, 1.0]}
"""
    )
    assert [piece.literal for piece in loaded.args[:-1]] == ["0755", "3.10", "no", "1e3", "2024-01-01", "null", "~"]
    assert (loaded.env, loaded.cwd) == ({"A": "1.10", "B": "off", "C": ""}, "~")
    assert (loaded.parameters["p"].default, loaded.parameters["p"].enum) == ("007", ("007", "1.0"))


@pytest.mark.parametrize(("word", "meaning"), [("yes", True), ("No", False), ("ON", True), ("oFf", False)])
def test_yaml_words_are_booleans_where_one_is_wanted(word, meaning):
    loaded = only_tool(
        f"{HEAD}readOnly: {word}\nparameters: {{b: {{type: boolean, default: {word}}}}}\nargs: [{{flag: b, as: -b}}]"
    )
    assert (loaded.read_only, loaded.parameters["b"].default) == (meaning, meaning)


def test_valid_yaml_that_the_fast_parser_refuses_is_read():
    loaded = only_tool('{name: a, description: What is it?, executable: ls, args: [http://x/y, "\\ud83d\\ude00"]}')
    assert (loaded.description, [piece.literal for piece in loaded.args]) == ("What is it?", ["http://x/y", "😀"])


def test_without_libyaml_the_tree_is_the_same(monkeypatch):
    source = f"a: &x [é, 'b', {{c: !!str 1}}]\nd: *x\n{YAML}"
    quick = parse(source).root
    monkeypatch.setitem(sys.modules, "yaml", None)
    slow = parse(source).root
    assert to_json(slow) == to_json(quick)
    assert [(node.start, node.end) for node in slow.values()] == [(node.start, node.end) for node in quick.values()]


def test_anchors_and_merges():
    document = load("""
        x-one: &one {executable: ls, timeoutMs: 1000, readOnly: true}
        x-two: &two {timeoutMs: 2000, graceMs: 5}
        tools:
          - {name: a, description: A., readOnly: false, <<: [*one, *two]}
    """)
    loaded = document.declarations[0].definition.tool
    assert (loaded.executable, loaded.timeout_ms, loaded.grace_ms, loaded.read_only) == ("ls", 1000, 5, False)


def test_a_duplicate_key_takes_down_only_its_own_tool():
    document = load("""\
        - {name: a, description: A., executable: ls, executable: rm}
        - {name: b, description: B., executable: ls}
    """)
    assert [(each.code, each.line, each.column) for each in document.diagnostics] == [("DUPLICATE_KEY", 1, 46)]
    assert [each.definition is not None for each in document.declarations] == [False, True]


BOMB = "x-0: &a0 [x, x]\n" + "".join(f"x-{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
TOWER = "x-0: &a0 []\n" + "".join(f"x-{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 70))


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        (b"#" * 20_000_001, "FILE_TOO_LARGE", "20 MB"),
        ("[" * 100_000, "TOO_DEEP", "64"),
        ("[" * 65 + "]" * 65, "TOO_DEEP", "64"),
        (TOWER, "TOO_DEEP", "64"),
        (BOMB, "TOO_MANY_NODES", "million"),
        (b"name: a\ndescription: caf\xe9\n", "BAD_ENCODING", "line 2"),
        ("a: &a [*a]", "SYNTAX_ERROR", "*a"),
        ("a: !include b", "SYNTAX_ERROR", "!include"),
        (f"{HEAD}---\n{HEAD}", "SYNTAX_ERROR", "second"),
        ("tools:\n\t- name: a", "SYNTAX_ERROR", "tab"),
        ("name:\xa0a\nmode: bash", "SYNTAX_ERROR", "no-break space"),
        ('// Mine.\n{"tools": []}', "SYNTAX_ERROR", "Comments start with #"),
        ('executable: "C:\\Users\\me"', "SYNTAX_ERROR", "single quotes"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_an_unreadable_document_names_its_cause(source, code, words):
    diagnostic = only_diagnostic(source)
    assert diagnostic.code == code
    assert words in diagnostic.message + diagnostic.hint


@pytest.mark.parametrize("source", ["", "# nothing\n", "---\n", "tools:\n", "[]", "{}", "null"])
def test_an_empty_document_is_fine(source):
    assert (codes(source), load(source).declarations) == ([], [])


def test_json_text_stands_for_values_as_in_dsh_custom_tools():
    loaded = only_tool(
        tool(
            executable="git",
            parameters={
                "ref": {"type": "string", "required": False, "default": '"main"', "enum": []},
                "paths": {"type": "array", "items": "string", "default": '["a"]'},
                "count": {"type": "integer", "default": "5"},
            },
            args=[
                {"literal": "log", "as": [], "repeat": False, "json": False, "omitIfEmpty": False},
                {"arg": "ref", "repeat": False, "allowLeadingDash": False},
                {"arg": "paths", "repeat": True, "json": False},
                {"arg": "count"},
            ],
            output={"parse": "json", "schema": '{"type": "object"}'},
            examples=[{"name": "one", "args": '{"count": 1}'}],
        )
    )
    assert [each.default for each in loaded.parameters.values()] == ["main", ["a"], 5]
    assert (loaded.output.json_schema, loaded.examples[0].args) == ({"type": "object"}, {"count": 1})


def test_empty_json_text_is_no_value():
    loaded = only_tool(tool(executable="ls", output={"schema": ""}, examples=[{"name": "one", "args": ""}]))
    assert (loaded.output.json_schema, loaded.examples[0].args) == (None, {})


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=20), inner),
    max_leaves=10,
)


@given(st.lists(json_values), st.sampled_from([None, 2, "\t"]), st.booleans())
def test_any_json_reads_as_json_does(value, indent, ensure_ascii):
    assert to_json(parse(json.dumps(value, indent=indent, ensure_ascii=ensure_ascii)).root) == value


FRAGMENTS = [
    *"\n\n\t -:,[]{}#'\"\\|>&*!?%~\0\x85é",
    *["  ", "- ", ": ", "&a ", "*a", "<<: ", "---", "!!str ", "\\u", "\\ud800", "\\U99999999", "%YAML 1.3\n", "1e999"],
    *["tools", "name: a", "description: d", "executable: x", "args", "arg", "parameters", "type: array", "default"],
    *["shells", "bash", "output", "schema", "examples", "concat", "enum", "min", "pattern", "env", "credentials"],
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join) | st.binary(max_size=30))
def test_any_input_gives_diagnostics_and_never_a_crash(source):
    for diagnostic in load(source).diagnostics:
        assert min(diagnostic.line, diagnostic.column) >= 1
        assert str(diagnostic).encode()


MODELS = (Tool, Parameter, Piece, Output, Example, Expectation, Credential)
KEYS = st.sampled_from(sorted({"p", "$ref", *(key for model in MODELS for key in model.attributes())}))
WORDS = st.sampled_from(["p", "bash", "cmd", "array", "string", "path", "integer", "json", "raw", "always", "#", "("])
shapes = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers(-1, 2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@given(st.dictionaries(KEYS, shapes, max_size=4))
def test_any_shape_of_tool_is_either_valid_or_diagnosed(keys):
    document = load([tool(executable="ls") | keys])
    has_error = any(each.severity == "error" for each in document.diagnostics)
    assert (document.declarations[0].definition is None) == has_error
