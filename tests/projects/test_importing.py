"""`add --from`: tasks become tools, none of the project's code runs, and no value becomes code."""

import json
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.failures import Refusal
from customtools_mcp.projects.importing import import_tasks
from customtools_mcp.projects.interpolation import VALUE, is_only_an_argument
from customtools_mcp.projects.tasks import PLAIN_WORD
from tests.support.definitions import load
from tests.support.programs import need
from tests.support.project import COMMAND
from tests.toolkits.shop import write

JUSTFILE = """\
stamp := `touch ran`

# Greet someone
greet who times="2" loud="false":
    @echo hello {{who}} {{times}} {{loud}}

[doc("Keep a note")]
note $text:
    @printf '%s\\n' "$text"

count $file:
    @wc -l < "$file"

check *names: (_each "first")
    @echo checking {{names}}

_each what:
    @echo {{what}}

span from=(stamp + "a") to="z":
    @echo {{from}} {{to}}

[confirm]
wipe:
    @echo wiped

logs svc:
    @echo docker compose logs {{svc}}

run program:
    {{program}} --help

report format="text":
    #!/usr/bin/env python3
    print("{{format}}")
"""

MAKEFILE = """\
STAMP := $(shell touch ran)
PYTHON ?= python3
WHO ?= world
PORT ?= 8000
DOCS = docs html
include more.mk

# Say hello,
# politely.
.PHONY: greet
greet:
\t@echo hello $(WHO)

serve: greet ## Serve the site
\t@echo $(PYTHON) $(PORT); $(PYTHON) --version >/dev/null

$(DOCS):
\t@echo $@
$(shell echo computed):
\t@echo $@
out/report.txt:
\ttouch $@
%.o: %.c
\tcc $<
define RULE
hidden:
endef
"""


def imported(folder, name, text, **others):
    write(folder, {name: text, **others})
    result = import_tasks(folder / name, folder, shutil.which("just"))
    assert load({"tools": list(result.tools.values())}).diagnostics == []
    return result


@pytest.mark.posix
def test_a_justfiles_recipes_run_with_typed_values(project):
    need("just")
    write(project.workspace, {"justfile": JUSTFILE, "two lines.txt": "a\nb\n"})
    added = project.run("add", "--from", "justfile")
    assert (added.returncode, (project.workspace / "ran").exists()) == (0, False)
    assert "Skipped run: the value of `program` could become code" in added.stderr
    assert "Skipped `format` of report" in added.stderr
    client = project.serve()
    tools = client.tools()
    assert [name for name in tools if name.startswith("just_")] == [
        f"just_{name}" for name in ("check", "count", "greet", "logs", "note", "report", "span", "wipe")
    ]
    greet = tools["just_greet"]
    assert (greet["description"], tools["just_note"]["description"]) == ("Greet someone", "Keep a note")
    assert [each["type"] for each in greet["inputSchema"]["properties"].values()] == ["string", "integer", "boolean"]
    assert client.call("just_greet", who="Ada", loud=True).text == "hello Ada 2 true\n"
    assert client.call("just_check", names=["a", "src/b.py"]).text == "first\nchecking a src/b.py\n"
    assert client.call("just_note", text="it's $(touch owned); fine").text == "it's $(touch owned); fine\n"
    assert client.call("just_count", file="two lines.txt").text.strip() == "2"
    assert client.call("just_span", **{"from": "b", "to": "c"}).text == "b c\n"
    assert client.call("just_span", to="c").code == "INVALID_ARGUMENT"
    assert client.call("just_logs", svc="db").text == "docker compose logs db\n"
    assert client.call("just_wipe").code == "APPROVAL_UNAVAILABLE"
    for value in ("$(touch owned)", "a; touch owned", "`touch owned`", "a\ntouch owned", "--help", "../x", "*"):
        assert client.call("just_greet", who=value).code == "INVALID_ARGUMENT"
    assert not (project.workspace / "owned").exists()


