"""Maps, objects, private files, and the paths that a plan notes."""

import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.definitions.rules import judge
from customtools_mcp.failures import Failure
from customtools_mcp.plans.usage import shape_of, usage_line
from tests.support.project import tool

STRING, PATH = {"type": "string"}, {"type": "path"}
TEXTS = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


def probe(parameters, *pieces, **keys):
    return tool(executable=sys.executable, parameters=parameters, args=pieces, **keys)


def argv(plan):
    return list(plan.invocation.argv[1:])


def refusal(plan, **arguments):
    with pytest.raises(Failure) as caught:
        plan(**arguments)
    return caught.value.message


def test_a_map_gives_each_value_its_elements_and_allows_no_other(planned):
    plan = planned(probe({"p": STRING}, {"arg": "p", "map": {"fast": ["-O", "3"], "safe": "-g", "plain": []}}))
    assert [argv(plan(p=value)) for value in ("fast", "safe", "plain", None, "")] == [["-O", "3"], ["-g"], [], [], []]
    assert refusal(plan, p="-x") == '`p` must be one of "fast", "safe", "plain", not "-x"'


def test_a_maps_keys_have_the_parameters_type(planned):
    plan = planned(probe({"p": {"type": "array", "items": "integer"}}, {"arg": "p", "map": {"1": "-a", "02": "-b"}}))
    assert argv(plan(p=["2", 1.0])) == ["-b", "-a"]


def test_else_is_for_false_and_not_for_absent(planned):
    plan = planned(probe({"p": {"type": "boolean"}}, {"flag": "p", "as": "--color", "else": ["--color", "never"]}))
    assert [argv(plan(p=value)) for value in (True, "false", None)] == [["--color"], ["--color", "never"], []]


def test_any_object_arrives_as_itself_by_every_route(planned):
    pieces = [{"arg": "p"}, {"arg": "p", "env": "P"}, {"arg": "p", "stdin": "raw"}, {"file": [{"arg": "p"}]}]
    plan = planned(probe({"p": {"type": "object"}}, *pieces))

    @given(st.dictionaries(st.text(), JSON, max_size=3), st.booleans())
    def check(value, as_text):
        made = plan(p=json.dumps(value) if as_text else value)
        texts = [argv(made)[0], made.env["P"], made.stdin, made.files[0].content({})]
        assert list(map(json.loads, texts)) == [value] * 4

    check()


HEADER = {"option": "-H", "prefix": "@", "file": ["Token: ", {"credential": "KEY"}, "\nName: ", {"arg": "p"}]}


def test_a_credential_stays_a_reference_until_the_file_is_written(planned, monkeypatch):
    monkeypatch.setenv("KEY", "made-up-value")
    plan = planned(probe({"p": STRING}, HEADER))(p="-é")
    assert plan.tool.credential_refs == ("KEY",)
    assert (argv(plan), plan.facts()["files"]) == (["-H", "@<file 1>"], {"<file 1>": "Token: [redacted:KEY]\nName: -é"})
    assert "made-up-value" not in repr(plan)
    assert plan.files[0].content({"KEY": "k"}) == "Token: k\nName: -é".encode()


def test_a_value_cannot_pass_for_a_file(planned):
    plan = planned(probe({"p": STRING}, {"arg": "p"}, {"file": ["a"]}, {"arg": "p"}, {"file": ["b"], "prefix": "-f"}))
    assert plan(p="<file 1>").argv_with(["/a", "/b"])[1:] == ("<file 1>", "/a", "<file 1>", "-f/b")


def test_a_file_with_nothing_in_it_is_left_out(planned):
    plan = planned(probe({"p": STRING}, {"option": "-f", "file": [{"arg": "p"}]}))
    assert (argv(plan()), plan().files) == ([], ())
    assert plan(p="one\ntwo").files[0].content({}) == b"one\ntwo"


def test_no_value_adds_a_line_to_a_file(planned):
    plan = planned(probe({"p": STRING}, HEADER))

    @given(TEXTS | st.text("a\r\n\x0b\x1c\x85\u2028"))
    def check(text):
        try:
            content = plan(p=text).files[0].content({"KEY": "k"}).decode()
        except Failure:
            assert not text.isprintable()
        else:
            assert content.splitlines() == ["Token: k", f"Name: {text}"]

    check()


@pytest.mark.parametrize(
    ("parts", "refused", "taken"),
    [
        (['name = "', {"arg": "p"}, '"'], ['a"b', "a\\"], "it's"),
        ([{"arg": "p", "prefix": "x '", "suffix": "'"}], ["it's", "a\nb"], 'a"b'),
        (['{"a": "b", "c": ', {"arg": "p", "json": True}, "}"], [], 'a"\n\\'),
        (["User's name: ", {"arg": "p"}], ["a\rb"], "O'Neil"),
        (['"q=', {"arg": "p", "encode": "url"}, '"'], [], 'a"\n\\'),
    ],
)
def test_a_value_stays_in_its_quotes(planned, parts, refused, taken):
    plan = planned(probe({"p": STRING}, {"file": parts}))
    assert all(refusal(plan, p=value).startswith("`p` ") for value in refused)
    assert len(plan(p=taken).files[0].content({}).splitlines()) == 1


