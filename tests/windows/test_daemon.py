"""What is particular to the daemon on Windows. The rest is in tests/daemon, which runs here too."""

import pytest

from tests.support.project import gated_tool, python_tool
from tests.support.waiting import eventually, is_alive

pytestmark = pytest.mark.windows


@pytest.fixture(autouse=True)
def _stopped_afterwards(project):
    project.callback(project.run, "daemon", "stop")


def serve_in_a_job(project, flags):
    """As some clients start their servers. Closing the job kills all that is in it."""
    import psutil
    import win32job

    job = win32job.CreateJobObject(None, "")
    limits = win32job.QueryInformationJobObject(job, win32job.JobObjectExtendedLimitInformation)
    limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | flags
    win32job.SetInformationJobObject(job, win32job.JobObjectExtendedLimitInformation, limits)
    suspended = 0x4
    client = project.launch("--shared", creationflags=suspended)
    win32job.AssignProcessToJobObject(job, client.process._handle)
    psutil.Process(client.process.pid).resume()
    client.open()
    return client, job


def test_it_leaves_its_first_clients_job(project):
    import win32job

    project.define(gated_tool(background="always"))
    client, job = serve_in_a_job(project, win32job.JOB_OBJECT_LIMIT_BREAKAWAY_OK)
    job_id = client.call("probe").job_id
    program = project.started()
    job.Close()
    client.process.wait(20)
    assert project.serve("--shared").call("job_output", job_id=job_id).text.strip() == "started"
    assert is_alive(program)


def test_a_front_that_cannot_leave_its_job_serves_alone(project):
    project.define(python_tool("print('hi', end='')"))
    client, _job = serve_in_a_job(project, 0)
    assert client.call("probe").text == "hi"
    eventually(lambda: "serving alone, because a daemon could not leave this client's Windows job" in client.log)
    assert project.json("daemon", "status") == []


def test_it_is_shared_from_a_virtual_environment(project, venv_python):
    project.define(python_tool("pass"))
    project.serve_command[0] = venv_python
    clients = [project.serve("--shared"), project.serve("--shared")]
    assert [(client.call("probe").code, client.log) for client in clients] == [(None, "")] * 2
    assert [daemon["clients"] for daemon in project.json("daemon", "status")] == [2]


def test_only_its_owner_may_open_the_pipe(project):
    import win32file
    import win32security

    assert project.run("daemon", "start").returncode == 0
    (address,) = project.state.glob("daemon/*.pipe")
    name = address.read_text().split()[0]
    pipe = win32file.CreateFile(rf"\\.\pipe\{name}", win32file.GENERIC_READ, 0, None, win32file.OPEN_EXISTING, 0, None)
    wanted = win32security.DACL_SECURITY_INFORMATION | win32security.OWNER_SECURITY_INFORMATION
    security = win32security.GetKernelObjectSecurity(pipe, wanted)
    pipe.Close()
    access = security.GetSecurityDescriptorDacl()
    assert [access.GetAce(place)[2] for place in range(access.GetAceCount())] == [security.GetSecurityDescriptorOwner()]


def test_a_pipe_without_the_proof_is_told_nothing(project):
    from customtools_mcp.daemon.pipe_link import Link

    assert project.run("daemon", "start").returncode == 0
    (address,) = project.state.glob("daemon/*.pipe")
    other = project.folder / "other.pipe"
    other.write_text(address.read_text().split()[0] + "\nwhat-a-dead-daemon-would-have-said")
    with pytest.raises(ConnectionRefusedError):
        Link(str(other), 20)