@pytest.mark.parametrize(
    "justfile",
    [
        "a v:\n  echo {{shell(v)}}",
        "a v:\n  sh -c {{quote(v)}}",
        'a $v:\n  eval "$v"',
        "a $LD_PRELOAD:\n  ls",
        'set positional-arguments\na v:\n  "$1" --help',
        "set export\na v:\n  $v",
        "a v: (_b v)\n_b w:\n  {{w}}",
        "a v: (_b (v + 'x'))\n_b w:\n  echo {{w}}",
        "a v w=shell(v):\n  echo {{w}}",
        'set shell := ["python3", "-c"]\na v:\n  print({{v}})',
        "a v:\n  watchexec {{v}}",
        "run +words:\n  ./in-the-environment {{words}}",
        "a cmd:\n  ./wrapper {{cmd}}",
    ],
)
def test_a_recipe_that_would_run_its_value_is_skipped(tmp_path, justfile):
    need("just")
    result = imported(tmp_path, "justfile", justfile + "\n")
    assert (result.tools, "could become code" in result.notes[0]) == ({}, True)


@pytest.mark.posix
def test_a_justfiles_modules_and_options(project):
    need("just")
    options = '[arg("name", long)]\n[arg("loud", long, value="yes")]\nhi name loud="no":\n  @echo {{name}} {{loud}}\n'
    write(project.workspace, {"app/justfile": "mod talk\n", "app/talk.just": options})
    assert project.run("add", "--from", "app/justfile").returncode == 0
    assert project.run("test", "just_app_talk_hi", '{"name": "Ada", "loud": true}').stdout == "Ada yes\n"


@pytest.mark.posix
def test_a_makefiles_targets_run_with_their_comments_and_variables(project):
    need("make")
    write(project.workspace, {"Makefile": MAKEFILE, "more.mk": "## deploy: Ship it\ndeploy:\n\t@echo shipped\n"})
    added = project.run("add", "--from", "Makefile")
    assert (added.returncode, (project.workspace / "ran").exists()) == (0, False)
    assert re.findall(r"Skipped (.*?): ", added.stderr) == [
        "$(PYTHON)",
        "$(shell echo computed)",
        "out/report.txt",
    ]
    assert {each["name"]: each["description"] for each in project.json("list")} == {
        "make_deploy": "Ship it",
        "make_greet": "Say hello, politely.",
        "make_serve": "Serve the site",
        "make_docs": "Run `make docs`: echo $@",
        "make_html": "Run `make html`: echo $@",
    }
    client = project.serve()
    assert client.call("make_greet").text == "hello world\n"
    assert client.call("make_greet", WHO="Ada").text == "hello Ada\n"
    assert client.call("make_serve", PORT=81).text == "hello world\npython3 81\n"
    assert client.call("make_greet", WHO="$(shell touch owned)").code == "INVALID_ARGUMENT"
    assert client.call("make_deploy").code == "APPROVAL_UNAVAILABLE"
    assert "Already there" in project.run("add", "--from", "Makefile").stderr


