"""Definitions files that can't be read, or understood, cost as little as possible."""

import os

import pytest

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.sources import Sources
from tests.toolkits.shop import write


@pytest.mark.parametrize("slip", ["]", "enviroment: {}", "use: [gti]"])
def test_a_faulty_file_keeps_its_secrets_secret(tmp_path, slip):
    tool = "{name: a, description: A., executable: ls, credentials: [{env: A, ref: PLAIN_NAME}]}"
    write(tmp_path, {"tools.yaml": f"credentialsFile: keys.env\ntools: [{tool}]\n{slip}\n"})
    snapshot = Snapshot.load(Sources((tmp_path,)))
    assert (snapshot.credential_refs, snapshot.credentials_files) == ({"PLAIN_NAME"}, [str(tmp_path / "keys.env")])


@pytest.mark.posix
def test_a_named_pipe_among_the_files_is_an_error_and_not_a_wait(tmp_path):
    write(tmp_path, {"a.yaml": "use: [make]"})
    os.mkfifo(tmp_path / "b.yaml")
    snapshot = Snapshot.load(Sources((tmp_path,)))
    assert ("make" in snapshot.served, [each.code for each in snapshot.diagnostics]) == (True, ["UNREADABLE_FILE"])


@pytest.mark.posix
def test_a_command_reads_a_pipe_that_it_was_given(project):
    assert "make_targets" in project.run("list", "--config", "/dev/stdin", stdin="use: [make]").stdout
