"""What a result says must reach the model, whichever part of it a client shows."""

import base64
import gzip
import json
import os
import subprocess
import sys

import jsonschema
import pytest

from customtools_mcp.results.result import Result
from customtools_mcp.results.wording import mark_bare_json
from tests.results.pictures import GIF, JPEG, PNG, WEBP
from tests.support.programs import need
from tests.support.project import bash_tool, python_tool, tool

COPY = """
sys.stdout.buffer.write(__import__("base64").b64decode(sys.stdin.read()))
sys.stderr.write(os.environ.get("WARNING", ""))
sys.exit(1 if "WARNING" in os.environ else 0)
"""


def copier(name, **keys):
    """A tool that prints the bytes that it is given. With a warning, it exits with 1, which is a success."""
    parameters = {"data": {"type": "string"}, "warning": {"type": "string"}}
    args = [{"arg": "data", "stdin": "raw"}, {"arg": "warning", "env": "WARNING"}]
    return python_tool(COPY, name, parameters=parameters, args=args, successCodes=[0, 1], **keys)


def printed(client, name, data, **arguments):
    return client.call(name, data=base64.b64encode(data).decode(), **arguments)


def test_structured_content_carries_the_notes_and_still_fits_its_published_schema(project):
    record = {"type": "object", "properties": {"id": {"type": "integer"}}}
    closed = record | {"additionalProperties": False}
    schemas = {
        "free": None,
        "open": record,
        "closed": closed,
        "counts": {"type": "object", "additionalProperties": {"type": "integer"}},
        "named": record | {"propertyNames": {"enum": ["id"]}},
        "small": record | {"maxProperties": 1},
        "referring": {"type": "object", "$ref": "#/$defs/it", "$defs": {"it": closed}},
    }
    project.define(*(copier(name, output={"parse": "json", "schema": each}) for name, each in schemas.items()))
    client = project.serve()
    tools = client.tools()
    assert tools["closed"]["outputSchema"]["properties"]["id"] == {"type": "integer"}
    for name in schemas:
        assert printed(client, name, b'{"id": 7}')["structuredContent"] == {"id": 7}
        structured = printed(client, name, b'{"id": 7}', warning="deprecated\n")["structuredContent"]
        assert list(structured.items()) == [("_customtools", "[exit code: 1]\n[stderr]\ndeprecated"), ("id", 7)]
        jsonschema.validate(structured, tools[name].get("outputSchema", {}))


def test_a_large_integer_survives_a_client_that_rounds_numbers(project):
    project.define(copier("probe", output={"parse": "json"}))
    data = {"id": 9007199254740993, "safe": 9007199254740991, "rows": [{"at": -(10**30)}]}
    structured = printed(project.serve(), "probe", json.dumps(data).encode())["structuredContent"]
    notes = structured.pop("_customtools")
    assert structured == data
    assert notes.splitlines()[1:] == ["id = 9007199254740993", f"rows[0].at = {-(10**30)}"]


def test_bare_json_can_be_marked_as_text():
    for text, is_marked in {"42\n": True, "[1]": True, "9" * 5000: True, "{}": False, "42 files": False}.items():
        result = Result.of_text(text)
        mark_bare_json(result)
        assert result.text == (f"[output]\n{text}" if is_marked else text)


def test_json_lines_become_an_array(project):
    schema = {"type": "array", "items": {"type": "object"}}
    project.define(copier("probe", output={"parse": "jsonl", "schema": schema}))
    client = project.serve()
    lines = '\ufeff{"a": "one\u2028line"}\r\n\n{"b": 2}'.encode()
    assert printed(client, "probe", lines)["structuredContent"] == {"result": [{"a": "one\u2028line"}, {"b": 2}]}
    assert printed(client, "probe", b"")["structuredContent"] == {"result": []}
    assert printed(client, "probe", b"{}\n1\n").code == "OUTPUT_SCHEMA_MISMATCH"
    broken = printed(client, "probe", b"{}\n{}\n{oops\n")
    assert (broken.code, "at line 3" in broken.text) == ("INVALID_JSON_OUTPUT", True)


@pytest.mark.parametrize("exit_code", [1, 2])
def test_notices_come_first_and_a_cut_result_fits_in_2000_lines(project, exit_code):
    source = f"""
    for stream in (sys.stdout, sys.stderr):
        print("x\\n" * 20_000 + "last", file=stream)
    sys.exit({exit_code})
    """
    project.define(python_tool(source, successCodes=[1]))
    reply = project.serve().call("probe")
    (block,) = reply["content"]
    lines = block["text"].splitlines()
    assert (len(lines) < 2000, lines.count("last")) == (True, 2)
    assert (str(exit_code) in lines[0], "".join(lines[:4]).count(reply.job_id)) == (True, 2)


