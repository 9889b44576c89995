"""The files toolkit, through a server that has no other program on its PATH."""

import codecs
import os
import re
import stat

import pytest

from tests.toolkits.shop import Agent, git, write

ENCODINGS = {
    "utf-8": b"",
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
    assert "its last line is 3" in client.call("read_file", path="src/a.txt", start_line=4).text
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
        reply = client.call("replace_text", path="a.py", old_text=old_text, new_text=new_text, encoding="cp1252")
        assert (reply.code, words in reply.text) == ("INVALID_ARGUMENT", True)
    assert (project.workspace / "a.py").read_bytes() == content
    edit = {"path": "a.py", "old_text": " = 1", "new_text": "", "replace_all": True}
    assert "give its `encoding`" in client.call("replace_text", **edit).text
    assert "2 places" in client.call("replace_text", **edit, encoding="cp1252").text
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
    for path in ("link", "locked"):
        client.call("read_file", path=path)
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
            client.call("move_file", path=path, to="plain.txt"),
        ]
        assert ["keeps its secrets" in reply.text for reply in replies] == [True] * 4
        assert (project.workspace / path).read_text() == secret
    assert client.call("read_file", path=".env.example").text == "1\tKEY=\n"


def test_definitions_that_no_server_has_read_yet_cannot_be_planted(project, client):
    assert client.call("write_file", path=".customtools/tools.yaml", content="tools: []").code == "INVALID_ARGUMENT"
    assert not (project.workspace / ".customtools").exists()


def test_what_a_read_left_out_is_not_written_over(project, client):
    files = {"settings": "K=made-up-and-long-enough\n", "bundle.js": "x" * 30_000 + "\n"}
    write(project.workspace, files)
    for path, text in files.items():
        shown = client.call("read_file", path=path).text.removeprefix("1\t")
        assert shown != text
        assert client.call("write_file", path=path, content=f"{shown}more\n").code == "INVALID_ARGUMENT"
        assert (project.workspace / path).read_text() == text


def test_a_folders_name_makes_no_file_and_a_package_named_venv_is_source(project, client):
    assert client.call("write_file", path="new/", content="x").code == "INVALID_ARGUMENT"
    assert not (project.workspace / "new").exists()
    write(project.workspace, {"src/venv/__init__.py": ""})
    assert client.call("write_file", path="src/venv/make.py", content="x").code is None
    assert client.call("write_file", path="venv/__init__.py", content="").code == "INVALID_ARGUMENT"


def test_only_what_this_client_knows_whole_is_overwritten(project, client):
    file = project.workspace / "a.txt"
    file.write_bytes(b"one\ntwo\n")

    def overwrite():
        return client.call("write_file", path="a.txt", content="mine\n").text

    assert "have not read it" in overwrite()
    client.call("read_file", path="a.txt", end_line=1)
    assert "from line 2 on" in overwrite()
    client.call("read_file", path="a.txt", start_line=2)
    file.write_bytes(b"one\nTWO\n")
    client.call("replace_text", path="a.txt", old_text="one", new_text="1")
    assert "has changed since" in overwrite()
    assert file.read_bytes() == b"1\nTWO\n"
    client.call("read_file", path="a.txt")
    client.call("replace_text", path="a.txt", old_text="1", new_text="2")
    assert [overwrite(), overwrite()] == ["Wrote a.txt\n"] * 2