def test_a_path_in_a_file_is_confined(planned):
    plan = planned(probe({"p": PATH}, {"file": [{"arg": "p", "prefix": "file ", "suffix": "\n"}]}))
    assert plan(p="./a").files[0].content({}) == b"file a\n"
    assert "leads outside" in refusal(plan, p="../a")


def test_any_mix_of_pieces_gives_the_elements_of_each_in_order(planned):
    """Each kind of piece, with a model of what it adds."""
    modes = {"a": ["-a", "1"], "b": []}
    kinds = [
        ("fixed", lambda call: ["fixed"]),
        ({"arg": "mode", "map": modes}, lambda call: modes.get(call["mode"], [])),
        ({"flag": "on", "as": "-y", "else": "-n"}, lambda call: {True: ["-y"], False: ["-n"], None: []}[call["on"]]),
        ({"arg": "word", "prefix": "w=", "allowResponseFile": True}, lambda call: [f"w={call['word']}"]),
        ({"arg": "counts", "prefix": "-c", "repeat": True}, lambda call: [f"-c{n}" for n in call["counts"]]),
        ({"option": "-f", "file": [{"arg": "word"}]}, lambda call: ["-f", call["word"]]),
    ]
    parameters = {
        "mode": {"type": "string", "enum": list(modes)},
        "on": {"type": "boolean"},
        "word": STRING,
        "counts": {"type": "array", "items": "integer"},
    }
    values = {
        "mode": st.sampled_from([None, *modes]),
        "on": st.none() | st.booleans(),
        "word": TEXTS,
        "counts": st.lists(st.integers(0), max_size=3),
    }

    @given(st.lists(st.sampled_from(kinds), max_size=8), st.fixed_dictionaries(values))
    def check(chosen, call):
        plan = planned(probe(parameters, {"stdin": "json"}, *(piece for piece, _ in chosen)))(**call)
        contents = [file.content({}).decode() for file in plan.files]
        assert list(plan.argv_with(contents)[1:]) == [word for _, model in chosen for word in model(call)]

    check()


def test_the_model_picks_a_folder_inside_the_workspace(planned, project):
    (project.workspace / "app").mkdir()
    (project.workspace / "note").touch()
    plan = planned(probe({"folder": PATH, "file": PATH}, {"arg": "file"}, {"arg": "folder"}, cwd={"arg": "folder"}))
    made = plan(folder="app", file=str(project.workspace / "app" / "a"))
    assert (made.cwd, argv(made)) == (str(project.workspace / "app"), ["a", "."])
    assert (plan().cwd, argv(plan())) == (str(project.workspace), [])
    assert "leads outside" in refusal(plan, folder="..")
    assert "must exist" in refusal(plan, folder="gone")
    assert "must be a directory" in refusal(plan, folder="note")


@pytest.mark.parametrize(
    ("folder", "file"), [("library", ".git/config"), ("library/.git", "config"), ("library/.git/hooks", None)]
)
def test_a_picked_folder_may_hold_what_is_protected_but_opens_none_of_it(planned, project, folder, file):
    (project.workspace / "library" / ".git" / "hooks").mkdir(parents=True)
    plan = planned(probe({"folder": PATH, "file": PATH}, {"arg": "file"}, cwd={"arg": "folder"}))
    assert argv(plan(folder="library", file="a")) == ["a"]
    assert "decides what is run later" in refusal(plan, folder=folder, file=file)


def test_a_folder_of_definitions_cannot_be_picked(planned, project):
    parameters = {"folder": PATH | {"roots": [str(project.folder)]}}
    plan = planned(probe(parameters, cwd={"arg": "folder"}), config=project.config.parent)
    assert "definitions" in refusal(plan, folder="../config")


def test_a_plan_names_the_output_file_and_its_folders_and_makes_neither(planned, project):
    target = {"type": "path", "required": True, "createParents": True}
    plan = planned(probe({"p": target}, {"arg": "p", "suffix": ".png"}, output={"file": "p"}))
    facts = plan(p="a/b/c").facts()
    folder = project.workspace / "a" / "b"
    assert (facts["outputFile"], facts["newFolders"]) == (str(folder / "c.png"), [str(folder)])
    assert (plan(p="c").new_folders, list(project.workspace.iterdir())) == ((), [])


def test_another_spelling_of_a_path_does_not_pass_not_pattern(planned):
    plan = planned(probe({"p": {"type": "path", "notPattern": "^private"}}, {"arg": "p"}))
    assert "must not contain" in refusal(plan, p="./x/../private/a")


def test_the_usage_line_shows_every_kind():
    parameters = {"p": STRING, "on": {"type": "boolean"}, "m": {"type": "string", "default": "b"}, "folder": PATH}
    pieces = [{"flag": "on", "as": "-y", "else": "-n"}, {"arg": "m", "map": {"a": ["-a", "1"], "b": "-b"}}, HEADER]
    verdict = judge(tool(executable="run", parameters=parameters, args=pieces, cwd={"arg": "folder"}))
    boxes = shape_of(verdict.tool, verdict.slots)
    assert usage_line(boxes) == "run [-y | -n] [-a 1 | -b] -H @<file: Token: [redacted:KEY]; Name: <p>> cwd:<folder>"
    assert [box.text for box in boxes if box.by_default] == ["-b"]
