"""`install --http`, and where the token may go."""

import json
import stat

import pytest

from customtools_mcp.clients.known import CLIENTS
from tests.clients.reading import entry_in, installed_entry, user_file

TOKEN = "made-up-token"
URL = "http://127.0.0.1:8765/mcp"
HEADERS = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(autouse=True)
def _token(monkeypatch):
    monkeypatch.setenv("CUSTOMTOOLS_TOKEN", TOKEN)


@pytest.mark.parametrize(
    ("client", "keys"),
    [
        ("claude-code", {"type": "http", "url": URL, "headers": HEADERS}),
        ("cursor", {"url": URL, "headers": HEADERS}),
        ("vscode", {"type": "http", "url": URL, "headers": HEADERS}),
        ("codex", {"url": URL, "http_headers": HEADERS}),
        ("gemini", {"type": "http", "url": URL, "headers": HEADERS}),
        ("opencode", {"type": "remote", "url": URL, "headers": HEADERS, "oauth": False}),
        ("copilot", {"type": "http", "url": URL, "headers": HEADERS}),
        ("windsurf", {"url": URL, "headers": HEADERS}),
        ("cline", {"type": "streamableHttp", "url": URL, "headers": HEADERS}),
        ("zed", {"url": URL, "headers": HEADERS}),
        ("goose", {"type": "streamable_http", "uri": URL, "headers": HEADERS}),
    ],
)
def test_the_users_own_file_gets_the_url_and_the_token(install, client_home, client, keys):
    said = install(client, "--http")
    assert installed_entry(client) == keys | CLIENTS[client].defaults
    assert TOKEN not in said.output
    assert "customtools-mcp serve --http 8765" in said.stderr
    install(client, "--uninstall")
    assert list(client_home.iterdir()) == []


@pytest.mark.parametrize("client", ["claude-code", "cursor", "vscode", "codex", "gemini", "opencode", "copilot"])
def test_a_projects_file_only_names_the_variable(install, project, client):
    assert "with CUSTOMTOOLS_TOKEN set" in install(client, "--http", "--scope", "project").stderr
    text = (project / CLIENTS[client].project_files[-1]).read_text()
    assert TOKEN not in text
    assert "CUSTOMTOOLS_TOKEN" in json.dumps(entry_in(text, client))


def test_the_token_is_not_printed(install):
    assert TOKEN not in install("cursor", "--http", "--print").output


@pytest.mark.parametrize("client", ["codex", "goose", "cursor"])
def test_the_token_leaves_a_file_that_has_come_into_a_repository(install, client_home, client):
    install(client, "--http")
    with_token = installed_entry(client)
    (client_home / ".git").mkdir()
    install(client, "--http")
    assert TOKEN not in user_file(client).read_text()
    assert "CUSTOMTOOLS_TOKEN" in user_file(client).read_text()
    (client_home / ".git").rmdir()
    install(client, "--http")
    assert installed_entry(client) == with_token


@pytest.mark.posix
def test_a_file_linked_from_a_repository_of_dotfiles_gets_no_token(install, client_home):
    dotfiles = client_home / "dotfiles"
    (dotfiles / ".git").mkdir(parents=True)
    (client_home / ".cursor").symlink_to(dotfiles)
    install("cursor", "--http")
    assert installed_entry("cursor")["headers"] == {"Authorization": "Bearer ${env:CUSTOMTOOLS_TOKEN}"}


@pytest.mark.posix
def test_a_file_that_gets_the_token_is_closed_to_others(install):
    file = user_file("claude-code")
    file.write_text("{}")
    file.chmod(0o664)
    install("claude-code", "--http")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("address", "url"),
    [
        ("9000", "http://127.0.0.1:9000/mcp"),
        ("0.0.0.0:9000", "http://127.0.0.1:9000/mcp"),
        ("[::1]:9000", "http://[::1]:9000/mcp"),
        ("localhost:9000", "http://localhost:9000/mcp"),
    ],
)
def test_the_address_is_written_as_for_serve(install, address, url):
    install("cursor", "--http", address)
    assert installed_entry("cursor")["url"] == url


def test_an_entry_that_starts_a_program_is_not_overwritten(install):
    install("cursor")
    before = installed_entry("cursor")
    assert "remove it with --uninstall" in install("cursor", "--http", exit_code=1).stderr
    assert installed_entry("cursor") == before
