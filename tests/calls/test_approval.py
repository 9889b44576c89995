import os
import re
import sys
import time
from pathlib import Path

import pytest
from mcp.types import ElicitResult

from tests.support.project import python_tool
from tests.support.raw_client import MODERN
from tests.support.sdk import connect, every_connection
from tests.support.terminal import answer_at_terminal
from tests.support.waiting import eventually

CAN_ASK = {"elicitation": {}}
YES = {"action": "accept", "content": {"approve": True}}


def guarded(source="open('runs', 'a').write(sys.argv[1])", **keys):
    pieces = [{"arg": "word"}, {"arg": "word", "env": "WORD"}, {"arg": "word", "stdin": "raw"}]
    return python_tool(source, approval="always", parameters={"word": {"type": "string"}}, args=pieces, **keys)


def runs(project):
    file = project.workspace / "runs"
    return file.read_text("utf-8") if file.exists() else ""


@every_connection
async def test_a_person_is_asked_before_each_run(project, transport, revision):
    project.define(guarded())
    answers = [YES, {"action": "decline"}, {"action": "accept"}, {"action": "accept", "content": {"approve": False}}]
    questions = []

    async def person(_context, params):
        questions.append(params.message)
        return ElicitResult(**answers[len(questions) - 1])

    async with connect(project, transport, revision, elicitation_callback=person) as client:
        results = [await client.call_tool("probe", {"word": "a\x1b[2J\u202eb"}) for _ in answers]
    assert [result.meta["customtools/run"]["code"] for result in results] == [None] + ["APPROVAL_REJECTED"] * 3
    assert runs(project) == "a\x1b[2J\u202eb"
    shown = r'"a\u001b[2J\u202eb"'
    lines = questions[0].splitlines()
    assert lines[:2] == ["Run probe?", f'arguments: {{"word": {shown}}}']
    assert (lines[2].endswith(f"{shown}]"), lines[-2:]) == (True, [f"stdin: {shown}", f"env: WORD={shown}"])


def ask(client, word):
    result = client.result(client.start_call("probe", {"word": word}))
    assert result["resultType"] == "input_required"
    return result


def answer(client, word, question, **changes):
    responses = dict.fromkeys(question["inputRequests"], YES)
    params = {"inputResponses": responses, "requestState": question["requestState"]} | changes
    return client.result(client.start_call("probe", {"word": word}, **params))["resultType"]


def test_an_answer_cannot_be_replayed_forged_or_moved_to_other_arguments(project):
    project.define(guarded())
    client = project.serve(revision=MODERN, capabilities=CAN_ASK)
    question = ask(client, "a")
    assert answer(client, "a", question, requestState=None) == "input_required"
    forged = client.start_call("probe", {"word": "a"}, inputResponses={"approval": YES}, requestState="made up")
    assert client.reply(forged)["error"]["code"] == -32602
    assert answer(client, "b", ask(client, "a")) == "input_required"
    assert runs(project) == ""
    assert [answer(client, "a", question) for _ in range(2)] == ["complete", "input_required"]
    assert runs(project) == "a"


def edit_and_wait(project, client, definition):
    project.define(definition | {"description": "Edited."})
    eventually(lambda: client.tools()["probe"]["description"] == "Edited.")


def test_an_answer_is_void_once_the_command_was_edited(project):
    project.define(guarded())
    client = project.serve(revision=MODERN, capabilities=CAN_ASK)
    question = ask(client, "a")
    edit_and_wait(project, client, guarded("open('runs', 'a').write('other')"))
    assert (answer(client, "a", question), runs(project)) == ("input_required", "")


def test_an_open_question_holds_no_turn_and_is_void_after_an_edit(project):
    project.define(guarded())
    client = project.serve(capabilities=CAN_ASK)
    slow, quick = (client.start_call("probe", {"word": word}) for word in "ab")
    eventually(lambda: len(client.heard("elicitation/create")) == 2)
    questions = {each["params"]["message"][-2]: each["id"] for each in client.heard("elicitation/create")}
    client.send({"id": questions["b"], "result": YES})
    assert (client.result(quick).code, runs(project)) == (None, "b")
    edit_and_wait(project, client, guarded("open('runs', 'a').write('other')"))
    client.send({"id": questions["a"], "result": YES})
    assert (client.result(slow).code, runs(project)) == ("APPROVAL_REJECTED", "b")


def request_id(reply):
    assert reply.code == "APPROVAL_UNAVAILABLE"
    return re.search(r"customtools-mcp approve (\w+)", reply.text)[1]


