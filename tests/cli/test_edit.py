import json
import os
import subprocess
import sys

import pytest

from customtools_mcp.state.writing import write_atomically
from tests.support.definitions import load
from tests.support.project import COMMAND, python_tool, tool
from tests.support.terminal import answer_at_terminal

MINE = "# Mine.\r\ntools:\r\n  - name: one  # first\r\n    description: One.\r\n    executable: ls\r\n"


def names(project):
    return [each.name for each in load(project.config.read_bytes()).declarations]


def inline(name, **keys):
    return json.dumps(tool(name, **{"executable": "ls"} | keys))


def test_disable_enable_add_and_remove_touch_nothing_else(project):
    project.save(MINE.encode())
    steps = [
        (["disable", "one"], MINE + "    enabled: false\r\n"),
        (["enable", "one"], MINE + "    enabled: true\r\n"),
        (["add", "{name: two, description: Two., executable: ls, args: [3.10]}"], None),
        (["remove", "two"], MINE + "    enabled: true\r\n"),
    ]
    for arguments, expected in steps:
        done = project.run(*arguments)
        assert (done.returncode, str(project.config) in done.stderr) == (0, True)
        text = project.config.read_bytes().decode()
        assert text == expected if expected else text.endswith("    args: [3.10]\r\n")
    missing = project.run("remove", "onee")
    assert (missing.returncode, "Did you mean `one`?" in missing.stderr) == (1, True)


def test_add_takes_a_file_or_stdin_and_keeps_a_script_reachable(project):
    (project.workspace / "hello.py").write_text("print('hello')")
    script = tool("script", mode="script", interpreter=sys.executable, script="hello.py")
    (project.workspace / "new.json").write_bytes(json.dumps(script).encode("utf-16"))
    assert project.run("add", "new.json").returncode == 0
    assert project.run("add", "-", stdin=f"```json\n[{inline('piped')}]\n```").returncode == 0
    assert (names(project), project.run("test", "script").stdout) == (["script", "piped"], "hello\n")


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (f"[{inline('good')}, {inline('bad', timeoutMs=1)}]", "INVALID_VALUE"),
        (f"[{inline('twin')}, {inline('twin')}]", "DUPLICATE_TOOL"),
        (f"{{tools: [{inline('good')}], env: {{A: b}}}}", "SETTING_NOT_ADDED"),
        (f"[{inline('good')}, {inline('one')}]", "--yes"),
        ("missing.yaml", "there is no file missing.yaml"),
        ("base64:!!", "damaged"),
    ],
)
def test_add_is_all_or_nothing(project, document, words):
    project.save(MINE.encode())
    done = project.run("add", document)
    assert (done.returncode, words in done.stderr, project.config.read_bytes().decode()) == (1, True, MINE)


@pytest.mark.posix
def test_replacing_a_tool_shows_it_and_asks(project):
    project.save(MINE.encode())
    replacement = inline("one", executable="dir", description="Sly\x1b[2K")
    declined = answer_at_terminal(project, "add", replacement, answer="n")
    assert (declined.returncode, project.config.read_bytes().decode()) == (1, MINE)
    assert ("dir" in declined.stderr, "replacing one" in declined.stderr, "\x1b" in declined.stderr) == (
        True,
        True,
        False,
    )
    assert answer_at_terminal(project, "add", replacement, answer="y").returncode == 0
    assert project.json("export", "one")["executable"] == "dir"
    assert "Already there: one" in project.run("add", replacement).stderr


def test_twenty_adds_at_once_all_land(project):
    project.save(MINE.encode())
    wanted = [f"tool_{number}" for number in range(20)]
    adding = [subprocess.Popen([*COMMAND, "add", inline(name)], env=project.environment()) for name in wanted]
    assert [process.wait() for process in adding] == [0] * 20
    assert sorted(names(project)) == sorted(["one", *wanted])


@pytest.mark.posix
@pytest.mark.parametrize(("step", "survivors"), [("fsync", ["one"]), ("replace", ["one"]), ("unlink", ["one", "two"])])
def test_a_writer_killed_at_any_step_leaves_a_whole_file_and_no_lock(project, step, survivors):
    project.save(MINE.encode())
    kill = "lambda *_, **__: os.kill(os.getpid(), 9)"
    program = f"import os, customtools_mcp.cli as cli\nos.{step} = {kill}\ncli.main()"
    assert (
        subprocess.run([sys.executable, "-c", program, "add", inline("two")], env=project.environment()).returncode
        == -9
    )
    assert names(project) == survivors
    assert project.run("add", inline("three"), "--config", project.config.parent).returncode == 0
    assert [each["name"] for each in project.json("list", "--config", project.config.parent)] == [*survivors, "three"]


@pytest.mark.posix
def test_a_full_disk_leaves_the_old_file(project):
    import resource

    project.save(MINE.encode())
    done = subprocess.run(
        [*COMMAND, "add", inline("two")],
        env=project.environment(),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(MINE), len(MINE))),
    )
    assert (done.returncode, "is as it was" in done.stderr, project.config.read_bytes().decode()) == (1, True, MINE)
    assert os.listdir(project.config.parent) == ["tools.yaml"]


def test_an_export_can_be_added_elsewhere(project):
    project.define(python_tool("print(1)", "one"), python_tool("print(2)", "two", enabled=False))
    exported, other = project.run("export").stdout, project.folder / "other.json"
    assert project.run("add", "-", "--config", other, stdin=exported).returncode == 0
    assert json.loads(other.read_text()) == json.loads(exported)


def test_an_exported_script_tool_runs_from_another_folder(project):
    (project.config.parent / "hello.py").write_text("print('hello')")
    project.define(tool(mode="script", interpreter=sys.executable, script="hello.py"))
    other = project.folder / "other.yaml"
    project.run("add", "-", "--config", other, stdin=project.run("export").stdout)
    assert project.run("test", "probe", "--config", other).stdout == "hello\n"


def test_add_without_a_toolkits_name_lists_them(project):
    listed = [line.split()[0] for line in project.run("add", "--toolkit").stdout.splitlines()]
    assert listed == ["cargo", "files", "git", "go", "make", "node", "packages", "python", "search"]
    assert [project.run("add", *arguments).returncode for arguments in (["--toolkit", "gti"], [])] == [2, 2]


@pytest.mark.posix
def test_what_is_not_a_regular_file_is_neither_replaced_nor_served(project):
    os.mkfifo(project.config)
    with pytest.raises(PermissionError, match="not a regular file"):
        write_atomically(project.config, b"")
    assert (project.config.is_fifo(), "not a file or a folder" in project.run("serve").stderr) == (True, True)
