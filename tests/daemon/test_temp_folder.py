"""A call's temp folder is its own client's, whoever started the daemon."""

import os
import sys

import pytest

from tests.support.project import python_tool
from tests.support.waiting import eventually

FLOOD = "for number in range(100_000): print('line', number)"


def temp_at(folder):
    folder.mkdir()
    return dict.fromkeys(["TMPDIR", "TEMP", "TMP"], str(folder))


def assert_whole_output_is_kept(client):
    job_id = client.call("probe").job_id
    eventually(lambda: "running" not in client.call("job_list").text)
    assert "line 50000" in client.call("job_output", job_id=job_id, search="line 50000").text


@pytest.mark.posix
@pytest.mark.parametrize("gone", ["first", "second"])
def test_long_output_is_kept_when_a_clients_temp_folder_is_gone(project, gone):
    project.define(python_tool(FLOOD, background="always"))
    clients = [project.serve(env=temp_at(project.folder / name)) for name in ("first", "second")]
    assert_whole_output_is_kept(clients[0])
    (project.folder / gone).rmdir()
    assert_whole_output_is_kept(clients[1])


@pytest.mark.skipif(sys.platform != "linux", reason="only /proc shows where a nameless file is")
def test_long_output_goes_to_the_temp_folder_of_the_client_that_called(project):
    project.define(python_tool(FLOOD, background="always"))
    project.serve(env=temp_at(project.folder / "first"))
    assert_whole_output_is_kept(project.serve(env=temp_at(project.folder / "second")))
    (daemon,) = project.daemon_processes()
    folders = set()
    for descriptor in os.scandir(f"/proc/{daemon.pid}/fd"):
        folders.add(os.path.dirname(os.path.realpath(descriptor)))
    assert str(project.folder / "second") in folders
    assert str(project.folder / "first") not in folders
