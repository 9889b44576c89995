"""Each recipe in examples/recipes, as it stands, against its real program."""

import base64
import json
import socket
import sqlite3
import subprocess
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest

from tests.support.definitions import load
from tests.support.programs import need, need_bubblewrap
from tests.support.raw_client import MODERN
from tests.support.waiting import eventually

RECIPES = Path(__file__).parents[2] / "examples" / "recipes"
TOKEN = "made-up-token-7f3a9c1e5b"

pytestmark = pytest.mark.posix


def serve(project, recipe, **options):
    return project.serve("--config", RECIPES / f"{recipe}.yaml", **options)


def all_text(reply):
    return "\n".join(block.get("text", "") for block in reply["content"])


@pytest.mark.parametrize("file", sorted(RECIPES.iterdir()), ids=lambda file: file.stem)
def test_a_recipe_is_clean_needs_no_shell_and_is_in_the_manual(file):
    document = load(file.read_bytes())
    (declaration,) = document.declarations
    assert (document.diagnostics, declaration.definition.tool.mode) == ([], "executable")
    definition = "".join(line for line in file.read_text().splitlines(keepends=True) if not line.startswith("#"))
    assert definition in (RECIPES.parents[1] / "docs" / "recipes.md").read_text("utf-8")


def test_a_query_reads_its_database_and_nothing_else(project):
    need("sqlite3")
    database = project.workspace / "shop.db"
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript("create table fruit(name, price); insert into fruit values ('fig', 3), ('pear', 2)")
    (project.workspace / "notes.txt").write_text("private")
    before = database.read_bytes()
    client = serve(project, "sqlite")

    def query(sql):
        return client.call("query_database", database="shop.db", sql=sql)

    assert query("select * from fruit\norder by price").text.split() == ["name,price", "pear,2", "fig,3"]
    assert query(" .tables").code == "INVALID_ARGUMENT"
    for sql in ("delete from fruit", "select readfile('notes.txt')", "vacuum into 'copy.db'", "attach 'new.db' as n"):
        assert query(sql).code == "PROCESS_EXIT", sql
    assert database.read_bytes() == before
    assert sorted(file.name for file in project.workspace.iterdir()) == ["notes.txt", "shop.db"]


