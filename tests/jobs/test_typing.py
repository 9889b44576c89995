"""Real REPLs get typed text as it is, and a terminal answers their queries."""

import sys

import pytest

from tests.jobs.test_interactive import Session, interactive
from tests.support.programs import need, need_bubblewrap
from tests.support.project import python_tool
from tests.support.waiting import eventually

pytestmark = pytest.mark.posix

PYTHON = 'def code(text):\n\tif text:\n\t\treturn text.encode().hex()\n\nprint(code("a\tbé"))'
# For each: its program and arguments, its prompt, and a block that prints "a<tab>bé" in hex.
REPLS = {
    "bash": (
        ["bash", "--norc"],
        r"bash\S+ $",
        "code() {\n\tprintf %s \"$1\" | od -An -tx1 | tr -d ' '\n}\ncode 'a\tbé'",
    ),
    "python": ([sys.executable, "-q"], ">>> ", PYTHON),
    "ipython": ([sys.executable, "-m", "IPython", "--no-banner"], r"In \[1\]: ", PYTHON),
    "node": (
        ["node"],
        "^> ",
        'function code(text) {\n\treturn Buffer.from(text).toString("hex")\n}\nconsole.log(code("a\tbé"))',
    ),
    "sqlite3": (["sqlite3"], "sqlite> ", "select\n\tlower(hex(\n\t\t'a\tbé'));"),
    "pwsh": (
        ["pwsh", "-NoLogo"],
        "PS .*> ",
        "function code($text) {\n\t$bytes = [Text.Encoding]::UTF8.GetBytes($text)\n\n"
        "\t[Convert]::ToHexString($bytes).ToLower()\n}\ncode 'a\tbé'",
    ),
}
ASKS = """\
import os, sys, tty
tty.setraw(0)
os.write(1, b'\\x1b]2;title\\x07\\x1b[21t\\x1b]52;c;?\\x07\\x05\\x1bP$qm\\x1b\\\\\\x1b[6n\\x1b[5n\\x1b[c')
heard = b''
while not heard.endswith(b'c'):
    heard += os.read(0, 100)
print(heard)
"""


def start(project, name, **keys):
    (program, *args), prompt, _ = REPLS[name]
    env = {"LC_ALL": "C.UTF-8", "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    env["XDG_DATA_HOME"] = str(project.workspace)  # PowerShell makes a folder there.
    project.define(interactive("repl", *args, executable=need(program), readyWhen=prompt, env=env, **keys))
    return Session(project.serve(), "repl")


def answer_shows(session, typed, expected):
    session.type(typed)
    eventually(lambda: expected in session.log())


@pytest.mark.parametrize("name", REPLS)
def test_a_block_with_tabs_arrives_as_it_is(project, name):
    answer_shows(start(project, name), REPLS[name][2], "610962c3a9\n")


@pytest.mark.parametrize("name", ["sqlite3", "pwsh"])
def test_it_does_in_a_sandbox_too(project, name):
    need("sandbox-exec") if sys.platform == "darwin" else need_bubblewrap()
    answer_shows(start(project, name, sandbox="workspace-write"), REPLS[name][2], "610962c3a9\n")


@pytest.mark.parametrize(("name", "seen"), [("ipython", ": 40+2\nOut[1]: 42\n"), ("pwsh", "> 40+2\n42\n")])
def test_the_echo_is_what_was_typed(project, name, seen):
    answer_shows(start(project, name), "40+2", seen)


def test_powershell_keeps_its_keys_its_status_and_its_editors_commands(project):
    pwsh = start(project, "pwsh")
    answer_shows(pwsh, "if ($true) {", "\n>> ")
    answer_shows(pwsh, "^C", "^C\nPS ")
    answer_shows(pwsh, "Get-Item nothing\n'status ' + $?", "status False\n")
    answer_shows(pwsh, "Set-PSReadLineOption -BellStyle None; 'set ' + $?", "set True\n")
    answer_shows(pwsh, "'a' + 'sleep'; Start-Sleep 300", "asleep\n")
    pwsh.type("^C")
    answer_shows(pwsh, "6 * 7", "\n42\n")
    pwsh.type("^D")
    assert pwsh.end().run["exitCode"] == 0


def test_queries_get_fixed_answers_and_nothing_else_is_typed(project):
    project.define(interactive("asks", "-c", ASKS + "input()", readyWhen="^b'"))
    assert r"b'\x1b[1;1R\x1b[0n\x1b[?1;0c'" in Session(project.serve(), "asks").greeting.text


def test_a_query_that_is_only_shown_does_not_spoil_the_next_command(project):
    bash = start(project, "bash")
    answer_shows(bash, r"printf '\033[6n\033[c%s\n' sho''wn", "shown\n")
    answer_shows(bash, "echo $((6 * 7))", "\n42\n")


def test_a_flood_of_queries_can_be_interrupted(project):
    python = start(project, "python")
    answer_shows(python, r"print('\x1b[6n' * 500_000, 6 * 7, flush=True); __import__('time').sleep(300)", " 42\n")
    answer_shows(python, "^C", "KeyboardInterrupt")


def test_the_note_about_readiness_has_no_escapes(project):
    code = r"print('\x1b[32mLocal:\x1b[0m 5173\a', flush=True); import time; time.sleep(300)"
    project.define(python_tool(code, name="server", readyWhen="Local: 5173"))
    assert "[ready: Local: 5173]" in project.serve().call("server").notes
