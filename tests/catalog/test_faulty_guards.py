"""A mistake in a file, at a launch that has no last good version, leaves its guards in force."""

import json

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.sources import Sources
from tests.support.project import python_tool


def launched_beside(project, other):
    project.save(json.dumps(python_tool("pass", sandbox="inherit")))
    project.save(other, project.config.with_name("other.yaml"))
    return Snapshot.load(Sources((project.config.parent,)))


def test_a_file_that_cannot_be_parsed_still_keeps_questions_from_the_client(project):
    assert launched_beside(project, "approvalVia: terminal\ntools: [").settings.approval_via == "terminal"