def test_an_image_block_is_only_for_a_real_picture_under_its_true_type(project):
    types = {"png": "image/png", "svg": "image/svg+xml", "bmp": "image/bmp", "wav": "audio/wav", "other": "a/b"}
    project.define(*(copier(name, output={"parse": "binary", "mimeType": each}) for name, each in types.items()))
    client = project.serve()
    for data, true_type in ((PNG, "png"), (JPEG, "jpeg"), (GIF, "gif"), (WEBP, "webp")):
        (block,) = printed(client, "png", data)["content"]
        assert block == {"type": "image", "mimeType": f"image/{true_type}", "data": base64.b64encode(data).decode()}
        block, words = printed(client, "png", data[:-4])["content"]
        assert words["text"] == f"[attached: application/octet-stream, {len(data) - 4} bytes]"
        assert (block["type"], block["resource"]["mimeType"]) == ("resource", "application/octet-stream")
    complaint = printed(client, "png", b"no display\n")
    assert (complaint.code, complaint.text.endswith("[stdout]\nno display")) == ("INVALID_OUTPUT", True)
    assert printed(client, "png", b"").code == "INVALID_OUTPUT"
    assert printed(client, "svg", b"<svg/>")["content"][0]["resource"]["text"] == "<svg/>"

    noise = bytes(range(256)) * 500
    for name in ("bmp", "other"):
        resource = printed(client, name, noise)["content"][0]["resource"]
        assert (resource["mimeType"], base64.b64decode(resource["blob"])) == (types[name], noise)
    (block,) = printed(client, "wav", noise)["content"]
    assert (block["type"], base64.b64decode(block["data"])) == ("audio", noise)
    assert [block["type"] for block in printed(client, "png", PNG, warning="hm")["content"]] == ["image", "text"]


def test_text_holds_no_nul_and_binary_output_is_described(project):
    project.define(copier("probe"))
    client = project.serve()
    with open(os.path.realpath(sys.executable), "rb") as file:
        program = file.read(100_000)
    packed = gzip.compress(str(list(range(2000))).encode())
    for data in (program[:20_000], program, packed, ("words " * 20).encode("utf-16")):
        assert printed(client, "probe", data).text.startswith("(binary data, not shown")
    assert printed(client, "probe", b"src/a.py\0src/b.py\0" * 9).text == "src/a.py␀src/b.py␀" * 9
    assert printed(client, "probe", "中文".encode("gbk") * 20).text.startswith("\ufffd")
    assert printed(client, "probe", b"ok", warning="\x01" * 40).notes.endswith("\x01" * 40)


def test_a_python_tool_that_times_out_shows_what_it_printed(project):
    source = "import time; print('step one'); time.sleep(60)"
    project.define(tool(executable=sys.executable, args=["-S", "-c", source], timeoutMs=3000))
    reply = project.serve(env={"PYTHONUNBUFFERED": ""}).call("probe")
    assert (reply.code, reply.text.endswith("[stdout]\nstep one")) == ("TIMED_OUT", True)


@pytest.mark.posix
def test_a_rebase_goes_on_without_an_editor_and_a_bare_commit_fails(project):
    need("git")
    conflict = """
    git init -q -b main . && git config user.name Pat && git config user.email pat@example.org
    echo 0 > file && git add file && git commit -qm base && git branch topic
    echo 1 > file && git commit -qam main && git switch -q topic && echo 2 > file && git commit -qam topic
    git rebase main; echo 3 > file && git add file
    """
    subprocess.run(conflict, shell=True, cwd=project.workspace, capture_output=True, check=True)
    project.define(
        bash_tool("git rebase --continue > /dev/null && git log --format=%B", "go_on"),
        bash_tool("echo 4 > file; git commit -a", "commit"),
    )
    client = project.serve()
    assert client.call("go_on").text.split() == ["topic", "main", "base"]
    bare = client.call("commit")
    assert (bare.code, "empty commit message" in bare.text) == ("PROCESS_EXIT", True)


def test_rows_that_end_in_carriage_returns_are_not_dropped_silently(project):
    project.define(copier("probe", output={"parse": "terminal"}))
    client = project.serve()
    for rows in (b"a,1\rb,2\rc,3\r", b"a,1\rb,2\rc,3\n", b"a,1\r" * 50_000 + b"c,3"):
        reply = printed(client, "probe", rows)
        assert (reply.text.strip(), "carriage returns" in reply.notes) == ("c,3", True)
    noise = printed(client, "probe", bytes(range(256)) * 9)
    assert (noise.text.startswith("(binary data"), noise.notes) == (True, "")
    for drawing in (b"a\r\nb\r\n", b"10%\r\x1b[K100%\n"):
        assert printed(client, "probe", drawing, warning="1%\r2%").notes == "[exit code: 1]\n[stderr]\n2%"


def test_an_example_can_expect_the_stdout_of_a_failure_or_json_lines(project):
    def example(**expect):
        return [{"name": "it", "expect": expect}]

    fails, lines = "print('hi'); sys.exit('why')", "print(1); print(2)"
    project.define(
        python_tool(fails, "right", examples=example(code="PROCESS_EXIT", equals="hi", matches="^hi$")),
        python_tool(fails, "wrong", examples=example(code="PROCESS_EXIT", equals="ho")),
        python_tool(lines, "lines", output={"parse": "jsonl"}, examples=example(json=[1, 2])),
    )
    done = project.run("test")
    report = done.stdout + done.stderr
    assert (report.count("expected"), "expected it to equal 'ho'" in report) == (1, True)
