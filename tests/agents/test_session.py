"""What the model is sent, by each real client. One session of each serves all of these."""

import json
import re

import pytest

from tests.agents.clients import CLIENTS
from tests.agents.desktop import Desktop
from tests.support.project import Project, argv_tool, gated_tool, python_tool
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
WARN = "print('a warning', file=sys.stderr)"


def binary_tool(name, mime_type, source):
    return python_tool(source, name, output={"parse": "binary", "mimeType": mime_type})


def one_argument(name, **parameter):
    return argv_tool(name, parameters={"value": parameter}, args=["got", {"arg": "value"}])


TOOLS = [
    one_argument("echo", type="string", required=True, description="What to say."),
    one_argument("count", type="integer", default=37, min=11, max=93),
    one_argument("level", type="integer", enum=[1, 6, 9]),
    one_argument("branch", type="string", pattern="(?i)main|dev"),
    one_argument("files", type="array", items="string"),
    python_tool("print('half done'); print('no disk', file=sys.stderr); sys.exit(3)", "fail"),
    python_tool(f"print('all done'); {WARN}", "warn"),
    python_tool("print(42)", "number"),
    python_tool(
        f"print(json.dumps(dict(id=9007199254740993, name='pat'))); {WARN}; sys.exit(1)",
        "record",
        output={"parse": "json"},
        successCodes=[0, 1],
    ),
    python_tool(f"print(json.dumps(['pat', 'sam'])); {WARN}", "records", output={"parse": "json"}),
    binary_tool("png", "image/png", f"import base64; sys.stdout.buffer.write(base64.b64decode('{PNG}')); {WARN}"),
    binary_tool("no_png", "image/png", "print('no display')"),
    binary_tool("svg", "image/svg+xml", "print('<svg></svg>')"),
    binary_tool("pdf", "application/pdf", "sys.stdout.buffer.write(b'%PDF-1.4 \\0\\xff')"),
    python_tool("sys.stdout.buffer.write(open(sys.executable, 'rb').read(20000))", "dump"),
    python_tool(f"print(*range(6000), sep='\\n'); {WARN}", "lines"),
    python_tool("print(*range(100000), sep='\\n')", "flood"),
    python_tool(f"print(*range(100000), sep='\\n'); {WARN}; sys.exit(1)", "late_failure"),
    gated_tool("work", background="always", after="print('finished')"),
    python_tool("open('deployed', 'a').write('once'); print('is live')", "deploy", approval="always"),
    python_tool("print('as it was')", "edited"),
]
# These are about how each client shows a result, so the tools don't inherit the shell's sandbox.
TOOLS = [each | {"sandbox": "danger-full-access"} for each in TOOLS]
SETTINGS = {"shells": {"bash": {}}}


@pytest.fixture(scope="module", params=CLIENTS)
def client(request):
    return request.param


@pytest.fixture(scope="module")
def project(client, tmp_path_factory):
    with Project(tmp_path_factory.mktemp(client).resolve()) as project:
        project.define(*TOOLS, **SETTINGS)
        yield project


@pytest.fixture(scope="module")
def desktop(project):
    with Desktop(project.folder / "home", project.workspace) as desktop:
        yield desktop


@pytest.fixture(scope="module")
def model(client, project, desktop):
    desktop.run("install", client, "--config", project.config)
    with desktop.agent(client) as model:
        yield model


def job_id_in(text):
    return re.search(r"\b[0-9a-f]{20}\b", text)[0]


def parameter(model, tool):
    return model.tools[tool].schema["properties"]["value"]


def test_the_first_request_has_every_tool(model):
    tools = model.tools_in(model.first_request)
    assert tools.keys() >= {"bash", "job_output", *(tool["name"] for tool in TOOLS)}
    assert "The echo tool." in tools["echo"].description
    assert tools["echo"].schema["required"] == ["value"]
    assert "What to say." in tools["echo"].schema["properties"]["value"]["description"]


def test_defaults_and_limits_reach_the_model(model):
    assert {"37", "11", "93"} <= set(re.findall(r"\d+", parameter(model, "count")["description"]))


def test_schemas_hold_only_what_every_provider_takes(model):
    assert "enum" not in parameter(model, "level")
    assert re.findall(r"\d", parameter(model, "level")["description"]) == ["1", "6", "9"]
    assert "pattern" not in parameter(model, "branch")
    assert "main|dev" in parameter(model, "branch")["description"]
    assert '"MAIN"' in model.call("branch", value="MAIN").text
    assert "INVALID_ARGUMENT" in model.call("level", value=2).text


def test_a_value_arrives_as_it_was_sent(model):
    value = "café 😀 $(id) 'x' \"y\"\n"
    assert json.dumps(["got", value]) in model.call("echo", value=value).text


