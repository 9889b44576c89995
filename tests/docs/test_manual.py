"""Every command and definition that the README and the manual show is run or validated."""

import re
import shlex
import subprocess
from pathlib import Path

import click
import pytest

from customtools_mcp.cli import MODULES, commands
from customtools_mcp.failures import Code
from tests.docs import tables
from tests.support.definitions import load
from tests.support.programs import need
from tests.support.project import COMMAND
from tests.support.raw_client import RawClient

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
every_page = pytest.mark.parametrize("page", PAGES)


def text_of(page):
    return PAGES[page].read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text_of(page))


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)])


def assert_usage_is_right(line):
    """Its command and options exist."""
    name, *words = shlex.split(line, comments=True)[1:]
    command = commands.get_command(click.Context(commands), name)
    if isinstance(command, click.Group) and words and words[0] in command.commands:
        command = command.commands[words[0]]
    assert command, line
    options = {option for parameter in command.params for option in parameter.opts}
    assert {word for word in words if word.startswith("--")} <= options, line


@pages_with("yaml")
def test_definitions_load_without_a_diagnostic(page, tmp_path, monkeypatch):
    # The file that the manual's example of `use` names.
    (tmp_path / "team").mkdir()
    (tmp_path / "team" / "go.yaml").write_text("{name: go_test, description: Test., executable: go}")
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    for block in blocks(page, "yaml"):
        if block.startswith("on:"):
            (tmp_path / "workflow.yml").write_text(block)
            subprocess.run([need("actionlint"), "workflow.yml"], cwd=tmp_path, check=True)
        else:
            document = load(block)
            assert document.diagnostics == [], block
            assert document.declarations or "sandbox" in document.server_settings, block


@pytest.mark.posix
@pages_with("sh")
def test_commands_run(page, project):
    git = [need("git"), "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    (project.workspace / "README.md").write_text("A project.\n")
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *step], cwd=project.workspace, check=True)
    if "daemon start" in text_of(page):
        project.callback(project.run, "daemon", "stop")
    for line in (line for block in blocks(page, "sh") for line in block.splitlines()):
        if re.match(r"customtools-mcp (serve|ui)\b", line):  # These don't end, and have tests of their own.
            assert_usage_is_right(line)
        elif line.startswith(("customtools-mcp ", "eval ")):
            done = subprocess.run([need("bash"), "-c", line], cwd=project.workspace, input=b"", capture_output=True)
            assert done.returncode == 0, (line, done.stdout, done.stderr)
        else:
            assert_runs_elsewhere(line)


def assert_runs_elsewhere(line):
    """CI runs the README's set-up lines as they stand; other tools' commands are run by tests/ecosystem or by hand."""
    if line.startswith("python3 -m venv"):
        assert line in (ROOT / ".ci" / "run").read_text()
    for path in re.findall(r"\b(?:examples|tests)[/.][\w/.]+", line):
        assert (ROOT / path).exists() or (ROOT / path.replace(".", "/")).exists(), line


@every_page
def test_commands_named_anywhere_exist(page):
    for line in re.findall(r"(?m)(?:`|^|run: |bin/)(customtools-mcp [a-z][^`\n]*)", text_of(page)):
        assert_usage_is_right(line)


@every_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", text_of(page)):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings], anchor


def test_the_key_tables_are_current():
    text = text_of("definitions.md")
    assert text == tables.with_current_tables(text), "run `python -m tests.docs.tables`"


def test_the_manual_names_every_page_command_and_code():
    assert [page for page in PAGES if page != "README.md" and f"docs/{page}" not in text_of("README.md")] == []
    assert [name for name in MODULES if f"`{name}" not in text_of("cli.md")] == []
    assert [code for code in Code if f"| `{code}` |" not in text_of("results.md")] == []
    source = "".join(file.read_text("utf-8") for file in (ROOT / "customtools_mcp").rglob("*.py"))
    diagnostics = set(re.findall(r'(?:Problem|Unreadable)\(\s*"(\w+)"', source))
    assert (len(diagnostics) > 20, [code for code in diagnostics if code not in text_of("definitions.md")]) == (
        True,
        [],
    )


def test_every_example_passes():
    for program in ("git", "rg", "python3", "bash", "pwsh"):
        need(program)
    done = subprocess.run([*COMMAND, "test", "--config", "examples"], cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.stdout.splitlines()[-1] == "7 passed, 0 failed, 0 skipped", done.stdout


def test_the_readmes_first_command_serves_the_examples(project):
    need("git")
    arguments = shlex.split(blocks("README.md", "sh")[0].partition("bin/customtools-mcp")[2])
    client = RawClient([*COMMAND, *arguments], cwd=ROOT)
    project.callback(client.close)
    client.open()
    assert client.call("git_version").text.startswith("git version")
