"""Live sessions, through `job_input`."""

import re
import sys

import psutil
import pytest

from tests.sandbox.harness import CAN_ASK, Question
from tests.support.programs import need, need_bubblewrap
from tests.support.project import gated_tool, python_tool, tool
from tests.support.waiting import eventually, is_alive, pid_in

SECRET = "made-up-0123456789-abcdefghij"
PATIENT = 20_000
UPPER = "import sys\nprint('ready')\nfor line in sys.stdin: print(line.upper(), end='')"
PROGRAM = """\
def total(prices):
    result = sum(prices)
    return result

total([1, 2, 39])
"""


def interactive(name, *args, **keys):
    keys = {"executable": sys.executable, "sandbox": "danger-full-access", "graceMs": 200, **keys}
    return tool(name, args=list(args), interactive=True, concurrency="parallel", **keys)


def repl(name, **keys):
    return interactive(name, "-I", "-X", "utf8", "-q", "-i", readyWhen=">>> ", **keys)


class Session:
    def __init__(self, client, name, **arguments):
        self._client = client
        self.greeting = client.call(name, **arguments)
        assert self.greeting.code is None, self.greeting
        self.id = self.greeting.job_id

    def type(self, text, wait_ms=PATIENT):
        return self._client.call("job_input", job_id=self.id, text=text, wait_ms=wait_ms)

    def until(self, text, prompt=">>> "):
        """What `text` leads to, up to the prompt, however busy this machine is."""
        reply = self.type(text).text
        if not reply.endswith(prompt):
            eventually(lambda: self._client.call("job_output", job_id=self.id, tail=1).text.endswith(prompt))
            reply = self._client.call("job_output", job_id=self.id, offset=0).text
        return reply

    def log(self):
        return self._client.call("job_output", job_id=self.id, offset=0).text

    def end(self):
        return self._client.call("job_output", job_id=self.id, wait_ms=PATIENT)

    def kill(self):
        return self._client.call("job_kill", job_id=self.id)


@pytest.fixture(scope="module")
def client(site):
    (site.workspace / "shop.py").write_text(PROGRAM)
    site.define(
        repl("python", credentials=[{"env": "TOKEN", "ref": "SHOP_TOKEN"}]),
        repl("careful", approval="always"),
        interactive("pdb", "-m", "pdb", "shop.py", readyWhen=r"\(Pdb\) "),
        interactive("upper", "-uc", UPPER, readyWhen="ready"),
        interactive("greets", "-c", "print('Hello,', input('Name? '))"),
        interactive("broken", "-c", "raise SystemExit('no such database')", readyWhen=">>> "),
        interactive("shell", "--norc", executable="bash", env={"PS1": "% "}, readyWhen="% "),
        gated_tool("plain", background="always"),
        shells={"bash": {"graceMs": 200}} if sys.platform != "win32" else {},
    )
    return site.serve(env={"SHOP_TOKEN": SECRET}, capabilities=CAN_ASK)


def test_job_input_tail_and_regex_are_listed_only_when_they_are_of_use(project, client):
    project.define(python_tool("pass"))
    tools = project.serve().tools()
    assert "job_input" not in tools
    assert not {"tail", "regex"} & tools["job_output"]["inputSchema"]["properties"].keys()
    assert {"tail", "regex"} <= client.tools()["job_output"]["inputSchema"]["properties"].keys()
    assert client.tools()["job_input"]["annotations"] == {"readOnlyHint": False}


def test_a_debugger_stops_at_a_breakpoint_prints_a_variable_and_quits(client):
    pdb = Session(client, "pdb")
    assert pdb.greeting.text.endswith("(Pdb) ")
    assert "Breakpoint 1 at" in pdb.until("break 3", "(Pdb) ")
    assert "-> return result" in pdb.until("continue", "(Pdb) ")
    assert pdb.type("p result").text == "(Pdb) p result\n42\n(Pdb) "
    pdb.type("quit")
    assert pdb.end().run["exitCode"] == 0
    late = pdb.type("p result")
    assert (late["isError"], "finished with exit code 0" in late.text) == (True, True)


def test_a_repl_keeps_its_state_and_its_secrets(client):
    python = Session(client, "python")
    assert python.type("x = 'é' * 2").text == ">>> x = 'é' * 2\n>>> "
    assert python.until("def twice(text):\n    return text * 2\n\n").endswith(">>> ")
    assert python.type("len(twice(x))\n").text.endswith("len(twice(x))\n4\n>>> ")
    assert "[redacted:SHOP_TOKEN]" in python.until("import os; os.environ['TOKEN']")
    as_prompt = python.until("import sys; sys.ps1 = os.environ['TOKEN'] + '>>> '")
    assert as_prompt.endswith("[redacted:SHOP_TOKEN]>>> ")
    python.type("^D")
    assert python.end().run["exitCode"] == 0


