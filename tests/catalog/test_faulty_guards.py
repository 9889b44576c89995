"""A mistake in a file, at a launch that has no last good version, leaves its guards in force."""

import json

import pytest

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.state.host import Host
from tests.support.project import python_tool


def launched_beside(project, other):
    project.save(json.dumps(python_tool("pass", sandbox="inherit")))
    project.save(other, project.config.with_name("other.yaml"))
    return Snapshot.load(Sources((project.config.parent,)))


@pytest.mark.parametrize(
    ("other", "is_confined"),
    [
        ("shells: {bash: {netwrk: true}}", True),
        ("shells: {bsah: {}}", True),
        ("shells: {bash: {}}\ntools: [", True),
        ('{"shells": {"bash": {}},, }', True),
        ("# shells: {bash: {}}\ntools: [", False),
        ("shells: {bash: {sandbox: read-only}}\nunknown: key", False),
    ],
)
def test_a_faulty_shell_still_confines_the_tools_that_inherit(project, other, is_confined):
    snapshot = launched_beside(project, other)
    planner = snapshot.planner(Workspace(str(project.workspace)), Host.current())
    assert (planner.plan(snapshot.served["probe"], {}).policy is not None) == is_confined


def test_a_file_that_cannot_be_parsed_still_keeps_questions_from_the_client(project):
    assert launched_beside(project, "approvalVia: terminal\ntools: [").settings.approval_via == "terminal"
