"""Job Objects, pipes and the environment, in a server started the way a sparing client starts one."""

import base64
import json
import os

import psutil
import pytest

from tests.sandbox.harness import server_process
from tests.support.project import argv_tool, python_tool, tool
from tests.support.waiting import eventually, is_alive, pid_in
from tests.windows.family import family_command

pytestmark = pytest.mark.windows

LEAVES_A_CHILD = "print(subprocess.Popen([sys.executable, '-IS', '-c', 'import time; time.sleep(600)']).pid)"
TEXT = {"parameters": {"text": {"type": "string"}}}


@pytest.fixture(scope="module")
def client(site):
    (site.folder / "bin").mkdir()
    (site.folder / "bin/greet.cmd").write_text("@echo hello")
    (site.folder / "bin/greet").write_text("#!/bin/sh")  # As npm has, beside npm.cmd.
    (site.workspace / "local.cmd").write_text("@echo planted")
    site.define(
        python_tool(
            "print(json.dumps(dict(os.environ)))",
            "variables",
            env={"mixed_case": "from the tool"},
            passEnv=["passed_token"],
            args=[{"arg": "text", "env": "Bound"}],
            **TEXT,
        ),
        argv_tool(
            "argv",
            parameters={"words": {"type": "array", "items": "string"}},
            args=[{"arg": "words", "repeat": True}],
        ),
        python_tool(
            "sys.stdout.buffer.write(sys.stdin.buffer.read())",
            "cat",
            args=[{"arg": "text", "stdin": "raw"}],
            maxOutputBytes=1_000_000,
            **TEXT,
        ),
        python_tool("pass", "deaf", args=[{"arg": "text", "stdin": "raw"}], **TEXT),
        python_tool(
            "sys.stdout.buffer.write(bytes(range(256)))",
            "bytes",
            output={"parse": "binary", "mimeType": "application/octet-stream"},
        ),
        python_tool("import ctypes; ctypes.windll.kernel32.ExitProcess(-1073741819)", "crash"),
        python_tool("import ctypes; print(ctypes.windll.kernel32.GetConsoleWindow())", "window"),
        python_tool(LEAVES_A_CHILD, "untidy", graceMs=100),
        python_tool(LEAVES_A_CHILD, "opener", keepChildren=True),
        tool("greet", executable="greet"),
        tool("greet_in_cmd", mode="cmd", command="greet"),
        tool("local", executable="local"),
        path=["../bin"],
    )
    variables = {"MIXED_CASE": "inherited", "BOUND": "inherited", "Passed_Token": "a", "Other_Token": "b"}
    return site.serve(env={"PATHEXT": None, "COMSPEC": None, **variables})


def test_programs_are_found_without_pathext_or_comspec(client):
    assert client.call("greet").text == client.call("greet_in_cmd").text == "hello\r\n"


def test_a_pathext_that_names_no_program_is_replaced(project):
    project.define(python_tool("print(os.environ['PATHEXT'])"))
    restored = project.run("test", "probe", env={"PATHEXT": ".CPL"}).stdout.strip()
    assert restored.upper().split(";")[:4] == [".COM", ".EXE", ".BAT", ".CMD"]


def test_a_program_in_the_working_directory_is_not_found(client):
    assert client.call("local").code == "EXECUTABLE_NOT_FOUND"


def test_variable_names_ignore_case(client):
    bound, unbound = (json.loads(client.call("variables", **each).text) for each in ({"text": "value"}, {}))
    assert (bound["MIXED_CASE"], bound["BOUND"], bound["PASSED_TOKEN"]) == ("from the tool", "value", "a")
    assert "OTHER_TOKEN" not in bound
    assert "BOUND" not in unbound


def test_argv_arrives_exactly(client):
    words = ["", "a b", '"', 'a\\"b', "end\\", "two words\\", "%PATH%", "a&b", "*", "line\nbreak", "é中😀"]
    assert json.loads(client.call("argv", words=words).text) == words


@pytest.mark.real_windows
def test_too_long_a_command_line_is_the_argument_s_fault(client):
    assert client.call("argv", words=["x" * 40_000]).code == "INVALID_ARGUMENT"


def test_no_pipe_translates_line_ends_or_stops_at_control_z(client):
    text = "a\r\nb\nc\r\x1aé中" * 30_000
    assert client.call("cat", text=text).text == text


def test_without_a_piece_stdin_is_empty_and_not_the_protocol(client):
    assert client.call("cat").text == "(no output)"


def test_unread_stdin_holds_nothing_up(client):
    assert client.call("deaf", text="x" * 1_000_000).code is None


def test_binary_output_is_whole(client):
    (resource,) = [block["resource"] for block in client.call("bytes")["content"] if block["type"] == "resource"]
    assert base64.b64decode(resource["blob"]) == bytes(range(256))


def test_a_crash_s_status_is_an_exit_code_and_not_a_signal(client):
    run = client.call("crash").run
    assert (run["code"], run["exitCode"], run["signal"]) == ("PROCESS_EXIT", 0xC0000005, None)


@pytest.mark.real_windows
def test_no_console_window_opens(client):
    assert client.call("window").text.strip() == "0"


def test_what_a_program_leaves_running_is_stopped(client):
    reply = client.call("untidy")
    assert "were stopped after 100 ms" in reply.notes
    assert not is_alive(int(reply.text))


def test_keep_children_lets_it_live(client):
    child = psutil.Process(int(client.call("opener").text))
    client.call("greet")
    assert is_alive(child.pid)
    child.kill()


@pytest.mark.parametrize("end", ["killed", "end of input"])
def test_no_job_outlives_the_server(project, end):
    file = project.folder / "grandchild.pid"
    project.define(tool(mode="cmd", command=family_command(project.folder, file), background="always"))
    client = project.serve()
    client.call("probe")
    grandchild = pid_in(file)
    if end == "killed":
        server_process(project).kill()
    else:
        client.process.stdin.close()
        assert client.process.wait(30) == 0
        assert os.listdir(project.temp) == []
    eventually(lambda: not is_alive(grandchild), "the grandchild to end")


def test_a_venv_s_redirector_lets_nothing_out_of_the_job(project, venv_python):
    """Its python.exe makes a job of its own, which children may leave silently."""
    file = project.folder / "grandchild.pid"
    command = family_command(project.folder, file, python=venv_python)
    project.define(tool(mode="cmd", command=command, background="always"))
    client = project.serve()
    job_id = client.call("probe").job_id
    grandchild = pid_in(file)
    client.call("job_kill", job_id=job_id)
    assert not is_alive(grandchild)