class Tracker(BaseHTTPRequestHandler):
    """Notes each request, and the command lines of the server's programs while curl waits for the answer."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers["Authorization"], self.headers["Content-Type"], body))
        for process in psutil.Process(self.server.watched_pid).children(recursive=True):
            with suppress(psutil.Error):
                self.server.words += process.cmdline()
        self.send_response(422 if body["title"] == "refuse" else 201)
        self.end_headers()
        self.wfile.write(json.dumps({"id": 7, "by": self.headers["Authorization"]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def tracker():
    with HTTPServer(("127.0.0.1", 0), Tracker) as server:
        server.requests, server.words = [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_rest_call_carries_a_secret_that_is_in_no_argv(project, tracker):
    need("curl")
    recipe = (RECIPES / "rest.yaml").read_text()
    project.save(recipe.replace("https://tracker.example", f"http://127.0.0.1:{tracker.server_port}"))
    client = project.serve(env={"TRACKER_TOKEN": TOKEN, "no_proxy": "127.0.0.1"})
    tracker.watched_pid = project.server_of(client).pid
    ticket = {"title": 'It says "né"\n@twice', "labels": ["bug"]}

    reply = client.call("create_ticket", ticket=ticket)
    assert tracker.requests == [(f"Bearer {TOKEN}", "application/json", ticket)]
    assert reply["structuredContent"] == {"id": 7, "by": "Bearer [redacted:TRACKER_TOKEN]"}
    assert [word for word in tracker.words if TOKEN in word] == []
    header_file = tracker.words[tracker.words.index("--json") - 1].removeprefix("@")
    assert Path(header_file).is_absolute()
    eventually(lambda: not Path(header_file).exists(), "the header's file to go")

    assert client.call("create_ticket", ticket={"title": "refuse"}).code == "PROCESS_EXIT"
    assert client.call("create_ticket", ticket={"labels": []}).code == "INVALID_ARGUMENT"
    assert TOKEN not in json.dumps(client.received) + client.log


def test_a_converted_image_comes_back(project):
    convert = need("convert")
    subprocess.run([convert, "-size", "640x320", "xc:red", "photo.png"], cwd=project.workspace, check=True)
    client = serve(project, "image")

    reply = client.call("make_thumbnail", source="photo.png", target="small/photo.jpg")
    (image,) = (block for block in reply["content"] if block["type"] == "image")
    written = project.workspace / "small" / "photo.jpg"
    assert (image["mimeType"], base64.b64decode(image["data"])) == ("image/jpeg", written.read_bytes())
    assert subprocess.check_output([convert, written, "-format", "%wx%h", "info:"]) == b"128x64"

    again = client.call("make_thumbnail", source="photo.png", target="small/photo.jpg", size="large")
    assert (again.code, written.read_bytes()) == ("INVALID_ARGUMENT", base64.b64decode(image["data"]))


def test_a_deploy_asks_only_for_production(project):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output([need("git"), *identity, *arguments], cwd=project.workspace, text=True)

    git("init", "-q")
    git("commit", "-qm", "Add the shop", "--allow-empty")
    for remote in ("staging", "production"):
        git("init", "-q", "--bare", project.folder / remote)
        git("remote", "add", remote, project.folder / remote)
    commit = git("rev-parse", "HEAD").strip()
    client = serve(project, "deploy", revision=MODERN, capabilities={"elicitation": {}})

    assert client.call("deploy").code is None
    assert commit in git("ls-remote", "staging")

    question = client.call("deploy", environment="production")
    assert f"{commit} Add the shop" in json.dumps(question["inputRequests"])
    assert git("ls-remote", "production") == ""
    yes = {name: {"action": "accept", "content": {"approve": True}} for name in question["inputRequests"]}
    answer = {"inputResponses": yes, "requestState": question["requestState"]}
    assert client.result(client.start_call("deploy", {"environment": "production"}, **answer)).code is None
    assert commit in git("ls-remote", "production")


def test_a_dev_server_returns_when_it_is_ready_or_with_its_error(project):
    need("python3")
    (project.workspace / "site").mkdir()
    (project.workspace / "site" / "index.html").write_text("Welcome")
    client = serve(project, "dev-server")

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        failed = client.call("serve_site", folder="site", port=port)
    assert (failed.code, "Address already in use" in all_text(failed)) == ("PROCESS_EXIT", True)

    started = client.call("serve_site", folder="site", port=port)
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/")
        assert connection.getresponse().read() == b"Welcome"
    client.call("job_kill", job_id=started.job_id)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_a_debugger_stops_at_a_breakpoint_and_prints_a_variable(project):
    need("python3")
    need_bubblewrap()
    (project.workspace / "sums.py").write_text("total = 6\ntotal *= 7\nprint('done')\n")
    client = serve(project, "debugger")
    started = client.call("debug_script", script="sums.py")
    assert "-> total = 6" in all_text(started)

    def enter(command, expected):
        seen = [all_text(client.call("job_input", job_id=started.job_id, text=f"{command}\n"))]

        def has_answered():
            if expected not in "".join(seen):
                seen.append(all_text(client.call("job_output", job_id=started.job_id, wait_ms=50)))
            return expected in "".join(seen)

        eventually(has_answered, f"{expected!r} in {seen}")

    enter("break 3", "Breakpoint 1 at")
    enter("continue", "-> print('done')")
    enter("p f'total is {total}'", "total is 42")
    client.call("job_input", job_id=started.job_id, text="quit\n")
    assert client.call("job_output", job_id=started.job_id, wait_ms=20_000).run["exitCode"] == 0
