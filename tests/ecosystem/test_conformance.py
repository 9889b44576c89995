"""The official conformance suite, over HTTP. docs/compatibility.md is the one list of what is left out, and why."""

import json
import os
import re
import shutil
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from tests.support.programs import need, need_node_package

pytestmark = [pytest.mark.slow, pytest.mark.posix]

HERE = Path(__file__).parent
STABLE, NEXT = "@modelcontextprotocol/conformance", "conformance-next"
RUNS = [(STABLE, "2025-11-25"), (NEXT, "2025-11-25"), (NEXT, "2026-07-28")]
# An extension's scenarios belong to no revision, so they are run by name.
TASKS_SCENARIOS = [
    "tasks-capability-negotiation",
    "tasks-lifecycle",
    "tasks-request-headers",
    "tasks-request-state-removal",
    "tasks-wire-fields",
]


def listed_under(heading):
    """The names and globs in the first column of a table in the manual."""
    manual = (HERE.parents[1] / "docs" / "compatibility.md").read_text("utf-8")
    section = manual.split(f"### {heading}\n")[1].split("\n#")[0]
    return [name for cell in re.findall(r"(?m)^\| (`.*?) \| \w", section) for name in re.findall("`(.*?)`", cell)]


SCENARIOS_LEFT_OUT = listed_under("Scenarios left out")
CHECKS_LEFT_OUT = listed_under("Checks left out")


def is_among(name, globs):
    return any(fnmatchcase(name, glob) for glob in globs)


def suite(package, *arguments):
    argv = ["node", need_node_package(package) / "dist" / "index.js", *arguments]
    return subprocess.run(argv, capture_output=True, encoding="utf-8").stdout


def scenarios(package):
    """The revisions that each server scenario is for."""
    found = dict(re.findall(r"(?m)^\s+- (\S+) \[(.*)\]", suite(package, "list", "--server")))
    assert found
    return found


def judge(scenario, reports):
    [report] = reports.glob(f"server-{scenario}-[0-9][0-9][0-9][0-9]-*/checks.json")
    checks = [check for check in json.loads(report.read_bytes()) if check["status"] != "INFO"]
    unmet = {check["id"]: check.get("errorMessage") for check in checks if check["status"] != "SUCCESS"}
    if is_among(scenario, SCENARIOS_LEFT_OUT):
        assert unmet, f"{scenario} passes, so it should not be listed"
    else:
        assert len(checks) > len(unmet), scenario
        assert {name: why for name, why in unmet.items() if name not in CHECKS_LEFT_OUT} == {}, scenario


@pytest.fixture
def url(project):
    need("bash")
    shutil.copy(HERE / "conformance.yaml", project.config)
    url, _ = project.serve_http("--no-auth", env={"DEFINITIONS": os.fspath(project.config)})
    return url


@pytest.mark.parametrize(("package", "revision"), RUNS)
def test_all_passes_that_is_not_listed_as_left_out(project, url, package, revision):
    reports = project.folder / "reports"
    suite(package, "server", "--url", url, "--suite", "all", "--spec-version", revision, "--output-dir", reports)

    for scenario in (name for name, revisions in scenarios(package).items() if revision in revisions):
        judge(scenario, reports)


@pytest.mark.parametrize("scenario", TASKS_SCENARIOS)
def test_the_tasks_extension_passes(project, url, scenario):
    reports = project.folder / "reports"
    suite(NEXT, "server", "--url", url, "--scenario", scenario, "--output-dir", reports)
    judge(scenario, reports)


def test_every_scenario_is_run_or_listed_and_all_that_is_listed_exists():
    known = {package: scenarios(package) for package in (STABLE, NEXT)}
    run = {name for package, revision in RUNS for name, revisions in known[package].items() if revision in revisions}
    run.update(TASKS_SCENARIOS)
    names = known[STABLE].keys() | known[NEXT].keys()
    assert [name for name in names - run if not is_among(name, SCENARIOS_LEFT_OUT)] == []
    assert [glob for glob in SCENARIOS_LEFT_OUT if not any(fnmatchcase(name, glob) for name in names)] == []
