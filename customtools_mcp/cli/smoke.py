"""`test` without a name: the examples as smoke tests."""

import textwrap
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from customtools_mcp import NAME
from customtools_mcp.calls.pipeline import Connection
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.cli.calling import call_from_terminal, connected
from customtools_mcp.cli.choice import Choice
from customtools_mcp.cli.expectations import shortfalls
from customtools_mcp.cli.printing import counted, show, show_json, tell
from customtools_mcp.definitions.diagnostics import errors_among
from customtools_mcp.definitions.model import Example, Expectation
from customtools_mcp.failures import Code, visible

_COLOURS = {"passed": "green", "failed": "red", "skipped": "yellow"}
_MOST_OUTPUT_SHOWN = 2000


class Case(NamedTuple):
    tool: str
    example: str
    status: str
    seconds: float = 0
    reason: str = ""
    output: str = ""


def run_examples(snapshot: Snapshot, choice: Choice, as_json: bool, junit: Path | None) -> bool:
    # A definition that doesn't load must not pass for lack of examples.
    cases = [
        Case(Path(error.file).name, f"line {error.line}", "failed", reason=error.headline())
        for error in errors_among(snapshot.diagnostics)
    ]
    tools = [entry.definition.tool for entry in snapshot.entries.values() if entry.definition]
    examples = []
    for tool in tools:
        examples += [(tool.name, each, each.expect) for each in tool.examples if each.expect]

    async def work(connection: Connection) -> None:
        for number, (name, example, expect) in enumerate(examples, 1):
            case = await _run(connection, name, example, expect)
            cases.append(case)
            line = f"[{number}/{len(examples)}] {case.status:7} {name}: {example.name} ({case.seconds:.2f} s)"
            show(line, colour=_COLOURS[case.status], err=as_json)

    connected(snapshot, choice, work)
    counts = {status: sum(case.status == status for case in cases) for status in _COLOURS}
    if junit:
        _write_junit(junit, cases, counts)
    if as_json:
        show_json({**counts, "cases": [case._asdict() for case in cases]})
    else:
        _report(cases, counts)
    if not cases:
        tell(f"None of the {counted(len(tools), 'tool')} has an example with `expect`, so nothing was tested.")
    return not counts["failed"]


async def _run(connection: Connection, name: str, example: Example, expect: Expectation) -> Case:
    result = await call_from_terminal(connection, name, example.args)
    faults, seconds = shortfalls(expect, result), result.duration_ms / 1000
    if faults and result.code is Code.APPROVAL_UNAVAILABLE:
        return Case(name, example.name, "skipped", seconds, "it needs a person's approval, and there is no terminal")
    return Case(name, example.name, "failed" if faults else "passed", seconds, "; ".join(faults), result.text)


def _report(cases: list[Case], counts: dict[str, int]) -> None:
    for case in cases:
        if case.status != "passed":
            show(f"\n{case.tool}: {case.example}\n  {case.reason}", colour=_COLOURS[case.status])
            if case.output:
                ellipsis = " […]" if len(case.output) > _MOST_OUTPUT_SHOWN else ""
                show(textwrap.indent(case.output[:_MOST_OUTPUT_SHOWN].rstrip() + ellipsis, "  | "))
    summary = ", ".join(f"{count} {status}" for status, count in counts.items())
    show(f"\n{summary}", colour="red" if counts["failed"] else "green")


def _write_junit(file: Path, cases: list[Case], counts: dict[str, int]) -> None:
    totals = {"tests": len(cases), "failures": counts["failed"], "errors": 0, "skipped": counts["skipped"]}
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", {key: str(count) for key, count in totals.items()}, name=NAME)
    for case in cases:
        attributes = {"classname": visible(case.tool), "name": visible(case.example), "time": f"{case.seconds:.3f}"}
        element = ElementTree.SubElement(suite, "testcase", attributes)
        if case.status != "passed":
            tag = "failure" if case.status == "failed" else "skipped"
            # XML can't hold most control characters, even escaped.
            ElementTree.SubElement(element, tag, message=visible(case.reason)).text = visible(case.output, keep="\n\t")
    ElementTree.indent(root)
    file.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(root).write(file, encoding="utf-8", xml_declaration=True)