@pytest.mark.parametrize(
    "rest",
    [
        "a:\n\t$(V) x\n\techo $(V)",
        "RUN = $(V)\na:\n\techo $(V)\n\t$(RUN)",
        "a:\n\techo $(shell $(V))",
        "a:\n\techo $(V)\n\t$$V",
        "a:\n\t$(PYTHON) $(V)",
        "SHELL = python3\na:\n\tprint $(V)",
        "include $(shell pwd)/x.mk\na:\n\techo $(V)",
    ],
)
def test_a_variable_that_could_become_code_is_no_parameter(tmp_path, rest):
    assert "parameters" not in imported(tmp_path, "Makefile", f"V ?= x\n{rest}\n").tools["make_a"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_gives_the_same_tools(tmp_path, encoding):
    for name, text in {"Makefile": "# Test\ntest:\n\techo\n", "package.json": '{\n"scripts": {"a": "b"}}'}.items():
        clean = imported(tmp_path, name, text)
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert import_tasks(tmp_path / name, tmp_path, None) == clean


@pytest.mark.parametrize(
    ("lock_file", "manager"), [("none", "npm"), ("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")]
)
def test_scripts_run_by_the_manager_that_the_lock_file_names(tmp_path, lock_file, manager):
    scripts = {"//test": "Run the tests", "test": "a", "pretest": "b", "test:unit": "c", "test-unit": "d", "--x": "e"}
    scripts |= {"postinstall": "f", "dev": "g"}
    tools, notes = imported(tmp_path, "package.json", json.dumps({"scripts": scripts}), **{lock_file: ""})
    assert [(name, tool["executable"], tool["args"][1]) for name, tool in tools.items()] == [
        (f"{manager}_test", manager, "test"),
        (f"{manager}_test_unit", manager, "test:unit"),
        (f"{manager}_test_unit_2", manager, "test-unit"),
        (f"{manager}_dev", manager, "dev"),
    ]
    assert (tools[f"{manager}_test"]["description"], tools[f"{manager}_dev"]["background"]) == ("Run the tests", True)
    assert [note.partition(":")[0] for note in notes] == ["Skipped pretest, postinstall", "Skipped --x"]
    assert {tool["sandbox"] for tool in tools.values()} == {"inherit"}


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [("package.json", "{", "not valid JSON"), ("package.json", "[]", "JSON object"), ("tasks.txt", "", "not named")],
)
def test_a_file_that_cannot_be_read_is_refused_by_its_cause(tmp_path, name, text, words):
    with pytest.raises(Refusal, match=words):
        imported(tmp_path, name, text)


@pytest.mark.parametrize(
    "command",
    [
        "pytest V",
        "@uv run pytest -k V",
        "A=b cargo test --package=V | tee log",
        "cd x && ls 'V'",
        "python -m pytest V",
        "docker compose logs -f V",
        "kubectl logs V",
    ],
)
def test_a_value_may_be_an_argument(command):
    assert is_only_an_argument(command.replace("V", VALUE))


@pytest.mark.parametrize(
    "command",
    [
        *("V", "@V x", "./scripts/V.sh", "a; V", "a && V", "echo $(V)", "echo `V`", "if V; then a; fi", "A=b V"),
        *(
            "bash V",
            "python3 -m V",
            "uv run V",
            "npx V",
            "sudo V",
            "ssh host V",
            "docker exec app V",
            "docker run app V",
            "docker V",
            "docker compose V",
            "npm run V",
        ),
        *('sh -c "a; echo V"', "echo V | sh", "x=V; $x", "echo $((V))", "cat <<E\nV\nE", "a \\\n  && V", "eval echo V"),
    ],
)
def test_a_value_may_not_be_code_or_a_program(command):
    assert not is_only_an_argument(command.replace("V", VALUE))


@given(st.from_regex(PLAIN_WORD, fullmatch=True))
def test_a_plain_word_means_nothing_to_a_shell_and_stays_in_its_folder(word):
    assert not set(word) & set(" \t\n\"'`$&|;<>()[]{}*?!~#\\%=,@^")
    assert word[0] not in "-/"
    assert ".." not in word.split("/")


@given(st.lists(st.sampled_from([*"ab:=?#$(){}\t\n\\;%|. ", "define ", "endef", "include ", ".PHONY", "V ?= 1\n"])))
def test_any_makefile_gives_valid_tools(tmp_path_factory, parts):
    folder = tmp_path_factory.getbasetemp() / "any-makefile"
    assert all(name.startswith("make_") for name in imported(folder, "Makefile", "".join(parts)).tools)


