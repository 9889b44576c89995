"""A credential that a command prints."""

import os
import sys
import time

import anyio
import pytest

from customtools_mcp.calls.secret_commands import SecretCommands
from customtools_mcp.plans.plan import CredentialCommand
from customtools_mcp.state.host import Host
from tests.support.programs import need_bubblewrap
from tests.support.project import python_tool

TOKEN = "made-up-7f3a9c1e5b"
PRINTS_IT = f"print({TOKEN[::-1]!r}[::-1])"
SHOWS_IT = "print(os.environ['KEY'], os.environ['KEY'][::-1])"


def command(project, source=PRINTS_IT):
    """It notes each run, with its folder."""
    note = f"print(os.getcwd(), file=open({str(project.folder / 'runs')!r}, 'a'), flush=True)"
    return [sys.executable, "-I", "-c", f"import os, sys, time; {note}; {source}"]


def probe(project, source=PRINTS_IT, **keys):
    credentials = [{"env": "KEY", "command": command(project, source)}]
    return python_tool(SHOWS_IT, credentials=credentials, **keys)


def runs(project):
    file = project.folder / "runs"
    return file.read_text().splitlines() if file.exists() else []


def test_it_runs_once_outside_the_workspace_and_only_for_a_call(project):
    project.define(probe(project))
    for arguments in (["check"], ["preview", "probe", "{}"], ["show", "probe"]):
        assert project.run(*arguments).returncode == 0
    client = project.serve(env={"KEY": "from-the-environment"})
    assert runs(project) == []
    for _ in range(2):
        assert client.call("probe").text.split() == ["[redacted:KEY]", TOKEN[::-1]]
    assert runs(project) == [os.path.abspath(os.sep)]


@pytest.mark.skipif(sys.platform != "linux", reason="it runs under bubblewrap")
def test_it_runs_unconfined_for_a_confined_tool(project):
    need_bubblewrap()
    project.define(probe(project, sandbox="read-only"))
    assert TOKEN[::-1] in project.serve().call("probe").text
    assert len(runs(project)) == 1


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (f"{PRINTS_IT}; sys.exit({TOKEN[::-1]!r}[::-1])", "exited with code 1"),
        ("print()", "printed nothing"),
        ("print('a' + chr(0))", "printed a NUL"),
        ("[print('x' * 999) for _ in iter(int, 1)]", "printed more than 65536 bytes"),
        (f"{PRINTS_IT}; time.sleep(60)", "gave no answer in 2 seconds"),
    ],
    ids=["fails", "blank", "nul", "endless", "slow"],
)
def test_a_failure_names_its_cause_and_shows_no_output(project, source, cause):
    project.define(probe(project, source, timeoutMs=2000))
    client = project.serve()
    reply = client.call("probe")
    assert (reply.code, cause in reply.text) == ("CREDENTIAL_UNAVAILABLE", True), reply.text
    assert TOKEN not in repr([client.received, client.log])


def test_calls_share_an_answer_for_five_minutes(project, monkeypatch):
    answers = SecretCommands()
    printer = CredentialCommand(tuple(command(project)), os.defpath)
    began = time.time()

    async def ask_at(seconds):
        monkeypatch.setattr(time, "time", lambda: began + seconds)
        async with anyio.create_task_group() as tasks:
            for _ in range(3):
                tasks.start_soon(answers.answer, "KEY", printer, Host.current(), 30)
        return len(runs(project))

    async def counts():
        return [await ask_at(seconds) for seconds in (0, 299, 301)]

    assert anyio.run(counts) == [1, 1, 2]
