"""The files toolkit, through a server that has no other program on its PATH."""

import codecs
import os
import stat

import pytest

from tests.toolkits.shop import write

ENCODINGS = {
    "utf-8": b"",
    "latin-1": b"",
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-32-le": codecs.BOM_UTF32_LE,
}


@pytest.fixture
def client(project):
    off = {"mode": "danger-full-access"}  # The sandbox would need bubblewrap on PATH.
    project.define(use=["files"], sandbox=off, credentialsFile=str(project.workspace / "keys.env"))
    write(project.workspace, {"keys.env": "A_TOKEN=made-up-and-long-enough\n"})
    return project.serve(env={"PATH": str(project.folder / "nothing")})


def test_reading_by_line_and_listing(project, client):
    write(project.workspace, {"src/a.txt": "one\ntwo\nthree", "src/empty": "", "src/sub/x": "", "-v": "dash\n"})
    assert client.call("read_file", path="src/a.txt").text == "1\tone\n2\ttwo\n3\tthree\n"
    assert client.call("read_file", path="src/a.txt", start_line=2, end_line=2).text == "2\ttwo\n"
    assert client.call("read_file", path="-v").text == "1\tdash\n"
    assert client.call("read_file", path="src/empty").text == "[The file is empty]\n"
    assert "the last line of" in client.call("read_file", path="src/a.txt", start_line=4).text
    assert "before start_line" in client.call("read_file", path="src/a.txt", start_line=3, end_line=2).text
    assert client.call("list_directory", path="src").text == "a.txt\t13\nempty\t0\nsub/\n"
    (project.workspace / "a.png").write_bytes(b"\x89PNG\0\0")
    assert "binary file of 6 bytes" in client.call("read_file", path="a.png").text


def test_a_long_file_is_read_in_pages_that_lose_nothing(project, client):
    lines = [f"línea {number} " + "x" * (number % 90) for number in range(2500)]
    write(project.workspace, {"long.txt": "\n".join(lines)})
    seen = []
    while len(seen) < len(lines):
        page = client.call("read_file", path="long.txt", start_line=len(seen) + 1).text.splitlines()
        seen += [row.partition("\t")[2] for row in page if not row.startswith("[")]
        assert len(seen) == len(lines) or page[-1].endswith(f"start_line={len(seen) + 1}]")
    assert seen == lines


def test_an_edit_keeps_the_encoding_and_the_line_ends(project, client):
    file = project.workspace / "a.txt"
    for codec, mark in [*ENCODINGS.items(), ("utf-8", codecs.BOM_UTF8)]:
        for line_end in ("\n", "\r\n", "\r"):

            def saved(text, mark=mark, codec=codec, line_end=line_end):
                return mark + text.replace("\n", line_end).encode(codec)

            file.write_bytes(saved("café\nau\nlait\n"))
            assert client.call("read_file", path="a.txt").text.startswith("1\tcafé\n2\tau\n3\tlait\n")
            assert client.call("replace_text", path="a.txt", old_text="café\nau", new_text="thé\n\\1").code is None
            assert file.read_bytes() == saved("thé\n\\1\nlait\n")
            assert client.call("write_file", path="a.txt", content="crème\nbrûlée\n").code is None
            assert file.read_bytes() == saved("crème\nbrûlée\n")


def test_an_edit_that_cannot_be_made_exactly_changes_nothing(project, client):
    content = b"a = 1\r\nb = 1\nc = '\xe9'\naaa"
    (project.workspace / "a.py").write_bytes(content)
    for old_text, new_text, words in [
        ("= 1", "= 2", "more than once (line 1, 2)"),
        ("aa", "b", "more than once"),
        ("d = 1", "", "is not in"),
        ("b = 1", "b = '→'", "has no '→'"),
    ]:
        reply = client.call("replace_text", path="a.py", old_text=old_text, new_text=new_text)
        assert (reply.code, words in reply.text) == ("PROCESS_EXIT", True)
    assert (project.workspace / "a.py").read_bytes() == content
    assert "2 places" in client.call("replace_text", path="a.py", old_text=" = 1", new_text="", replace_all=True).text
    assert (project.workspace / "a.py").read_bytes() == b"a\r\nb\nc = '\xe9'\naaa"


