"""Arguments as `key=value` words."""

import json
import random

import pytest

from customtools_mcp.cli.words import arguments_from
from customtools_mcp.definitions.arguments import read_arguments
from customtools_mcp.definitions.model import Parameter
from tests.support.project import argv_tool

SCALARS = ("string", "path", "integer", "number", "boolean")
PIECES = ("a", "=", " ", "é", "🙂", "\n", "'", '"', "{", "-", "007", "true", "null", ",", "\\", "$x")
PARAMETERS = {
    "text": {"type": "string"},
    "count": {"type": "integer"},
    "loud": {"type": "boolean"},
    "tags": {"type": "array"},
}
PROBE = argv_tool(
    parameters=PARAMETERS,
    args=[{"arg": "text"}, {"arg": "count"}, {"flag": "loud", "as": "-l"}, {"arg": "tags", "repeat": True}],
)


def some(kind, chance):
    if kind in ("string", "path"):
        return "".join(chance.choices(PIECES, k=chance.randint(1, 5)))
    if kind == "object":
        return {some("string", chance): some(chance.choice(SCALARS), chance)}
    if kind == "boolean":
        return chance.random() < 0.5
    return chance.randint(-(10**20), 10**20) if kind == "integer" else chance.uniform(-1e6, 1e6)


def test_words_give_the_values_that_json_does():
    chance = random.Random(1)
    for _ in range(500):
        parameters, values, words = {}, {}, []
        for name in "abcd"[: chance.randint(0, 4)]:
            kind, items = chance.choice([*SCALARS, "array", "object"]), chance.choice(SCALARS)
            parameters[name] = Parameter.model_construct(type=kind, items=items)
            if kind == "array":
                given = values[name] = [some(items, chance) for _ in range(chance.randint(1, 3))]
            else:
                values[name] = some(kind, chance)
                given = [values[name]]
            words += [f"{name}={each if isinstance(each, str) else json.dumps(each)}" for each in given]
        for typed in (words, [json.dumps(values)]):
            assert read_arguments(parameters, arguments_from(typed, parameters)) == (values, []), typed


def test_test_and_preview_take_words_among_options(project):
    project.define(PROBE)
    words = ["tags=a b", "text=x=007", "--workspace", ".", "count=3", "loud=true", "tags=c"]
    argv = ["x=007", "3", "-l", "a b", "c"]
    assert json.loads(project.run("test", "probe", *words).stdout) == argv
    assert project.json("preview", "probe", *words)["argv"][-5:] == argv


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (["cuont=3"], 2, "Did you mean `count`?"),
        (["hello"], 2, '"hello" is not key=value'),
        (["loud"], 2, "as in loud=true"),
        (["count="], 2, "`count=` has no value"),
        (["text=a", "text=b"], 2, "`text` is given 2 times"),
        (['{"count": 1}', "text=a"], 2, "either key=value words or one JSON object"),
        (["count=many"], 1, '`count` must be an integer, not "many"'),
    ],
)
def test_a_wrong_word_is_named_and_nothing_runs(project, words, code, said):
    project.define(PROBE)
    done = project.run("test", "probe", *words)
    assert (done.returncode, done.stdout, said in done.stderr) == (code, "", True), done.stderr
