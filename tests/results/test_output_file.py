"""`output.file`: the result is what the program wrote there, and nothing else."""

import base64
import os
import re

import pytest

from customtools_mcp.failures import Failure
from customtools_mcp.results.output_file import OutputFile
from customtools_mcp.results.redaction.redactor import NO_SECRETS
from tests.results.pictures import PNG
from tests.support.project import python_tool

SECRET = "made-up-secret-value"


@pytest.fixture
def writing(project):
    """Serves tools that run the Python that they are given, with `out` as the output file's path."""

    def writer(name, limits=None, **output):
        parameters = {"out": {"type": "path", "required": True}, "source": {"type": "string"}}
        args = [{"arg": "out"}, {"arg": "source", "stdin": "raw"}]
        source = "import pathlib; out = pathlib.Path(sys.argv[1]); exec(sys.stdin.read())"
        output = {"file": "out", **output}
        return python_tool(source, name, parameters=parameters, args=args, output=output, **limits or {})

    project.define(
        writer("any"),
        writer("json", parse="json"),
        writer("png", parse="binary", mimeType="image/png"),
        writer("small", {"maxOutputBytes": 20, "maxSpillBytes": 100}),
    )
    client = project.serve(env={"ACME_TOKEN": SECRET})

    def write(source, name="any", out="out.dat"):
        if isinstance(source, bytes):
            source = f"out.write_bytes({source!r})"
        return client.call(name, out=out, source=source)

    write.client = client
    return write


def test_the_file_comes_back_as_what_its_bytes_are(writing):
    image = {"type": "image", "data": base64.b64encode(PNG).decode(), "mimeType": "image/png"}
    assert writing(PNG, out="misnamed.txt")["content"] == writing(PNG, "png")["content"] == [image]
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert writing("é\n".encode(encoding), out="misnamed.png").text == "é\n"
    words, block = writing(b"%PDF-1.4\n", out="a.pdf")["content"]
    assert re.fullmatch(r"\[attached: application/pdf, 9 bytes\]\n\[wrote .*a.pdf\]", words["text"])
    assert (block["resource"]["mimeType"], base64.b64decode(block["resource"]["blob"])) == (
        "application/pdf",
        b"%PDF-1.4\n",
    )
    assert writing(b'{"a": 1}', "json")["structuredContent"] == {"a": 1}
    assert (writing(b"{", "json").code, writing(b"no", "png").code) == ("INVALID_JSON_OUTPUT", "INVALID_OUTPUT")
    assert writing(b"").text == "(no output)"
    chatty = writing("print('working'); out.write_text('done')")
    assert chatty["content"][0]["text"].splitlines() == ["[stdout]", "working", "[file]", "done"]


def test_the_file_is_bounded_and_redacted(writing):
    long = writing(b"0123456789" * 5, "small")
    assert (long.run["truncated"], long.text.count("0123456789")) == (True, 2)
    assert writing.client.call("job_output", job_id=long.job_id).text == "0123456789" * 5
    assert (writing(b"x" * 101, "small").code, writing(PNG, "small").code) == ("OUTPUT_LIMIT",) * 2
    assert writing(SECRET.encode()).text == "[redacted:ACME_TOKEN]"
    resource = writing(PNG + SECRET.encode())["content"][1]["resource"]
    assert base64.b64decode(resource["blob"]) == PNG + b"[redacted:ACME_TOKEN]"


def test_a_file_that_this_call_did_not_write_is_not_passed_off_as_new(writing):
    assert "was not written" in writing("pass").text
    assert [writing(b"same").text for _ in range(3)] == ["same"] * 3
    stale = writing("print('nothing to do')")
    assert (stale.code, "same" in stale.text, "nothing to do" in stale.text) == ("INVALID_OUTPUT", False, True)
    failed = writing("out.write_text('half'); sys.exit(1)")
    assert (failed.code, "half" in failed.text) == ("PROCESS_EXIT", False)


@pytest.mark.posix
def test_nothing_that_the_program_planted_is_followed(project, writing):
    outside = project.folder / "outside"
    outside.mkdir()
    (outside / "file").write_text("private")
    os.mkdir(project.workspace / "folder")
    planted = {
        "link": f"out.symlink_to({str(outside / 'file')!r})",
        "folder/file": f"out.parent.rmdir(); out.parent.symlink_to({str(outside)!r})",
        "pipe": "os.mkfifo(out)",
        "directory": "out.mkdir()",
    }
    for out, source in planted.items():
        reply = writing(source, out=out)
        assert (reply.code, "private" in reply.text.replace(str(project.folder.resolve()), "")) == (
            "INVALID_OUTPUT",
            False,
        )


@pytest.mark.posix
def test_a_confined_programs_hard_link_is_not_read(tmp_path):
    (tmp_path / "hidden").write_text("private")
    os.link(tmp_path / "hidden", tmp_path / "out")
    file = OutputFile(str(tmp_path.resolve() / "out"), is_confined=True, before=None)
    with pytest.raises(Failure, match="hard link"):
        file.take(None, None, NO_SECRETS, [])
