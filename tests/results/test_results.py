"""Results as a client gets them, from real programs."""

import os
import re
import sys
from pathlib import Path

import pytest

from tests.support.project import python_tool, tool

WRITE = "sys.stdout.buffer.write"


def result_of(project, source, **keys):
    project.define(python_tool(source, **keys))
    return project.serve().call("probe")


def test_stdout_is_exact_and_follows_the_notes_in_one_block(project):
    source = rf"{WRITE}(b' a\r\n\x1b[1m\xff'); sys.stderr.write('\x1b[31m1%\r99%\n'); sys.exit(1)"
    reply = result_of(project, source, successCodes=[0, 1])
    (block,) = reply["content"]
    assert block["text"] == "[exit code: 1]\n[stderr]\n99%\n[stdout]\n a\r\n\x1b[1m\ufffd"
    assert (reply.text, reply["isError"]) == (" a\r\n\x1b[1m\ufffd", False)
    assert reply.run | {"durationMs": 0} == {
        "code": None,
        "exitCode": 1,
        "signal": None,
        "durationMs": 0,
        "truncated": False,
        "jobId": None,
        "noteLines": 4,
    }


@pytest.mark.parametrize(
    ("data", "output", "text"),
    [
        (b"", {}, "(no output)"),
        (b"\xed\xa0\x80\0", {}, "\ufffd\ufffd\ufffd␀"),
        (b"\x1b[1ma\x1b[0m\r\nb\rc", {"parse": "terminal"}, "a\nc"),
        ("中文".encode("gbk"), {"encoding": "gbk"}, "中文"),
        ("é😀".encode("utf-16"), {"encoding": "utf-16"}, "é😀"),
        ("é😀".encode("utf-16-le"), {"encoding": "utf-16"}, "é😀"),
    ],
)
def test_text_is_decoded_as_declared(project, data, output, text):
    assert result_of(project, f"{WRITE}({data!r})", output=output).text == text


def test_long_output_shows_its_ends_and_can_be_paged_and_searched(project):
    whole = "".join(f"é line {number}\n" for number in range(20_000))
    project.define(python_tool(f"{WRITE}(''.join(f'é line {{n}}\\n' for n in range(20_000)).encode())"))
    client = project.serve()
    reply = client.call("probe")
    first_line, rest = reply.notes, reply.text
    head, omitted, tail = re.split(r"\n\[… (\d+) bytes omitted …\]\n", rest)
    assert (str(len(whole.encode())) in first_line, reply.job_id in first_line, reply.run["truncated"]) == (True,) * 3
    assert (whole.startswith(head), whole.endswith(tail)) == (True, True)
    assert len((head + tail).encode()) + int(omitted) == len(whole.encode())
    pages = []
    while (page := client.call("job_output", job_id=reply.job_id, max_bytes=50_001)).text != "(no new output)":
        pages.append(page.text)
    assert "".join(pages) == whole
    found = client.call("job_output", job_id=reply.job_id, search="line 12345").text
    assert found == f"{whole.encode().index('é line 12345'.encode())}: é line 12345"


@pytest.mark.parametrize(
    ("stream", "keys", "limit"),
    [
        ("stdout", {"maxSpillBytes": 100_000}, "`maxSpillBytes` (100000 bytes)"),
        ("stderr", {"maxSpillBytes": 100_000}, "`maxSpillBytes` (100000 bytes)"),
        ("stdout", {"maxSpillBytes": 0, "maxOutputBytes": 50}, "`maxOutputBytes` (50 bytes)"),
        ("stdout", {"output": {"parse": "json"}}, "`maxOutputBytes` (1000000 bytes)"),
    ],
)
def test_a_flood_is_stopped_at_its_limit(project, stream, keys, limit):
    reply = result_of(project, f"while True: print('x' * 99, file=sys.{stream})", **keys)
    assert reply.text.startswith(f"[OUTPUT_LIMIT] probe was stopped: its {stream} went past {limit}\nhint: ")
    assert len(reply.text) <= 10_000