def test_a_reply_waits_for_a_slow_answer_but_not_for_ever(client):
    python = Session(client, "python")
    assert python.type("import time; time.sleep(0.3); 6 * 7").text.endswith("\n42\n>>> ")
    assert "has not finished answering after 0.1 s" in python.type("time.sleep(60)", 100).notes
    python.kill()


def test_a_program_without_prompts_answers_and_ends_at_ctrl_d(client):
    upper = Session(client, "upper")
    assert upper.type("abc").text.endswith("abc\nABC\n")
    upper.type("\x04")
    assert upper.end().run["exitCode"] == 0


def test_without_ready_when_the_start_returns_the_greeting(client):
    greets = Session(client, "greets")
    assert greets.greeting.text == "Name? "
    assert greets.type("Ada").text == "Name? Ada\nHello, Ada\n"


def test_a_session_that_fails_to_open_is_the_calls_failure(client):
    reply = client.call("broken")
    assert (reply["isError"], reply.code, "no such database" in reply.text) == (True, "PROCESS_EXIT", True)


def test_an_ordinary_job_takes_no_input(client):
    reply = Session(client, "plain").type("hello")
    assert (reply.code, "takes no input" in reply.text) == ("INVALID_ARGUMENT", True)


def test_a_tool_that_asks_for_approval_asks_for_each_input(site, client):
    job = Question(client, "careful").answer(approve=True).job_id
    refused = Question(client, "job_input", job_id=job, text="open('refused', 'w')  # \x1b[2K")
    assert r"open('refused', 'w')  # \u001b[2K" in refused.text
    assert refused.answer(approve=False).code == "APPROVAL_REJECTED"
    for _ in range(2):
        assert "\n42\n" in Question(client, "job_input", job_id=job, text="6 * 7").answer(approve=True).text
    assert not (site.workspace / "refused").exists()


@pytest.mark.windows
def test_on_windows_ctrl_c_is_refused_with_the_reason(client):
    reply = Session(client, "python").type("^C")
    assert (reply.code, "no terminal" in reply.text) == ("INVALID_ARGUMENT", True)


@pytest.mark.posix
class TestOnARealTerminal:
    @pytest.fixture(params=["declared", "in the shell's sandbox"])
    def python(self, request, client):
        if request.param == "declared":
            session = Session(client, "python")
        else:
            need("sandbox-exec") if sys.platform == "darwin" else need_bubblewrap()
            session = Session(client, "bash", command=f"'{sys.executable}' -I -q", interactive=True)
            session.until("")
        yield session
        session.kill()

    def test_ctrl_c_interrupts_a_loop_and_leaves_the_repl_alive(self, site, python):
        looping = site.workspace / python.id
        python.until("import os; x = os.isatty(0) and bool(open('/dev/tty'))")
        python.type(f"while True: _ = os.path.exists('{python.id}') or open('{python.id}', 'w')\n\n", 50)
        eventually(looping.exists)
        assert "KeyboardInterrupt" in python.until("^C")
        assert python.type("x").text == ">>> x\nTrue\n>>> "

    def test_killing_the_job_leaves_nothing(self, python):
        word = f"marker{python.id}"
        python.until("import subprocess, sys")
        python.until(f"argv = [sys.executable, '-c', 'import time; time.sleep(300)', '{word}']")
        python.until("p = subprocess.Popen(argv, start_new_session=True)")
        (stray,) = [each for each in psutil.process_iter(["cmdline"]) if word in (each.info["cmdline"] or [])]
        family = [stray.pid, stray.ppid()]
        assert python.kill().code == "ABORTED"
        assert not any(map(is_alive, family))

    def test_a_shell_has_job_control_and_its_jobs_end_with_it(self, site, client):
        shell = Session(client, "shell")
        assert re.search(r"\[1\] \d+", shell.until("sleep 300 & echo $! > pid", "% "))
        shell.type("exit")
        assert "left running were stopped" in shell.end().notes
        assert not is_alive(pid_in(site.workspace / "pid"))

    def test_a_line_that_the_terminal_would_cut_is_refused_and_a_line_editor_takes_it(self, client):
        assert Session(client, "upper").type("x" * 5000).code == "INVALID_ARGUMENT"
        shell = Session(client, "shell")
        assert shell.until(f"x={'x' * 5000}; echo ${{#x}}", "% ").endswith("\n5000\n% ")