@pytest.mark.parametrize(
    ("names", "sandbox", "approval"),
    [
        ("deploy publish release upload push docker-push deploy_prod", "danger-full-access", "always"),
        ("clean db-reset drop destroy", "inherit", "always"),
        ("ship lint build-release test-upload pushover", "inherit", None),
    ],
)
def test_only_its_own_name_takes_a_task_out_of_the_sandbox(tmp_path, names, sandbox, approval):
    tools = imported(tmp_path, "Makefile", f"{names}: _steps\n_steps:\n\tmake deploy\n").tools
    assert {(tool["sandbox"], tool.get("approval")) for tool in tools.values()} == {(sandbox, approval)}


def test_only_a_makefiles_rules_are_tasks(tmp_path):
    text = "vpath %.c src:lib\n$(info note: x)\nFORCE:\nMakefile: ;\ndb\\:migrate:\n\ttrue\n"
    result = imported(tmp_path, "Makefile", text)
    assert ({name: tool["args"] for name, tool in result.tools.items()}, result.notes) == (
        {"make_db_migrate": ["db:migrate"]},
        [],
    )


def test_a_packages_tasks_have_their_own_names_and_folder(project):
    write(project.workspace, {"Makefile": "html:\n\ttrue\n", "docs/Makefile": "html:\n\ttrue\n"})
    config = project.workspace / ".customtools"
    config.mkdir()
    for folder in (project.workspace, project.workspace / "docs"):
        subprocess.run([*COMMAND, "add", "--from", "Makefile", "--config", config], cwd=folder, check=True)
    tools = project.json("export", "--config", config)["tools"]
    assert [(tool["name"], tool.get("cwd")) for tool in tools] == [("make_html", None), ("make_docs_html", "docs")]


@pytest.mark.posix
def test_a_recipe_that_needs_a_confirmed_one_asks_and_then_runs(tmp_path):
    just = need("just")
    text = "mod db\nfresh: _first\n_first: db::wipe\nafter: && db::wipe\nlook: db::show\n"
    module = '[confirm("Sure?")]\nwipe:\n  @echo wiped\nshow:\n  @echo rows\n'
    tools = imported(tmp_path, "justfile", text, **{"db.just": module}).tools
    asking = [name for name, tool in tools.items() if tool.get("approval") == "always"]
    assert asking == ["just_after", "just_fresh", "just_db_wipe"]
    for name in asking:
        argv = [just, *tools[name]["args"]]
        assert subprocess.check_output(argv, cwd=tmp_path, stdin=subprocess.DEVNULL) == b"wiped\n"


@pytest.mark.parametrize(
    ("rule", "is_a_task"),
    [
        ("db.prune: ## Drop old rows", True),
        ("db.prune: up\n\t./prune\nup:", True),
        ("db/prune:\n\t./prune", True),
        ("db.prune: db.c\n\tcc -c db.c", False),
        ("db.prune:\n\ttouch db.prune", False),
        ("db.prune:\n\tmkdir -p $(@D)", False),
    ],
)
def test_a_dot_or_a_slash_does_not_make_a_target_a_file(tmp_path, rule, is_a_task):
    assert ("make_db_prune" in imported(tmp_path, "Makefile", rule).tools) == is_a_task


@pytest.mark.parametrize(
    ("top", "manager"),
    [
        ({"pnpm-workspace.yaml": "packages: [web]"}, "pnpm"),
        ({"package.json": '{"workspaces": ["web"]}', "yarn.lock": ""}, "yarn"),
        ({"package.json": '{"workspaces": ["web"], "packageManager": "yarn@4.0.0"}'}, "yarn"),
        ({"pnpm-workspace.yaml": "packages: [apps/*]"}, "npm"),
        ({"package.json": "{}", "yarn.lock": ""}, "npm"),
    ],
)
def test_a_monorepos_manager_wins_over_a_packages_stale_lock_file(tmp_path, top, manager):
    write(tmp_path, {**top, "web/package-lock.json": ""})
    result = imported(tmp_path, "web/package.json", '{"scripts": {"build": "a"}}')
    assert list(result.tools) == [f"{manager}_web_build"]
