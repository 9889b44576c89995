from tests.support.project import gated_tool
from tests.support.waiting import eventually, is_alive


def test_a_person_reads_and_ends_a_job_and_then_its_server(project):
    project.define(gated_tool(background="always"))
    client = project.serve()
    job, pid = client.call("probe").job_id, project.started()
    assert eventually(lambda: project.run("jobs", "log", job[:4]).stdout) == "started\n"
    assert (project.run("jobs", "kill", job[:4]).returncode, is_alive(pid)) == (0, False)
    assert "stopped by the user" in client.call("job_output", job_id=job).notes
    client.call("probe", tag="second")
    pid = project.started("second")
    done = project.run("jobs", "kill", "--server", job)
    assert done.returncode == 0, done.stderr
    eventually(lambda: not is_alive(pid))