def test_line_ends_change_on_purpose_and_other_encodings_only_when_named(project, client):
    file = project.workspace / "a.txt"
    for before, old, new, encoding, after in [
        (b"a\r\nb\r\n", "\r", "", None, b"a\nb\n"),
        (b"a\r\nb\r\n", "\r\n", "\n", None, b"a\nb\n"),
        (b"a\nb\r\n", "\n", "\r\n", None, b"a\r\nb\r\n"),
        (b"a \xff", "a", "ü", None, b"a \xff"),
        (b"a \xff", "a", "ü", "utf-8", b"\xc3\xbc \xff"),
        ("你好".encode("gbk"), "好", "们", "gbk", "你们".encode("gbk")),
        (b"a \x87\x90", "a", "b", "cp932", b"a \x87\x90"),  # It would come back as 81 E0.
    ]:
        file.write_bytes(before)
        named = {"encoding": encoding} if encoding else {}
        reply = client.call("replace_text", path="a.txt", old_text=old, new_text=new, replace_all=True, **named)
        assert (file.read_bytes(), reply.code is None) == (after, after != before)
    assert client.call("read_file", path="a.txt").text.startswith("1\ta \\x87\\x90\n[Bytes that aren't utf-8")
    assert client.call("read_file", path="a.txt", encoding="cp932").text == "1\ta ≒\n"


def test_all_of_a_long_line_can_be_read_but_no_half_of_a_secret(project, client):
    line = "é" * 13_990 + " made-up-and-long-enough " + "x" * 70_000
    write(project.workspace, {"min.js": f"{line}\nlast\n"})
    seen, column = "", ["1"]
    while column:
        row, note = client.call("read_file", path="min.js", start_column=int(column[0])).text.splitlines()
        seen += row.removeprefix("1\t")
        column = re.findall(r"start_column=(\d+)", note)
    assert seen == line.replace("made-up-and-long-enough", "[redacted:A_TOKEN]")
    assert note.endswith("start_line=2]")


def test_a_listed_name_opens_and_a_split_hard_link_is_told(project, client):
    write(project.workspace, {"shots/at 1.02\u202fPM.txt": "a"})
    path = "shots/" + client.call("list_directory", path="shots").text.partition("\t")[0]
    os.link(project.workspace / path, project.workspace / "twin")
    assert "hard links" in client.call("replace_text", path=path, old_text="a", new_text="b").text
    assert (project.workspace / "twin").read_text() == "a"


def test_moving_overwrites_nothing_and_deleting_asks_before_a_loss(project):
    write(project.workspace, {"staged": "a", "edited": "b", "untracked": "c"})
    git(project.workspace, "init")
    git(project.workspace, "add", "staged", "edited")
    git(project.workspace, "config", "core.fsmonitor", "touch ran #")
    write(project.workspace, {"edited": "B"})
    project.define(use=["files"])
    client = project.serve()
    client.call("write_file", path="made", content="d")
    assert "exists" in client.call("move_file", path="made", to="untracked").text
    assert client.call("move_file", path="made", to=".mcp.json").code == "INVALID_ARGUMENT"
    assert client.call("move_file", path="made", to="sub/moved").code is None
    codes = [client.call("delete_file", path=path).code for path in ("sub/moved", "staged", "edited", "untracked")]
    assert codes == [None, None, "APPROVAL_UNAVAILABLE", "APPROVAL_UNAVAILABLE"]
    assert sorted(os.listdir(project.workspace)) == [".git", "edited", "sub", "untracked"]
    agent = Agent(project)
    assert agent.call("delete_file", path="edited").code is None
    assert not (project.workspace / "edited").exists()


def test_a_read_only_sandbox_holds_and_so_do_the_guards_for_a_tool_of_ones_own(project):
    write(project.workspace, {"a.txt": "a"})
    unchecked = {"name": "peek", "description": "Peek.", "executable": "bundled:files", "args": ["read", "a.txt"]}
    project.define(unchecked, use=["files"], sandbox={"mode": "read-only"})
    client = project.serve()
    assert client.call("read_file", path="a.txt").text == "1\ta\n"
    assert "read-only" in client.call("write_file", path="b.txt", content="b").text
    assert "read-only" in client.call("move_file", path="a.txt", to="b.txt").text
    assert "read-only" in client.call("delete_file", path="a.txt").text
    assert "of type `path`" in client.call("peek").text
    assert os.listdir(project.workspace) == ["a.txt"]
