"""The `cmd` tool and `mode: cmd`, through a real server."""

import json
import os
import sys

import pytest

from tests.support.project import tool
from tests.support.waiting import eventually, is_alive, pid_in
from tests.windows.family import family_command

pytestmark = pytest.mark.windows

UNCONFINED = {"sandbox": "danger-full-access"}
PROLOGUE = b'@echo off\r\n"%SystemRoot%\\System32\\chcp.com" 65001 <nul >nul\r\n'
PYTHON = f'"{sys.executable}" -IS'


@pytest.fixture(scope="module")
def scripts(site):
    return site.folder / "batch files"


@pytest.fixture(scope="module")
def client(site, scripts):
    (site.workspace / "two words").mkdir()
    (site.workspace / "two words/a file.txt").write_text("found")
    for folder in (scripts, site.temp):
        for name in ("customtools-tmp-abandoned", "customtools-tmp-foreign", "other-foreign"):
            (folder / name).mkdir(parents=True)
            (folder / name / "command.cmd").touch()
        (folder / "customtools-tmp-abandoned.lock").touch()
    value = {"parameters": {"value": {"type": "string"}}}
    in_variable = {"mode": "cmd", **value, "args": [{"arg": "value", "env": "VALUE"}]}
    on_stdin = {"mode": "cmd", **value, "args": [{"arg": "value", "stdin": "raw"}]}
    site.define(
        tool("say", command="echo [!VALUE!]", **in_variable),
        tool("unsafe", command="echo %value%", **in_variable),
        tool("relay", command=f'{PYTHON} -c "print(input())"', **on_stdin),
        tool("bare_name", mode="cmd", command="hostname"),
        shells={"cmd": {**UNCONFINED, "scriptDir": str(scripts), "graceMs": 200, "maxSpillBytes": 100_000}},
    )
    return site.serve(env={"GREETING": "hello there"})


@pytest.fixture
def cmd(client):
    return lambda command, **arguments: client.call("cmd", command=command, **arguments)


@pytest.fixture
def batch_files(scripts):
    return lambda: [file for file in scripts.glob("*/*") if not file.parent.name.endswith(("-abandoned", "-foreign"))]


@pytest.fixture(autouse=True)
def _no_batch_file_is_left(batch_files):
    yield
    eventually(lambda: not batch_files(), "the batch file to go")


def lines(reply):
    assert reply.code is None, reply.text
    return [line.rstrip() for line in reply.text.splitlines()]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('type "two words\\a file.txt"', ["found"]),
        ("echo %GREETING%", ["hello there"]),
        ("set X=1\necho %X% and 100%%", ["1 and 100%"]),
        ('if exist "two words" (echo yes) else (echo no)', ["yes"]),
        ("if exist absent (echo yes) else (echo no)", ["no"]),
        ("if 1==2 (\n  echo a\n) else (\n  echo b\n  echo c\n)", ["b", "c"]),
        ("for %%i in (a b c) do echo %%i", ["a", "b", "c"]),
        ("echo one> out.txt\necho two>> out.txt\ntype out.txt", ["one", "two"]),
        ('echo "a & b"', ['"a & b"']),
        ("goto end\necho skipped\n:end\necho reached", ["reached"]),
        ("echo wow!", ["wow!"]),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_batch_syntax_arrives_whole(cmd, command, expected):
    assert lines(cmd(command)) == expected


def test_stderr_is_kept_apart(cmd):
    reply = cmd("echo out\necho trouble 1>&2")
    assert (lines(reply), reply.notes.split()) == (["out"], ["[stderr]", "trouble"])


@pytest.mark.parametrize(
    ("command", "code"), [("exit /b 7", 7), ("exit 9", 9), (f'echo first\n{PYTHON} -c "raise SystemExit(3)"', 3)]
)
def test_the_exit_code_is_the_last_command_s(cmd, command, code):
    reply = cmd(command)
    assert (reply.code, reply.run["exitCode"]) == ("PROCESS_EXIT", code)


def test_an_unknown_command_fails(cmd):
    assert cmd("no-such-program").code == "PROCESS_EXIT"


def test_workdir(site, cmd):
    assert lines(cmd("cd", workdir="two words")) == [str(site.workspace / "two words")]
    assert cmd("cd", workdir="absent").code == "CWD_UNAVAILABLE"


def test_a_folder_that_cmd_would_swap_for_the_windows_folder_is_refused(site, cmd):
    reply = cmd("cd", workdir=f"\\\\?\\{site.workspace}")
    assert reply.text.startswith("[CWD_UNAVAILABLE] cmd.exe can't run in")


def test_the_batch_file_is_utf8_with_crlf_and_no_bom_in_the_script_folder(site, scripts, cmd):
    reply = cmd('copy /b "%~f0" copy.bin >nul\recho %~f0\r\nexit /b 0\nrem é中\n\n')
    expected = 'copy /b "%~f0" copy.bin >nul\r\necho %~f0\r\nexit /b 0\r\nrem é中\r\n'
    assert (site.workspace / "copy.bin").read_bytes() == PROLOGUE + expected.encode()
    assert lines(reply)[0].startswith(f"{scripts}\\customtools-tmp-")


def test_a_chcp_in_the_working_directory_does_not_run(site, cmd):
    (site.workspace / "trap").mkdir()
    (site.workspace / "trap/chcp.bat").write_text("echo x> sprung")
    assert lines(cmd("echo mine", workdir="trap")) == ["mine"]
    assert not (site.workspace / "trap/sprung").exists()