def test_whatever_the_client_adds_to_a_schema_can_be_sent(client, model):
    added = model.tools["echo"].schema["properties"].keys() - {"value"}
    assert added == ({"wait_for_previous"} if client == "gemini" else set())
    assert '["got", "hi"]' in model.call("echo", value="hi", **dict.fromkeys(added, True)).text


def test_unambiguous_arguments_are_taken(client, model):
    ran = model.call("bash", command="echo ran $((1 + 1))", timeoutMs=0, sandbox_permissions="").text
    listed = model.call("files", value="src").text
    if client == "gemini":  # It checks arguments against the schema itself, and these never reach a server.
        assert "must be equal to one of the allowed values" in ran
        assert "must be array" in listed
    else:
        assert "ran 2" in ran
        assert '["got", "src"]' in listed


def test_a_failure_shows_its_code_and_both_streams(model):
    text = model.call("fail").text
    for part in ("PROCESS_EXIT", "code 3", "half done", "no disk"):
        assert part in text


def test_a_success_shows_stderr(model):
    assert "[stderr]\na warning\n[stdout]\nall done" in model.call("warn").text


def test_json_comes_with_its_exit_code_stderr_and_exact_digits(model):
    text = model.call("record").text
    for part in ('"pat"', "exit code: 1", "a warning", "9007199254740993"):
        assert part in text


def test_json_that_is_no_object_is_shown(model):
    assert "42" in model.call("number").text.splitlines()
    text = model.call("records").text
    assert re.search(r'\["pat", ?"sam"\]', text)
    assert "a warning" in text


def test_an_image_is_shown_with_stderr(model):
    shown = model.call("png")
    assert shown.images == ["image/png"]
    assert "a warning" in shown.text


def test_what_a_provider_would_refuse_is_not_sent_as_an_image(model):
    svg, not_a_png = model.call("svg"), model.call("no_png")
    assert svg.images == not_a_png.images == []
    assert "<svg></svg>" in svg.text
    assert "no display" in not_a_png.text


def test_binary_data_is_described(model):
    assert "application/pdf" in model.call("pdf").text
    text = model.call("dump").text
    assert "binary" in text
    assert "\0" not in text


def test_notes_survive_thousands_of_lines(client, model):
    text = model.call("lines").text
    assert "a warning" in text
    # opencode keeps 2,000 lines, and itself says where the rest is.
    assert ("truncated" if client == "opencode" else "\n5999") in text


def test_a_failure_after_a_flood_shows_its_state_stderr_and_where_the_rest_is(model):
    text = model.call("late_failure").text
    for part in ("PROCESS_EXIT", "a warning", "job_output", "99999"):
        assert part in text


def test_long_output_is_read_page_by_page(model):
    cut = model.call("flood").text
    assert "\n99999" in cut
    job_id = job_id_in(cut)
    page = model.call("job_output", job_id=job_id, offset=0).text
    following = int(re.search(r"offset\W+(\d+)", page)[1])
    next_page = model.call("job_output", job_id=job_id, offset=following).text
    numbers = [int(line) for line in (page + "\n" + next_page).splitlines() if line.isdigit()]
    assert len(numbers) > 2000
    assert numbers == list(range(len(numbers)))


def test_a_job_runs_on_between_calls(model, project):
    job_id = job_id_in(model.call("work").text)
    project.started("work")
    running = model.call("job_output", job_id=job_id).text
    assert "running" in running
    assert "started" in running
    project.let_go("work")
    assert "finished" in model.call("job_output", job_id=job_id, wait_ms=60_000).text


def test_with_nobody_to_ask_approval_is_had_at_a_terminal(model, project, desktop):
    refused = model.call("deploy").text
    assert "APPROVAL_UNAVAILABLE" in refused
    assert not (project.workspace / "deployed").exists()
    desktop.approve(re.search(r"customtools-mcp approve (\w+)", refused)[1])
    assert "is live" in model.call("deploy").text
    assert (project.workspace / "deployed").read_text() == "once"


def test_a_save_changes_a_tool_and_all_but_codex_see_a_new_one(client, model, project):
    edited = python_tool("print('as it is')", "edited")
    project.define(*TOOLS[:-1], edited, python_tool("print('brand new')", "fresh"), **SETTINGS)
    eventually(lambda: "as it is" in model.call("edited").text, "the edit")

    def is_offered_after_a_turn():
        model.call("edited")
        return "fresh" in model.tools

    if client == "codex":
        assert not is_offered_after_a_turn()
    else:
        eventually(is_offered_after_a_turn, "the new tool")
        assert "brand new" in model.call("fresh").text
