"""Heavy work lets the other calls go first, and gives what it would give alone."""

import asyncio
import random

import pytest

from customtools_mcp.results.redaction.redactor import Redactor, Secrets
from customtools_mcp.results.searching import Regex, search
from customtools_mcp.results.store import Store
from tests.support.project import argv_tool, python_tool
from tests.support.waiting import eventually, is_alive, pid_in

SECRET = "made-up-secret-value"
PATHS = {"parameters": {"paths": {"type": "array", "items": "path"}}, "args": [{"arg": "paths"}]}


def is_answered_before(client, heavy):
    client.request("ping")
    return not client.has_reply(heavy)


@pytest.mark.parametrize("line", [b"a short line\n", b"no line break, "])
def test_a_search_pauses_within_one_block(line, monkeypatch):
    monkeypatch.setattr("customtools_mcp.pacing._SLICE_SECONDS", 0)  # However fast this machine is.
    log = Store(1 << 20, 0)
    log.append(line * 60_000 + b"found")

    async def main():
        searching = asyncio.ensure_future(search(log, Regex(r"\bfound"), 0, 1000))
        turns = 0
        while not searching.done():
            turns += 1
            await asyncio.sleep(0.001)
        return searching.result(), turns

    page, turns = asyncio.run(main())
    assert page.text.endswith("found")
    assert turns > 5


def test_a_request_passes_a_call_whose_paths_are_being_checked(project):
    project.define(argv_tool(**PATHS))
    client = project.serve()
    heavy = client.start_call("probe", {"paths": [*map(str, range(10_000)), "../outside"]})
    ping = client.start("ping")
    assert client.result(heavy).code == "INVALID_ARGUMENT"
    client.reply(ping)
    answered = [message.get("id") for message in client.received]
    assert answered.index(ping) < answered.index(heavy)


def test_a_call_keeps_its_place_in_line_while_its_paths_are_checked(project):
    source = "print(len(sys.argv) - 1, file=open('order', 'a'))"
    project.define(python_tool(source, **PATHS, concurrency="exclusive"))
    client = project.serve()
    client.start_call("probe", {"paths": list(map(str, range(1000)))})
    client.call("probe", paths=["one"])
    assert (project.workspace / "order").read_text().split() == ["1000", "1"]


def test_a_call_that_is_cancelled_while_its_paths_are_checked_never_runs(project):
    project.define(python_tool("open(f'ran-{len(sys.argv) - 1}', 'w')", **PATHS, concurrency="exclusive"))
    client = project.serve()
    heavy = client.start_call("probe", {"paths": list(map(str, range(10_000)))})
    assert is_answered_before(client, heavy)
    client.cancel(heavy)
    assert client.call("probe", paths=["one"]).code is None
    assert [path.name for path in project.workspace.glob("ran-*")] == ["ran-1"]


def test_a_request_passes_a_call_whose_file_is_being_redacted(project):
    source = f"open(sys.argv[1], 'w').write('{SECRET} is here\\n' * 200_000)"
    source += "; import os; open('pid', 'w').write(str(os.getpid()))"
    parameters = {"out": {"type": "path", "required": True}}
    project.define(python_tool(source, parameters=parameters, args=[{"arg": "out"}], output={"file": "out"}))
    client = project.serve(env={"ACME_TOKEN": SECRET})
    heavy = client.start_call("probe", {"out": "report"})
    writer = pid_in(project.workspace / "pid")
    eventually(lambda: not is_alive(writer))
    assert all(is_answered_before(client, heavy) for _ in range(5))
    assert client.result(heavy).text.startswith("[redacted:ACME_TOKEN] is here\n")


def test_a_long_text_is_redacted_in_pieces_as_it_would_be_whole():
    chance, secrets = random.Random(1), Secrets({SECRET: "KEY"})
    words = [SECRET, SECRET[:17], "\n", "\x1b[1m", "é", " plain "]
    data = "".join(chance.choices(words, k=40_000)).encode()
    assert secrets.hide_bytes(data) == Redactor(secrets).finish(data)


def test_a_secret_among_many_texts_is_hidden():
    secrets = Secrets({SECRET: "KEY"})
    assert secrets.hide_within(["a", "b"]) == ["a", "b"]
    assert secrets.hide_within(["\x1b]0;", SECRET, "\a"])[1] == "[redacted:KEY]"