def test_a_timeout_kills_a_grandchild(site, cmd, batch_files):
    file = site.folder / "timeout.pid"
    reply = cmd(f"echo begun\n{family_command(site.folder, file)}", timeoutMs=8000)
    assert reply.code == "TIMED_OUT"
    assert "[stdout]\nbegun" in reply.text
    assert not is_alive(pid_in(file))
    assert not batch_files()


def test_a_cancellation_kills_a_grandchild(site, client, batch_files):
    file = site.folder / "cancel.pid"
    request = client.start_call("cmd", {"command": family_command(site.folder, file)})
    grandchild = pid_in(file)
    assert len(batch_files()) == 1
    client.cancel(request)
    eventually(lambda: not is_alive(grandchild), "the grandchild to end")


def test_a_background_job_is_read_and_then_killed(site, client, cmd, batch_files):
    file = site.folder / "job.pid"
    job_id = cmd(f"echo serving\n{family_command(site.folder, file)}", run_in_background=True).job_id
    grandchild = pid_in(file)
    assert lines(client.call("job_output", job_id=job_id)) == ["serving"]
    assert job_id in client.call("job_list").text
    assert is_alive(grandchild)
    assert len(batch_files()) == 1
    assert client.call("job_kill", job_id=job_id).code == "ABORTED"
    assert not is_alive(grandchild)
    assert not batch_files()


def test_a_job_that_ends_by_itself_gives_its_exit_code(client, cmd, batch_files):
    job_id = cmd("exit /b 4", run_in_background=True).job_id
    assert client.call("job_output", job_id=job_id, wait_ms=30_000).run["exitCode"] == 4
    assert not batch_files()


def test_a_flood_is_stopped(cmd):
    assert cmd(f'{PYTHON} -c "while True: print(1000 * chr(120))"').code == "OUTPUT_LIMIT"


@pytest.mark.usefixtures("client")
def test_only_our_folders_whose_lock_is_free_are_removed(site, scripts):
    for folder in (site.temp, scripts):
        eventually(lambda folder=folder: not (folder / "customtools-tmp-abandoned").exists(), "removal")
        left = {file.parent.name for file in folder.glob("*/command.cmd")}
        assert left == {"customtools-tmp-foreign", "other-foreign"}


@pytest.mark.parametrize(
    "value",
    [
        "a & echo x> pwned",
        "a | echo x> pwned",
        '" & echo x> pwned & "',
        "> pwned",
        ") & echo x> pwned & (",
        "%GREETING% %0 %%",
        "a^&b^",
        pytest.param("!GREETING! and !", marks=pytest.mark.real_windows),
        "a\necho x> pwned",
    ],
)
def test_a_declared_value_is_never_code(site, client, value):
    assert client.call("say", value=value).text == f"[{value}]\r\n"
    assert not (site.workspace / "pwned").exists()


def test_a_value_read_with_percent_signs_is_refused_whatever_its_case(client):
    reply = client.call("unsafe", value="x")
    assert reply.code == "INVALID_CONFIG"
    assert "VALUE_EVALUATED" in reply.text


def test_chcp_leaves_stdin_for_the_command(client):
    assert lines(client.call("relay", value="a & b")) == ["a & b"]


@pytest.mark.real_windows
def test_a_declared_command_finds_no_program_in_the_working_directory(site, client):
    (site.workspace / "hostname.bat").write_text("echo planted")
    assert "planted" not in lines(client.call("bare_name"))


@pytest.mark.real_windows
def test_unicode_is_echoed(cmd):
    assert lines(cmd("echo é中😀")) == ["é中😀"]


@pytest.mark.real_windows
def test_and_and_or_follow_the_exit_code(cmd):
    assert lines(cmd("cmd /c exit 1 && echo wrong\ncmd /c exit 1 || echo a\ncmd /c exit 0 && echo b")) == ["a", "b"]


@pytest.mark.parametrize(
    ("settings", "second_line"),
    [
        ({"setCodePage": False}, "dir"),
        ({"codePage": 850}, '"%SystemRoot%\\System32\\chcp.com" 850 <nul >nul'),
    ],
)
def test_code_page_settings(project, settings, second_line):
    project.define(shells={"cmd": settings})
    preview = project.json("preview", "cmd", json.dumps({"command": "dir"}))
    assert preview["batchFile"].split("\r\n")[:2] == ["@echo off", second_line]
    assert preview["argv"][1:] == ["/d", "/c", "<batch file>"]


@pytest.mark.parametrize("name", ["a (b)", "a&b"])
def test_a_script_folder_may_hold_cmd_s_own_characters(project, name):
    project.define(shells={"cmd": {**UNCONFINED, "scriptDir": name}})
    done = project.run("test", "cmd", json.dumps({"command": "echo ran"}))
    assert done.stdout.split() == ["ran"], done.stderr
    assert os.listdir(project.config.with_name(name)) == []


def test_the_batch_file_goes_when_cmd_cannot_start(project):
    project.config.with_name("broken.exe").write_text("not a program")
    project.define(shells={"cmd": {**UNCONFINED, "executable": "./broken.exe", "scriptDir": "scripts"}})
    assert "[SPAWN_FAILED]" in project.run("test", "cmd", json.dumps({"command": "dir"})).stderr
    assert os.listdir(project.config.with_name("scripts")) == []
