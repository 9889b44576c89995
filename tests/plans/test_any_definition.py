"""Random mixes of keys: each is either diagnosed or works everywhere."""

import json
import random
import sys
from contextlib import suppress

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.reading import parse
from customtools_mcp.definitions.rules import judge
from customtools_mcp.definitions.schemas import export
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.failures import Failure
from customtools_mcp.plans.usage import shape_of, usage_line
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.server.listing_maker import listed
from customtools_mcp.state.host import Host
from tests.support.definitions import only_tool
from tests.support.project import tool

VALUES = ["a", "1", "-x", "", ".", 1, 1.5, True, False, None, [], ["a", 1], {"a": 1}]
PARAMETER = {
    "items": ["path", "integer", "boolean"],
    "required": [True],
    "default": VALUES,
    "enum": [["a"], [1, "a"], [True], []],
    "notPattern": ["a"],
    "schema": [{"required": ["a"]}, {"type": ["object", "null"]}, {"type": 1}],
    "requires": ["p", "q"],
    "conflicts": ["p", "q"],
    "createParents": [True],
}
PIECE = {
    "map": [{"a": "-a", "1": []}, {"1": ["-n", "1"]}, {"true": "-t"}, {}],
    "else": ["-n"],
    "option": ["-o"],
    "prefix": ['"'],
    "suffix": ['"', "\n"],
    "join": [","],
    "json": [True],
    "repeat": [True, False],
    "env": ["V"],
    "stdin": ["raw", "json"],
    "credential": ["KEY"],
}
TOOL = {
    "cwd": [{"arg": "p"}, {"arg": "x"}],
    "approval": [{"when": {"p": value}} for value in VALUES],
    "output": [{"file": "p"}, {"parse": "jsonl", "schema": {"type": 1}}],
    "interactive": [True],
}


def random_tool(chance, name):
    def some(options):
        keys = chance.sample(list(options), chance.choice([0, 0, 1, 1, 2]))
        return {key: chance.choice(options[key]) for key in keys}

    def piece(parameter):
        value = {"arg": parameter, **some(PIECE)}
        flag = {"flag": parameter, "as": "-y", **some(PIECE)}
        return chance.choice([value, value, value, flag, {"file": ["a ", value]}, {"concat": [value, "b"]}])

    kinds = ["string", "integer", "boolean", "path", "array", "object"]
    parameters = {each: {"type": chance.choice(kinds), **some(PARAMETER)} for each in "pq"}
    return tool(name, executable=sys.executable, parameters=parameters, args=[piece("p"), piece("q")], **some(TOOL))


def test_a_definition_that_loads_can_be_listed_drawn_exported_and_planned(project):
    chance = random.Random(1)
    definitions = [random_tool(chance, f"t{number}") for number in range(2000)]
    for verdict in map(judge, parse(json.dumps(definitions)).root):
        shape_of(verdict.salvaged, verdict.slots)
    project.define(*definitions)
    snapshot = Snapshot.load(Sources((project.config,)))
    planner = snapshot.planner(Workspace(str(project.workspace)), Host.current())
    plans = []
    for definition in snapshot.served.values():
        json.dumps(listed(definition.tool))
        assert usage_line(shape_of(definition.tool, definition.slots)).startswith(sys.executable)
        assert only_tool(export(definition.tool)) == definition.tool
        for _ in range(20):
            with suppress(Failure):
                plans.append(planner.plan(definition, {"p": chance.choice(VALUES), "q": chance.choice(VALUES)}))
    assert len(plans) > 200
    assert all(json.loads(json.dumps(plan.facts())) == plan.facts() for plan in plans)