@pytest.mark.posix
def test_a_terminal_approval_is_good_for_one_identical_call(project):
    project.define(guarded(), approvalVia="terminal")
    client, elsewhere = project.serve(capabilities=CAN_ASK), project.serve("--workspace", project.folder)
    wanted = request_id(client.call("probe", word="a"))
    piped = project.run("approve", wanted, stdin="y\n")
    assert (piped.returncode, "terminal" in piped.stderr) == (1, True)
    assert answer_at_terminal(project, "approve", wanted, answer="").returncode == 1
    assert request_id(client.call("probe", word="a")) == wanted
    approved = answer_at_terminal(project, "approve", wanted, answer="y")
    assert (approved.returncode, 'stdin: "a"' in approved.stderr) == (0, True)
    assert request_id(client.call("probe", word="b")) != wanted
    assert request_id(elsewhere.call("probe", word="a")) != wanted
    assert [client.call("probe", word="a").code for _ in range(2)] == [None, "APPROVAL_UNAVAILABLE"]
    assert (runs(project), client.heard("elicitation/create")) == ("a", [])


@pytest.mark.posix
@pytest.mark.parametrize("what", ["ten minutes", "an edit of the script"])
def test_a_terminal_approval_does_not_survive(project, what):
    script = project.config.with_name("script.sh")
    script.write_text("echo one")
    project.define(
        {
            "name": "probe",
            "description": "P.",
            "mode": "script",
            "interpreter": "sh",
            "script": "script.sh",
            "approval": "always",
        }
    )
    client = project.serve()
    answer_at_terminal(project, "approve", request_id(client.call("probe")), answer="y")
    (grant,) = Path(os.environ["CUSTOMTOOLS_STATE"]).rglob("*.grant")
    if what == "ten minutes":
        os.utime(grant, (time.time() - 601,) * 2)
    else:
        script.write_text("echo two")
    assert client.call("probe").code == "APPROVAL_UNAVAILABLE"


@pytest.mark.posix
def test_the_test_command_asks_at_its_own_terminal(project):
    project.define(guarded())
    assert "APPROVAL_UNAVAILABLE" in project.run("test", "probe", '{"word": "a"}', stdin="y\n").stderr
    assert answer_at_terminal(project, "test", "probe", '{"word": "b"}', answer="y").returncode == 0
    assert runs(project) == "b"


def previewed(source="print(open('staged').read())", **keys):
    return guarded(approvalPreview=[sys.executable, "-I", "-c", source], **keys)


def pending_question(client, word="a"):
    before = len(client.heard("elicitation/create"))
    call = client.start_call("probe", {"word": word})
    (question,) = eventually(lambda: client.heard("elicitation/create")[before:], "a question")
    return call, question["id"], question["params"]["message"].splitlines()


def test_a_preview_is_shown_as_text_and_voids_the_approval_if_it_changes(project):
    project.define(previewed())
    staged = project.workspace / "staged"
    staged.write_text("a.txt\nargv: \u202eforged", "utf-8")
    client = project.serve(capabilities=CAN_ASK)
    call, question, lines = pending_question(client)
    assert lines[2:4] == ["| a.txt", r"| argv: \u202eforged"]
    staged.write_text("a.txt\nb.txt")
    client.send({"id": question, "result": YES})
    assert (client.result(call).code, runs(project)) == ("APPROVAL_REJECTED", "")
    call, question, _ = pending_question(client)
    client.send({"id": question, "result": YES})
    assert (client.result(call).code, runs(project)) == (None, "a")


def test_a_change_past_what_is_shown_of_a_preview_voids_it_too(project):
    project.define(previewed("import sys; print('x' * 9000 + open('staged').read() + 'x' * 9000); sys.exit(1)"))
    (project.workspace / "staged").write_text("a")
    client = project.serve(capabilities=CAN_ASK)
    call, question, lines = pending_question(client)
    assert re.fullmatch(r"\| \[\d+ more bytes are not shown\]", lines[3])
    assert lines[4] == "| [the preview exited with code 1]"
    (project.workspace / "staged").write_text("b")
    client.send({"id": question, "result": YES})
    assert (client.result(call).code, runs(project)) == ("APPROVAL_REJECTED", "")


def test_a_preview_that_hangs_fails_the_call_and_asks_nobody(project):
    project.define(previewed("import time; time.sleep(60)", timeoutMs=1000))
    client = project.serve(capabilities=CAN_ASK)
    result = client.call("probe", word="a")
    assert (result.code, "approvalPreview" in result.text, client.heard("elicitation/create")) == (
        "TIMED_OUT",
        True,
        [],
    )
