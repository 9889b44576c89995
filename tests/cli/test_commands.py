import json
import os
import stat
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from customtools_mcp.cli import MODULES
from customtools_mcp.definitions.reading import parse
from customtools_mcp.definitions.tree import to_json
from customtools_mcp.state import history
from customtools_mcp.state.folders import Folders
from tests.support.programs import need
from tests.support.project import COMMAND, argv_tool, gated_tool, python_tool, tool
from tests.support.waiting import eventually

WORD = {"parameters": {"word": {"type": "string"}}, "args": [{"arg": "word", "option": "-w"}]}


def test_check_shows_each_problem_at_its_line(project):
    project.save("tools:\n  - name: a\n    description: A.\n    executable: no-such-program\n")
    warned = project.run("check")
    assert (warned.returncode, warned.stderr) == (0, "1 tool, 0 errors, 1 warning\n")
    assert warned.stdout.startswith(f"{project.config}:4:17: EXECUTABLE_NOT_FOUND warning: ")
    project.save('name: a\ndescription: A.\nexecutable: ls\nreadOnly: "\\e[2J"\n')
    failed = project.run("check")
    assert (failed.returncode, failed.stdout.splitlines()[1]) == (1, '    4 | readOnly: "\\e[2J"')
    assert "\x1b" not in failed.stdout
    (diagnostic,) = project.json("check")["diagnostics"]
    assert [diagnostic[key] for key in ("code", "line", "column", "path")] == ["INVALID_VALUE", 4, 11, "readOnly"]


def test_exit_codes_tell_failure_from_wrong_usage(project):
    project.define(argv_tool(**WORD))
    for arguments, code in [
        (["list", "--config", "absent.yaml"], 1),
        (["show", "nothing"], 1),
        (["preview", "probe", '{"word": "-x"}'], 1),
        (["test", "probe", '{"word": "-x"}'], 1),
        (["test", "probe", "[1]"], 2),
        (["test", "probe", "{"], 2),
        (["--config", "x", "list"], 2),
        (["frobnicate"], 2),
    ]:
        done = project.run(*arguments)
        assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (code, "", False), arguments


def test_list_and_show(project):
    project.define(
        tool(executable="ls", description="First \x1b[2J\nSecond", **WORD), tool("off", executable="ls", enabled=False)
    )
    assert project.run("list").stdout.splitlines() == [
        "probe  enabled   executable  unconfined  First \\x1b[2J",
        "off    disabled  executable  unconfined  The off tool.",
    ]
    shown = project.run("show", "probe").stdout
    assert shown.splitlines()[1] == "# ls [-w <word>]"
    assert to_json(parse(shown).root) == project.json("export", "probe")


def test_preview_shows_what_test_runs_even_for_a_disabled_tool(project):
    project.define(
        python_tool("open('ran', 'w'); print(json.dumps(sys.orig_argv))", enabled=False, env={"A": "b"}, **WORD)
    )
    arguments = '{"word": "é $x"}'
    preview = project.json("preview", "probe", arguments, env={"MY_TOKEN": "x"})
    assert (preview["cwd"], preview["stdin"], preview["env"]) == (str(project.workspace), None, {"A": "b"})
    assert ("MY_TOKEN" in preview["withheld"], (project.workspace / "ran").exists()) == (True, False)
    assert json.loads(project.run("test", "probe", "-", stdin=arguments).stdout)[1:] == preview["argv"][1:]
    assert preview["argv"][0] == sys.executable


@pytest.mark.parametrize("arguments", [["list"], ["check"], ["preview", "probe"], ["test", "probe"], ["--help"]])
def test_quick_commands_never_import_the_sdk(project, arguments):
    project.define(python_tool("pass"))
    done = project.run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "click" in imported, imported & {"mcp", "mcp_types"}) == (0, True, set())