def test_writing_creates_folders_and_takes_any_text(project, client):
    for content in ("", "-n @x\r\n", '"quoted"', "😀" * 500_000):
        name = f"new/{len(content)}.txt"
        assert client.call("write_file", path=name, content=content).code is None
        assert (project.workspace / name).read_bytes() == content.encode()
    assert len(os.listdir(project.workspace / "new")) == 4


@pytest.mark.posix
def test_a_write_replaces_the_file_whole_and_keeps_its_mode_and_links(project, client):
    write(project.workspace, {"run.sh": "old\n", "locked": "old\n"})
    script = project.workspace / "run.sh"
    script.chmod(0o751)
    (project.workspace / "locked").chmod(0o444)
    (project.workspace / "link").symlink_to("run.sh")
    os.mkfifo(project.workspace / "pipe")
    with script.open() as reader:
        client.call("write_file", path="link", content="new\n")
        assert reader.read() == "old\n"
    assert (script.read_text(), stat.S_IMODE(script.stat().st_mode)) == ("new\n", 0o751)
    assert (project.workspace / "link").is_symlink()
    assert "read-only" in client.call("write_file", path="locked", content="new\n").text
    assert "not a regular file" in client.call("read_file", path="pipe").text


def test_what_other_programs_run_cannot_be_written_and_secrets_cannot_be_read(project, client):
    write(project.workspace, {".git/config": "", ".venv/bin/pytest": "", "node_modules/.bin/jest": ""})
    write(project.workspace, {"bare/HEAD": ""})  # With a config beside it, git would take the folder for a repository.
    before = sorted(project.workspace.rglob("*"))
    run_later = [
        ".git/config",
        ".git/hooks/pre-commit",
        "sub/.git/config",
        ".husky/pre-commit",
        ".mcp.json",
        "bare/config",
    ]
    for path in [*run_later, ".venv/bin/pytest", ".venv/lib/x.pth", "node_modules/.bin/jest", "keys.env", "../x"]:
        assert client.call("write_file", path=path, content="x")["isError"], path
    assert sorted(project.workspace.rglob("*")) == before
    assert client.call("read_file", path="keys.env").code == "INVALID_ARGUMENT"


def test_the_program_imports_nothing_from_the_project(project):
    planted = "open('ran', 'w')"
    write(project.workspace, {"json.py": planted, "sitecustomize.py": planted, "a.txt": "a"})
    project.save(f"use: [files]\nenv: {{PYTHONPATH: {project.workspace}}}\n")
    client = project.serve("--workspace", project.workspace, cwd=project.folder)
    assert client.call("replace_text", path="a.txt", old_text="a", new_text="b").code is None
    assert not (project.workspace / "ran").exists()


def test_a_projects_own_secrets_are_left_alone(project, client):
    secret = "KEY=made-up-and-unnamed\n"
    write(project.workspace, {".env": secret, "app/.env.local": secret, ".env.example": "KEY=\n"})
    for path in (".env", "app/.env.local"):
        replies = [
            client.call("read_file", path=path),
            client.call("write_file", path=path, content="x"),
            client.call("replace_text", path=path, old_text="KEY=m", new_text="x"),
        ]
        assert ["keeps its secrets" in reply.text for reply in replies] == [True] * 3
        assert (project.workspace / path).read_text() == secret
    assert client.call("read_file", path=".env.example").text == "1\tKEY=\n"


def test_definitions_that_no_server_has_read_yet_cannot_be_planted(project, client):
    assert client.call("write_file", path=".customtools/tools.yaml", content="tools: []").code == "INVALID_ARGUMENT"
    assert not (project.workspace / ".customtools").exists()


def test_what_a_read_left_out_is_not_written_over(project, client):
    files = {"settings": "K=made-up-and-long-enough\n", "bundle.js": "x" * 3000 + "\n"}
    write(project.workspace, files)
    for path, text in files.items():
        shown = client.call("read_file", path=path).text.removeprefix("1\t")
        assert shown != text
        assert "only stands for" in client.call("write_file", path=path, content=f"{shown}more\n").text
        assert (project.workspace / path).read_text() == text


def test_a_folders_name_makes_no_file_and_a_package_named_venv_is_source(project, client):
    assert client.call("write_file", path="new/", content="x").code == "PROCESS_EXIT"
    assert not (project.workspace / "new").exists()
    write(project.workspace, {"src/venv/__init__.py": ""})
    assert client.call("write_file", path="src/venv/make.py", content="x").code is None
    assert client.call("write_file", path="venv/__init__.py", content="").code == "PROCESS_EXIT"
