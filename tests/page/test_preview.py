"""The shape that the page draws is the one that really spawns."""

import json
import re
import sys

import pytest

from tests.support.project import tool

# Stands in for every program, shell and interpreter, and reports how it was started.
WITNESS = """\
import json, os, sys
variables = [f"{name}={value}" for name, value in os.environ.items() if name.startswith("ARG_")]
source = os.environ.get("CUSTOMTOOLS_SOURCE")
print(json.dumps({"argv": sys.argv, "env": variables, "stdin": sys.stdin.read(), "source": source}))
"""
PARAMETERS = {
    "word": {"type": "string", "required": True},
    "maybe": {"type": "string"},
    "count": {"type": "integer", "default": 3},
    "loud": {"type": "boolean"},
    "many": {"type": "array"},
}
FEWEST = {"word": "a b"}
ALL = {**FEWEST, "maybe": "c", "count": 4, "loud": True, "many": ["d", "e f"]}
OFF_ARGV = {
    "variables": [{"arg": "word", "env": "ARG_WORD"}, {"arg": "maybe", "env": "ARG_MAYBE", "prefix": "x"}],
    "stdin": [{"arg": "maybe", "stdin": "raw"}, {"arg": "word", "env": "ARG_WORD"}],
}
IN_ARGV = {
    "literals": ["--", "", "two words", {"arg": "word", "prefix": "--is=", "suffix": "!"}],
    "options": [
        {"arg": "maybe", "option": "-m"},
        {"flag": "loud", "as": ["-v", "-v"]},
        {"arg": "count"},
        {"arg": "word"},
    ],
    "arrays": [{"arg": "many", "option": "-g", "repeat": True}, {"arg": "word"}, {"arg": "many", "join": ","}],
    "concat": [{"concat": [{"arg": "word"}, ":", {"arg": "count"}], "option": "-c"}],
}
READ_SHAPE = """card => [...card.querySelectorAll('.group')].map(group => ({
    channel: group.parentElement.ariaLabel,
    texts: [...group.querySelectorAll('.box')].map(box => box.textContent),
    dashed: getComputedStyle(group.querySelector('.box')).borderStyle === 'dashed',
    repeats: group.classList.contains('repeats'),
}))"""


def filled(shape, channel, arguments):
    """What someone who reads the drawing expects of a call."""
    values = {"count": 3, **arguments}
    for group in (each for each in shape if each["channel"] == channel):
        names = re.findall(r"<(\w+)>", "".join(group["texts"])) or ["loud"]
        if group["dashed"] and names[0] not in values:
            continue
        for many in values["many"] if group["repeats"] else [",".join(values.get("many", ()))]:
            yield from (re.sub(r"<(\w+)>", r"{\1}", text).format(**values | {"many": many}) for text in group["texts"])


def tools_of(mode, witness):
    program = {
        "executable": {"executable": witness},
        "script": {"interpreter": witness, "script": witness},
    }.get(mode, {"executable": witness, "command": "echo fixed"})
    for name, args in (OFF_ARGV if mode in ("powershell", "cmd") else OFF_ARGV | IN_ARGV).items():
        used = {key: each for key, each in PARAMETERS.items() if f'"{key}"' in json.dumps(args)}
        yield tool(f"{mode}_{name}", mode=mode, **program, parameters=used, args=args)


@pytest.mark.posix
@pytest.mark.parametrize("mode", ["executable", "script", "bash", "powershell", "cmd"])
def test_the_drawn_shape_is_what_spawns(mode, project, visit):
    witness = project.folder / "witness"
    witness.write_text(f"#!{sys.executable}\n{WITNESS}")
    witness.chmod(0o755)
    tools = list(tools_of(mode, str(witness)))
    project.define(*tools)
    client, visitor = project.serve(), visit()
    for each in tools:
        shape = visitor.open(each["name"]).evaluate(READ_SHAPE)
        for values in (FEWEST, ALL):
            arguments = {name: value for name, value in values.items() if name in each["parameters"]}
            spawned = json.loads(client.call(each["name"], **arguments).text)
            # These two keep their source off the command line, and the last box stands for it.
            if mode == "powershell":
                spawned["argv"][-1] = spawned["source"]
            elif mode == "cmd":
                spawned["argv"][-1] = re.sub(r".*\.(cmd|bat)", "<batch file>", spawned["argv"][-1])
            assert spawned["argv"] == list(filled(shape, "argv", arguments))
            assert sorted(spawned["env"]) == sorted(filled(shape, "env", arguments))
            assert spawned["stdin"] == "".join(filled(shape, "stdin", arguments))