def test_smoke_tests_report_and_set_the_exit_code(project):
    def example(name, word, **expect):
        return {"name": name, "args": {"word": word}, "expect": expect}

    passing = [
        example("all", "a", contains="-w", equals='["-w", "a"]', matches=r'"a"\]$', json=["-w", "a"]),
        example("refused", "-a", code="INVALID_ARGUMENT"),
        {"name": "only shown"},
    ]
    careful = python_tool("pass", "careful", approval="always", examples=[{"name": "asks", "expect": {}}])
    project.define(argv_tool(examples=passing, **WORD), careful)
    done = project.run("test")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "2 passed, 0 failed, 1 skipped")
    failing = [example(f"<{key}\x01>", "a", **{key: "zzz"}) for key in ("contains", "equals", "matches", "json")]
    project.define(argv_tool(examples=[*passing, *failing, example("fails", "-a")], **WORD), tool("broken"))
    done = project.run("test", "--junit", "out/report.xml")
    assert (done.returncode, "expected it to contain 'zzz'" in done.stdout) == (1, True)
    suite = ElementTree.parse(project.workspace / "out" / "report.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), len(suite.findall("testcase/failure"))) == ("8", "6", 6)


@pytest.mark.parametrize("name", ["tools.yaml", "tools.json"])
def test_init_writes_tools_that_work_and_a_schema_that_fits_them(project, name):
    project.config = project.folder / "new" / name
    assert project.run("init").returncode == 0
    text = project.config.read_text()
    schema = json.loads(project.config.with_name(".tools.schema.json").read_text())
    assert ("./.tools.schema.json" in text, schema) == (True, project.json("schema"))
    jsonschema.validate(to_json(parse(text).root), schema)
    assert project.json("check", "--config", project.config.parent) == {"ok": True, "tools": 2, "diagnostics": []}
    (project.workspace / "a.txt").touch()
    assert (project.run("test").returncode, project.run("test", "list_folder").stdout) == (0, "a.txt\n")
    assert (project.run("init").returncode, project.config.read_text()) == (1, text)


def test_status_and_history_cover_several_servers(project):
    project.define(argv_tool(concurrency="parallel", **WORD), gated_tool("job", background="always"))
    clients = [project.serve() for _ in range(3)]
    assert [server["tools"] for server in project.json("status")] == [["probe", "job"]] * 3
    requests = [(client, client.start_call("probe", {"word": f"w{n}"})) for n in range(10) for client in clients]
    assert all(client.result(request).code is None for client, request in requests)
    clients[0].call("probe", word="-" + "x" * 10_000)
    calls = project.json("history")
    assert sorted(call["arguments"]["word"] for call in calls[:-1]) == sorted([f"w{n}" for n in range(10)] * 3)
    assert (calls[-1]["code"], calls[-1]["arguments"]["word"][-18:]) == ("INVALID_ARGUMENT", "(10001 characters)")
    assert len(project.run("history", "-n", 2).stdout.splitlines()) == 2
    job = clients[0].call("job").job_id
    clients[1].close()
    clients[2].process.kill()
    eventually(lambda: [[each["id"] for each in server["jobs"]] for server in project.json("status")] == [[job]])


def test_history_can_be_turned_off(project):
    project.define(python_tool("pass"), history=False)
    assert (project.run("test", "probe").returncode, project.json("history")) == (0, [])


@pytest.mark.posix
def test_history_is_private_capped_and_survives_a_torn_line():
    state, log = Path(os.environ["CUSTOMTOOLS_STATE"]), history.History(Folders.current())
    call = {"time": 1, "tool": "probe", "arguments": {}, "code": None, "durationMs": 0}
    for number in range(10_000):
        log.record({**call, "number": number, "padding": "x" * 900})
    with open(state / "history.jsonl", "ab") as file:
        file.write(b'\n{}\n[1]\n{"tool": 1, "time": NaN}\n{"torn')
    log.record({**call, "time": 1e99})
    log.record({**call, "number": 10_000})
    numbers = [call["number"] for call in history.recent_calls(Folders.current())]
    assert (numbers, len(numbers) > 3800) == (list(range(10_000, 10_000 - len(numbers), -1)), True)
    files = [file.stat() for file in state.glob("history*")]
    assert {stat.S_IMODE(file.st_mode) for file in files} == {0o600}
    assert sum(file.st_size for file in files) < 2 * history.MAX_FILE_BYTES + 4000


def test_doctor_reports_each_topic_and_fails_on_a_bad_config(project):
    project.define(python_tool("pass"))
    topics = {finding["topic"] for finding in project.json("doctor")}
    assert topics >= {"config", "bash", "pwsh", "cmd", "sandbox", "PATH", "clients"}
    assert project.run("doctor").returncode == 0
    project.save("tools: [")
    assert project.run("doctor").returncode == 1


def test_doctor_sees_a_projects_entry(project):
    project.define()
    assert project.run("install", "claude-code", "--scope", "project").returncode == 0
    findings = {finding["topic"]: finding["text"] for finding in project.json("doctor")}
    assert findings["claude-code"] == f"installed in {project.workspace / '.mcp.json'}"
    assert ("codex" in findings["clients"], "claude-code" in findings["clients"]) == (True, False)


def test_a_tool_whose_needs_are_unmet_is_explained_and_is_no_warning(project):
    project.define(tool(executable="no-such-program", needs=["no-such-program"]))
    assert project.run("list").stdout.split("  ") == [
        "probe",
        "unavailable",
        "executable",
        "unconfined",
        "Needs no-such-program. The probe tool.\n",
    ]
    assert project.json("check")["diagnostics"] == []


@pytest.mark.parametrize("command", MODULES)
def test_every_command_has_help_with_an_example(command):
    text = subprocess.run([*COMMAND, command, "--help"], capture_output=True, encoding="utf-8", check=True).stdout
    assert f"customtools-mcp {command}" in text.partition("Example")[2]


COMPLETERS = {
    "bash": """eval "$(customtools-mcp completion bash)"; COMP_WORDS=(customtools-mcp test pr); COMP_CWORD=2
               _customtools_mcp_completion customtools-mcp; echo "${COMPREPLY[@]}" """,
    "fish": "customtools-mcp completion fish | source; complete -C 'customtools-mcp test pr'",
    "pwsh": """customtools-mcp completion powershell | Out-String | Invoke-Expression
               (TabExpansion2 'customtools-mcp test pr' 23).CompletionMatches.CompletionText""",
}


@pytest.mark.posix
@pytest.mark.parametrize("shell", COMPLETERS)
def test_shells_complete_tool_names(project, shell):
    project.define(python_tool("pass"), python_tool("pass", "other"))
    env = project.environment()
    done = subprocess.run([need(shell), "-c", COMPLETERS[shell]], env=env, capture_output=True, text=True)
    assert done.stdout.split() == ["probe"], done.stderr
