"""Each setting of the `bash` and `pwsh` tools, with the sandbox on."""

import os
import socket
from typing import NamedTuple

import pytest

from tests.sandbox.harness import CAN_ASK, Question, SharedProject
from tests.support.programs import need

pytestmark = pytest.mark.posix


class Dialect(NamedTuple):
    name: str
    where: str
    write: str
    connect: str
    flood: str
    hang: str


DIALECTS = [
    Dialect(
        name="bash",
        where="pwd",
        write="echo x >'{}'",
        connect="exec 3<>/dev/tcp/127.0.0.1/{}",
        flood="printf '%0{}d\\n' 0",
        hang="sleep 600",
    ),
    Dialect(
        name="pwsh",
        where="$PWD.Path",
        write="Set-Content '{}' x",
        connect="[void][Net.Sockets.TcpClient]::new('127.0.0.1', {})",
        flood="'0' * {}",
        hang="Start-Sleep 600",
    ),
]


@pytest.fixture(scope="module", params=DIALECTS, ids=lambda dialect: dialect.name)
def shell(request, backend):
    need(request.param.name)
    return request.param


def serving(tmp_path_factory, settings):
    with SharedProject(tmp_path_factory.mktemp("site")) as site:
        for folder in (site.workspace / "src", site.folder / "extra"):
            folder.mkdir()
        site.define(shells={dialect.name: settings(site, dialect.name) for dialect in DIALECTS})
        yield site, site.serve(capabilities=CAN_ASK)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    yield from serving(tmp_path_factory, lambda _site, _name: {})


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    def settings(site, name):
        pinned = site.config.with_name(f"pinned-{name}")
        pinned.write_text(f'#!/bin/sh\necho pinned >&2\nexec {name} "$@"\n')
        pinned.chmod(0o755)
        return {
            "executable": f"./{pinned.name}",
            "cwd": "src",
            "network": True,
            "writableRoots": ["../extra"],
            "maxOutputBytes": 1000,
            "maxSpillBytes": 5000,
            "enableRunInBackground": False,
        }

    yield from serving(tmp_path_factory, settings)


@pytest.fixture(scope="module")
def hasty(tmp_path_factory):
    yield from serving(tmp_path_factory, lambda _site, _name: {"timeoutMs": 1000, "maxTimeoutMs": 1100, "graceMs": 100})


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    yield from serving(tmp_path_factory, lambda _site, _name: {"sandbox": "read-only", "approval": "always"})


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def parameters(client, shell):
    return client.tools()[shell.name]["inputSchema"]["properties"]


def test_starts_cleanly_with_a_fresh_home_that_it_cannot_write(plain, shell):
    site, client = plain
    reply = client.call(shell.name, command=f"{shell.write.format(shell.name)}; {shell.where}", description="Start")
    assert (reply.text, reply.notes) == (f"{site.workspace}\n", "")
    assert (site.workspace / shell.name).read_text() == "x\n"
    assert os.listdir(site.home) == ["state"]


def test_pwsh_keeps_the_user_s_own_folders_once_they_exist(tuned):
    site, client = tuned
    need("pwsh")
    (site.home / ".local/share/powershell/Modules").mkdir(parents=True)
    reply = client.call("pwsh", command="$null -eq $env:XDG_DATA_HOME")
    assert reply.text == "True\n"


def test_by_default_it_is_confined_to_the_workspace_without_network(plain, shell, port):
    site, client = plain
    denied = client.call(shell.name, command=shell.write.format(site.folder / "extra/new"))
    assert "[sandbox: file access denied under workspace-write mode]" in denied.text
    assert os.listdir(site.folder / "extra") == []
    assert client.call(shell.name, command=shell.connect.format(port)).code == "PROCESS_EXIT"


def test_lists_its_parameters(plain, shell):
    names = {"command", "description", "workdir", "timeoutMs", "run_in_background", "interactive"}
    assert parameters(plain[1], shell).keys() == names | {"sandbox_permissions", "justification"}


def test_runs_in_the_background(plain, shell):
    site, client = plain
    job_id = client.call(shell.name, command=shell.where, workdir="src", run_in_background=True).job_id
    assert client.call("job_output", job_id=job_id, wait_ms=30_000).text == f"{site.workspace / 'src'}\n"


def test_an_absent_workdir_is_named(plain, shell):
    assert plain[1].call(shell.name, command=shell.where, workdir="absent").code == "CWD_UNAVAILABLE"


def test_executable_cwd_network_and_writable_roots(tuned, shell, port):
    site, client = tuned
    made = site.folder / "extra" / shell.name
    reply = client.call(shell.name, command=f"{shell.where}; {shell.write.format(made)}; {shell.connect.format(port)}")
    assert (reply.code, reply.text, reply.notes) == (None, f"{site.workspace / 'src'}\n", "[stderr]\npinned")
    assert made.exists()


def test_output_past_max_output_bytes_is_kept_for_paging(tuned, shell):
    reply = tuned[1].call(shell.name, command=shell.flood.format(2000))
    assert (reply.code, reply.run["truncated"]) == (None, True)
    assert "0" * 2000 in tuned[1].call("job_output", job_id=reply.job_id).text


def test_output_past_max_spill_bytes_stops_the_command(tuned, shell):
    assert tuned[1].call(shell.name, command=f"{shell.flood.format(9000)}; {shell.hang}").code == "OUTPUT_LIMIT"


def test_background_turned_off_is_neither_listed_nor_accepted(tuned, shell):
    assert not {"run_in_background", "interactive"} & parameters(tuned[1], shell).keys()
    assert tuned[1].call(shell.name, command=shell.where, run_in_background=True).code == "INVALID_ARGUMENT"


def test_a_call_s_timeout_replaces_the_default_up_to_the_cap(hasty, shell):
    client = hasty[1]
    asked = {1000: {}, 50: {"timeoutMs": 50}, 1100: {"timeoutMs": 600_000}}
    requests = {limit: client.start_call(shell.name, {"command": shell.hang, **more}) for limit, more in asked.items()}
    for limit, request in requests.items():
        assert client.result(request).text.startswith(f"[TIMED_OUT] {shell.name} was stopped after {limit} ms")


def test_grace_ms_is_how_long_leftovers_get(hasty, backend):
    assert hasty[1].call("bash", command="sleep 600 &").notes.endswith("were stopped after 100 ms]")


def test_approval_always_asks_and_an_approved_call_is_still_confined(strict, shell):
    site, client = strict
    reply = Question(client, shell.name, command=shell.write.format("approved")).answer(approve=True)
    assert "[sandbox: file access denied under read-only mode]" in reply.text
    assert not (site.workspace / "approved").exists()


def test_an_escalation_widens_only_as_far_as_it_asked(strict, shell):
    site, client = strict
    command = f"{shell.write.format(shell.name)}; {shell.write.format(site.outside / 'new')}"
    question = Question(client, shell.name, command=command, sandbox_permissions="workspace-write", justification="Fix")
    assert "sandbox: workspace-write, network off" in question.text
    assert "[sandbox: file access denied under workspace-write mode]" in question.answer(approve=True).text
    assert (site.workspace / shell.name).exists()
    assert os.listdir(site.outside) == []
