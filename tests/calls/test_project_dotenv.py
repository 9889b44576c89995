"""A project's own dotenv files, which nobody declared. All secrets are made up."""

import os
import random
import sys

import pytest

from customtools_mcp.calls.secrets import Vault
from tests.support.project import python_tool
from tests.support.waiting import eventually

KEY = "sk_made_q8Zr2LmX7vTn4Kp9WbYc"
YES = {"action": "accept", "content": {"approve": True}}
TEXT = {"parameters": {"text": {"type": "string"}}, "args": [{"arg": "text"}]}
CAT = python_tool("print(open(sys.argv[1]).read())", "cat", **TEXT)


def watching(folder, hidden=()):
    vault = Vault({})
    vault.project.watch(str(folder.resolve()), str(folder.resolve()), lambda: hidden)
    return vault


@pytest.mark.parametrize("name", [".env", ".env.local", "prod.env", ".envrc", ".dev.vars"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_a_file_counts_as_people_save_it(tmp_path, name, encoding):
    (tmp_path / name).write_bytes("A_TOKEN=plain-words\r\n# café\r\nMODE=development\r\n".encode(encoding))
    assert watching(tmp_path).secrets().hide("plain-words development") == "[redacted:A_TOKEN] development"


@pytest.mark.parametrize("name", [".env.example", ".env.local.sample", "example.env", "env.py"])
def test_an_example_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text(f"API_KEY={KEY}")
    assert watching(tmp_path).secrets().hide(KEY) == KEY


def test_files_are_redacted_as_they_appear_and_change_and_programs_still_read_them(project):
    (project.workspace / "api").mkdir()
    reverse = python_tool("print(open('.env').read()[::-1])", "reverse")
    project.define(CAT, CAT | {"name": "api_cat", "cwd": "api"}, reverse)
    client = project.serve()
    assert client.call("cat", text=".env").code == "PROCESS_EXIT"
    for name, folder in (("cat", "."), ("api_cat", "api")):
        for value in (f"{name}-first", f"{name}-other"):
            (project.workspace / folder / ".env").write_text(f"API_KEY={value}")
            assert client.call(name, text=".env").text.strip() == "API_KEY=[redacted:API_KEY]"
    assert "cat-other" in client.call("reverse").text[::-1]


@pytest.mark.posix
def test_only_a_regular_file_that_is_not_hidden_is_read(tmp_path):
    folder, hidden, shared = tmp_path / "project", tmp_path / "hidden", tmp_path / "shared"
    folder.mkdir()
    hidden.write_text("A_TOKEN=hidden-value")
    shared.write_text("B_TOKEN=shared-value")
    os.mkfifo(folder / ".env")
    (folder / "folder.env").mkdir()
    for name, target in {"a": hidden, "b": shared, "loop": folder / "loop.env", "null": os.devnull}.items():
        (folder / f"{name}.env").symlink_to(target)
    secrets = watching(folder, [str(hidden.resolve())]).secrets()
    assert secrets.hide("hidden-value shared-value") == "hidden-value [redacted:B_TOKEN]"


def test_a_flood_of_entries_is_bounded_and_displaces_no_other_file(tmp_path):
    (tmp_path / ".env").write_text("".join(f"N{n}=x\n" for n in range(5000)) + f"API_KEY={KEY}\n")
    (tmp_path / "long.env").write_text("A=" + "a" * 3_000_000)
    (tmp_path / "blank.env").write_text("A=a" + " " * 200_000 + "b")
    vault, chance = watching(tmp_path), random.Random(1)
    for _ in range(5):
        lines = [f"T{n}_TOKEN={chance.randbytes(16).hex()}" for n in range(1000)]
        (tmp_path / "a.env").write_text("\n".join(lines))
        secrets = vault.secrets()
    assert len(vault.project.findings) <= 1500
    assert secrets.hide(f"{KEY} {lines[0]}") == "[redacted:API_KEY] T0_TOKEN=[redacted:T0_TOKEN]"


def test_a_file_that_holds_too_much_is_named_in_the_log(project):
    (project.workspace / ".env").write_text(f"API_KEY={KEY}\n" + "#" * 300_000)
    project.define(python_tool(f"print('{KEY}')"))
    client = project.serve()
    assert client.call("probe").text.strip() == "[redacted:API_KEY]"
    eventually(lambda: "holds too much" in str(client.log), "the warning")


def test_its_values_mask_nothing_in_a_question_or_in_the_history(project):
    (project.workspace / ".env").write_text("A_TOKEN=drop-everything\nB_TOKEN=in-the-preview\n")
    preview = [sys.executable, "-c", "print(open('.env').read())"]
    project.define(python_tool("print(sys.argv[1])", approval="always", approvalPreview=preview, **TEXT))
    client = project.serve(capabilities={"elicitation": {}})
    result = client.call_answering("probe", {"elicitation/create": YES}, text="drop-everything")
    questions = client.heard("elicitation/create")
    assert result.text.strip() == "[redacted:A_TOKEN]"
    assert ("in-the-preview" in str(questions), "[redacted" in str(questions)) == (True, False)
    client.close()
    assert "drop-everything" in project.run("history", "--json").stdout


def test_an_argument_that_holds_a_live_marker_is_refused(project):
    (project.workspace / ".env").write_text("API_KEY=test1234\nDB_PASSWORD=pw\n")
    project.define(python_tool("print(sys.argv[1])", **TEXT), python_tool("pass", "job", background="always"))
    client = project.serve()
    for marker in ("[redacted:API_KEY]", "[redacted:DB_PASSWORD]"):
        result = client.call("probe", text=f"key = '{marker}'")
        assert (result.code, marker in result.text) == ("INVALID_ARGUMENT", True)
    assert "stands for a secret" in client.call("job_output", job_id="[redacted:API_KEY]").text
    assert client.call("probe", text="[redacted:OTHER]").code is None


def test_a_password_that_is_the_name_of_its_user_is_hidden_only_in_its_place(tmp_path):
    url = "postgres://shop_app:shop_app@localhost/shop_app"
    (tmp_path / ".env").write_text(f"POSTGRES_PASSWORD=shop_app\nDATABASE_URL={url}\n")
    for vault in (watching(tmp_path), Vault({"DATABASE_URL": url})):
        shown = vault.secrets().hide(f"shop_app/x.py {url}")
        assert shown == "shop_app/x.py postgres://shop_app:[redacted:DATABASE_URL]@localhost/shop_app"


def test_a_withheld_variable_is_named_after_an_exit_code_that_counts_as_an_answer(project):
    failing = python_tool("os.environ['DB_PASSWORD']", successCodes=[0, 1])
    project.define(failing, python_tool("sys.exit(1)", "db_search", successCodes=[0, 1]))
    client = project.serve(env={"DB_PASSWORD": "made-up-value"})
    assert "passEnv: [DB_PASSWORD]" in str(client.call("probe").notes)
    assert "withheld" not in str(client.call("db_search").notes)
