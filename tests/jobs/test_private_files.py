"""The files of `file` pieces, and the folders of `createParents`, while a call runs and afterwards."""

import stat
import sys
from pathlib import Path

import psutil
import pytest

from tests.sandbox.harness import SharedProject, server_process
from tests.support.programs import need, need_bubblewrap
from tests.support.project import python_tool, tool
from tests.support.waiting import eventually, is_alive

SECRET = "made-up-0123456789-abcdefghij"
SOURCE = """
path = sys.argv[1].removeprefix("@")
print(open(path).read(), flush=True)
with open("draft", "w") as file:
    file.write(path)
os.replace("draft", "path")
while not os.path.exists("probe.go"):
    time.sleep(0.01)
sys.exit(os.path.getsize("probe.go"))
"""


@pytest.fixture
def project(tmp_path):
    with SharedProject(tmp_path) as project:
        yield project


def holder(**keys):
    header = {"prefix": "@", "file": ["Authorization: Bearer ", {"credential": "SHOP_TOKEN"}]}
    return python_tool(SOURCE, args=[header], graceMs=100, **keys)


def start(project, client):
    (project.workspace / "path").unlink(missing_ok=True)
    request = client.start_call("probe")
    eventually((project.workspace / "path").exists, "the program to start")
    return request, Path((project.workspace / "path").read_text())


def serve(project, **options):
    return project.serve(env={"SHOP_TOKEN": SECRET}, **options)


def left(project):
    return list((project.state / "calls").iterdir())


def test_the_file_is_the_owners_alone_and_its_credential_is_in_no_argv_or_variable(project):
    project.define(holder())
    client = serve(project, **({} if sys.platform == "win32" else {"umask": 0}))
    request, path = start(project, client)
    assert (path.read_text(), path.is_relative_to(project.state)) == (f"Authorization: Bearer {SECRET}", True)
    if sys.platform != "win32":
        assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
        (program,) = [each for each in psutil.process_iter(["cmdline"]) if f"@{path}" in (each.info["cmdline"] or [])]
        assert SECRET not in str([program.cmdline(), program.environ()])
    project.let_go()
    assert client.result(request).text.strip() == "Authorization: Bearer [redacted:SHOP_TOKEN]"
    assert left(project) == []


@pytest.mark.parametrize("how", ["failure", "timeout", "cancellation", "job_kill", "end of input"])
def test_the_file_is_gone_however_the_call_ends(project, how):
    keys = {"timeout": {"timeoutMs": 3000}, "job_kill": {"background": "always"}}
    project.define(holder(**keys.get(how, {})))
    client = serve(project)
    request, _ = start(project, client)
    if how == "failure":
        (project.workspace / "probe.go").write_text("1")
    elif how == "cancellation":
        client.cancel(request)
    elif how == "job_kill":
        client.call("job_kill", job_id=client.result(request).job_id)
    elif how == "end of input":
        client.close()
    eventually(lambda: not left(project))


@pytest.mark.posix
def test_the_file_is_gone_if_the_program_cannot_start(project):
    program = project.folder / "not a program"
    program.write_bytes(b"\0")
    program.chmod(0o755)
    project.define(tool(executable=str(program), args=[{"file": [{"credential": "SHOP_TOKEN"}]}]))
    assert (serve(project).call("probe").code, left(project)) == ("SPAWN_FAILED", [])


def test_the_next_start_removes_what_a_killed_server_left_and_nothing_of_a_living_one(project):
    project.define(holder(concurrency="parallel"))
    _, abandoned = start(project, serve(project))
    killed = eventually(lambda: list((project.state / "servers").glob("*.json")) and server_process(project))
    _, in_use = start(project, serve(project))
    killed.kill()
    eventually(lambda: not is_alive(killed.pid))
    assert abandoned.exists()
    serve(project).call("job_list")
    eventually(lambda: not abandoned.parent.exists())
    assert in_use.exists()


@pytest.mark.posix
def test_a_confined_call_reads_its_own_file_and_no_other_confined_call_can(project):
    need("sandbox-exec") if sys.platform == "darwin" else need_bubblewrap()
    project.define(holder(sandbox="workspace-write"), shells={"bash": {}})
    client = serve(project)
    request, path = start(project, client)
    prying = client.call("bash", command=f"wc -c < '{path}' || ls '{path.parent}'")
    assert (prying.code, path.exists()) == ("PROCESS_EXIT", True)
    project.let_go()
    assert client.result(request).text.strip() == "Authorization: Bearer [redacted:SHOP_TOKEN]"


def test_missing_parents_are_made_when_the_program_starts_and_not_by_a_preview(project):
    parameters = {"out": {"type": "path", "createParents": True}}
    project.define(python_tool("open(sys.argv[1], 'w').close()", parameters=parameters, args=[{"arg": "out"}]))
    assert project.run("preview", "probe", '{"out": "a/b/c.txt"}').returncode == 0
    assert list(project.workspace.iterdir()) == []
    assert project.serve().call("probe", out="a/b/c.txt").code is None
    assert (project.workspace / "a/b/c.txt").exists()