def test_output_of_exactly_the_limit_is_whole(project):
    reply = result_of(project, f"{WRITE}(b'x' * 50)", maxSpillBytes=0, maxOutputBytes=50)
    assert (reply.text, reply.run["truncated"]) == ("x" * 50, False)


def test_a_long_failure_stands_alone_and_the_rest_is_reachable(project):
    source = "for n in range(5000): print('out', n); print('err', n, file=sys.stderr)\nsys.exit(2)"
    project.define(python_tool(source))
    client = project.serve()
    reply = client.call("probe")
    assert (reply["isError"], len(reply["content"]), 9000 < len(reply.text) <= 10_000) == (True, 1, True)
    assert all(part in reply.text for part in ("[stdout]\nout 0", "out 4999", "[stderr]\nerr 0", "err 4999"))
    for line in ("out 2500", "err 2500"):
        assert line in client.call("job_output", job_id=reply.job_id, search=line).text


def test_a_failing_pytest_returns_its_stdout(project):
    (project.workspace / "test_it.py").write_text("def test_sum():\n    assert 1 + 1 == 3\n")
    project.define(tool("pytest", executable=sys.executable, args=["-m", "pytest", "-q"]))
    reply = project.serve(env={"PYTEST_ADDOPTS": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}).call("pytest")
    assert re.match(
        r"(?s)\[PROCESS_EXIT\] pytest exited with code 1\nhint: .*\[stdout\].*assert \(1 \+ 1\) == 3", reply.text
    )


@pytest.mark.posix
def test_a_full_disk_fails_no_call(project):
    import resource

    project.define(python_tool("print('start' + 'x' * 1_000_000 + 'end')"))
    client = project.serve(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)))
    reply = client.call("probe")
    assert (reply.code, "saving it failed" in reply.notes, reply.text.endswith("end\n")) == (None, True, True)
    assert reply.text.startswith("startxxx")
    assert "bytes were dropped" in client.call("job_output", job_id=reply.job_id, offset=500_000).notes


def test_json_is_checked_published_and_wrapped(project):
    def printing(name, schema=None):
        keys = {"parameters": {"text": {"type": "string"}}, "args": [{"arg": "text", "stdin": "raw"}]}
        output = {"parse": "json", **({"schema": schema} if schema else {})}
        return python_tool(f"{WRITE}(sys.stdin.buffer.read())", name, output=output, **keys)

    numbers, record = {"type": "array", "items": {"type": "integer"}}, {"type": "object", "required": ["a"]}
    project.define(printing("free"), printing("numbers", numbers), printing("record", record))
    client = project.serve()
    schemas = {name: each.get("outputSchema") for name, each in client.tools().items()}
    assert (schemas["free"], schemas["record"], schemas["numbers"]["properties"]) == (None, record, {"result": numbers})
    for name, text, structured in [
        ("record", '\ufeff{"a": null}\r\n', {"a": None}),
        ("numbers", "[1]", {"result": [1]}),
        ("free", "null", {"result": None}),
    ]:
        reply = client.call(name, text=text)
        assert (reply.text, reply["structuredContent"]) == (text, structured)
    mismatch = client.call("numbers", text='[1, "x"]')
    assert (mismatch.code, "$[1]" in mismatch.text, "structuredContent" in mismatch) == (
        "OUTPUT_SCHEMA_MISMATCH",
        True,
        False,
    )
    for text in ("", "{} {}", "NaN", "1e999", '"\\ud800"', "[" * 100 + "]" * 100, "[" * 100_000):
        assert client.call("free", text=text).code == "INVALID_JSON_OUTPUT", text[:10]


