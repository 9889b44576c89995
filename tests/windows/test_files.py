"""Reloading, editing and the server's state, where an open file can't be replaced."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from customtools_mcp.state.writing import write_atomically
from tests.sandbox.harness import server_process
from tests.support.project import tool
from tests.support.waiting import eventually

pytestmark = pytest.mark.windows


def echo(name):
    return tool(name, mode="cmd", command=f"echo {name}", concurrency="parallel")


@pytest.fixture(scope="module")
def client(site):
    site.define(echo("first"))
    return site.serve()


def save(site, text):
    """As a Windows editor does, it tries again while the server is reading the file."""
    write_atomically(site.config, text.encode())


@pytest.mark.parametrize("way", ["renamed", "in_place", "utf16"])
def test_a_save_is_announced_and_served(site, client, way):
    client.tools()
    before = len(client.heard("notifications/tools/list_changed"))
    text = json.dumps({"tools": [echo("first"), echo(way)]}, indent=1)
    if way == "renamed":
        save(site, text)
    else:
        site.config.write_text(text, encoding="utf-16" if way == "utf16" else "utf-8-sig")
    eventually(lambda: client.heard("notifications/tools/list_changed")[before:], "list_changed")
    assert client.call(way).text == f"{way}\r\n"


def test_edits_made_at_once_all_land_while_a_server_watches(site, client):
    original = "# Mine.\r\ntools:\r\n  - {name: first, description: d, mode: cmd, command: echo first}\r\n"
    save(site, original)
    names = {f"added_{number}" for number in range(4)}
    with ThreadPoolExecutor(len(names)) as pool:
        runs = list(pool.map(lambda name: site.run("add", "-", stdin=json.dumps(echo(name))), names))
    assert [done.returncode for done in runs] == [0] * len(names), [done.stderr for done in runs]
    eventually(lambda: names <= client.tools().keys(), "every added tool")
    content = site.config.read_bytes()
    assert content.startswith(original.encode())
    assert b"\n" not in content.replace(b"\r\n", b"")
    assert os.listdir(site.config.parent) == ["tools.yaml"]


def test_history_loses_no_call_and_status_finds_the_server(site, client):
    before = len(site.json("history", "--tool", "first"))
    requests = [client.start_call("first") for _ in range(6)]
    assert [client.result(request).code for request in requests] == [None] * 6
    assert len(site.json("history", "--tool", "first")) == before + 6
    (status,) = site.json("status")
    assert (status["pid"], status["workspace"]) == (server_process(site).pid, str(site.workspace))


def test_a_replacement_waits_for_a_reader_to_let_go(tmp_path, monkeypatch):
    file = tmp_path / "tools.yaml"
    file.write_text("old")
    with file.open() as reader:
        monkeypatch.setattr("time.sleep", lambda _seconds: reader.close())
        write_atomically(file, b"new")
        assert reader.closed
    assert file.read_text() == "new"


def test_an_edit_of_a_file_that_stays_open_fails_plainly_and_changes_nothing(project):
    project.define(echo("first"))
    with project.config.open("rb") as held:
        done = project.run("disable", "first")
        assert done.returncode == 1
        assert "tools.yaml" in done.stderr
        assert "Traceback" not in done.stderr
        assert b"enabled" not in held.read()
    assert os.listdir(project.config.parent) == ["tools.yaml"]


def test_the_starter_file_works_from_the_default_place(project):
    default = {"CUSTOMTOOLS_CONFIG": None}
    (project.workspace / "a & b").mkdir()
    (project.workspace / "a & b/inner.txt").touch()
    assert project.run("init", env=default).returncode == 0
    assert (project.home / "customtools-mcp/tools.yaml").exists()
    examples = project.run("test", env=default)
    assert examples.returncode == 0, examples.stdout + examples.stderr
    assert project.run("test", "list_folder", '{"folder": "a & b"}', env=default).stdout.split() == ["inner.txt"]


def test_the_command_line_prints_any_character_into_a_pipe(project):
    project.define({**echo("first"), "description": "é中😀"})
    assert "é中😀" in project.run("list").stdout