@pytest.mark.posix
def test_each_way_of_not_running_has_its_code(project):
    for name, mode in (("garbage", 0o755), ("unmarked", 0o644)):
        (project.config.parent / name).write_bytes(b"\1\2\3")
        (project.config.parent / name).chmod(mode)
    word = {"parameters": {"p": {"type": "string"}}, "args": [{"arg": "p"}]}
    failing = {
        "INVALID_CONFIG": tool("a", executable="true", timeoutMs=1),
        "INVALID_ARGUMENT": tool(
            "b", executable="true", parameters={"p": {"type": "string", "required": True}}, args=word["args"]
        ),
        "CWD_UNAVAILABLE": tool("c", executable="true", cwd="gone"),
        "SCRIPT_UNAVAILABLE": tool("d", mode="script", interpreter="sh", script="gone.sh"),
        "EXECUTABLE_NOT_FOUND": tool("e", executable="no-such-program"),
        "SPAWN_FAILED": tool("f", executable="./garbage"),
        "CREDENTIAL_UNAVAILABLE": tool("g", executable="true", credentials=[{"env": "A", "ref": "NO_SUCH"}]),
        "APPROVAL_UNAVAILABLE": tool("h", executable="true", approval="always"),
        "PROCESS_SIGNALED": python_tool("os.kill(os.getpid(), 9)", "i"),
    }
    project.define(*failing.values(), tool("j", executable="./unmarked"), tool("echo", executable="echo", **word))
    client = project.serve()
    for code, definition in failing.items():
        reply = client.call(definition["name"])
        assert (reply.code, reply["isError"]) == (code, True)
        assert re.match(rf"(?s)\[{code}\] \S.*\nhint: \S", reply.text)
    assert (reply.run["signal"], reply.run["exitCode"]) == ("SIGKILL", None)
    assert "chmod +x" in client.call("j").text
    assert "limit on argv" in client.call("echo", p="x" * 3_000_000).text
    assert client.call("echo", p="still here").text == "still here\n"


def test_a_fault_of_our_own_is_a_result_and_the_server_goes_on(project):
    project.define(
        python_tool("print('fine')"),
        python_tool("pass", "broken", parameters={"p": {"type": "path"}}, args=[{"arg": "p"}]),
    )
    fault = "import os.path as p\nreal = p.expanduser\np.expanduser = lambda s: 1 / 0 if s == 'trap' else real(s)"
    client = project.serve(env=project.patched(fault))
    assert client.call("broken", p="trap").text.startswith("[CUSTOM_TOOL_INTERNAL] ZeroDivisionError")
    assert client.call("probe").text.strip() == "fine"


@pytest.mark.parametrize("parse", ["text", "terminal"])
def test_a_coloured_flood_reads_the_same_at_its_end_in_its_pages_and_not_at_all_on_disk(project, parse):
    secret = "made-up-secret-of-some-length"
    source = rf"""
    lines = [f"\x1b[32mok\x1b[0m é {{number}}\n" for number in range(200_000)]
    lines[150_000] = {secret!r} + "\n"
    lines[180_000] = lines[-2] = "\x1b[1m".join({secret!r}) + "\n"
    {WRITE}("".join(lines).encode())
    sys.stderr.buffer.write(b"warned")
    """
    project.define(python_tool(source, output={"parse": parse}))
    client = project.serve(env={"ACME_TOKEN": secret})
    word = "ok" if parse == "terminal" else "\x1b[32mok\x1b[0m"
    lines = [f"{word} é {number}\n" for number in range(200_000)]
    lines[150_000] = lines[180_000] = lines[-2] = "[redacted:ACME_TOKEN]\n"
    whole = "".join(lines)

    reply = client.call("probe")
    head, tail = re.split(r"\n\[… \d+ bytes omitted …\]\n", reply.text)
    assert (whole.startswith(head), whole.endswith(tail), tail.count("\n") > 500) == (True, True, True)
    for file in Path(f"/proc/{project.server_of(client).pid}/fd").glob("*"):
        if file.is_file() and "(deleted)" in os.readlink(file):
            assert secret.encode() not in file.read_bytes()
    found = client.call("job_output", job_id=reply.job_id, search="redacted").text
    offsets = [match.start() for match in re.finditer(rb"\[redacted", whole.encode())]
    assert found.splitlines() == [f"{offset}: [redacted:ACME_TOKEN]" for offset in offsets]
    last = client.call("job_output", job_id=reply.job_id, offset=offsets[-1]).text
    assert last == "".join(lines[-2:]) + "[stderr]\nwarned"
