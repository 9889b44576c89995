"""The official Inspector, and the SDK's `mcp dev` and `mcp run`."""

import json
import os
import re
import signal
import socket
import subprocess
import sysconfig
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import browser  # noqa: F401
from tests.support.programs import need, need_node_package
from tests.support.project import COMMAND
from tests.support.raw_client import RawClient
from tests.support.waiting import PATIENCE_SECONDS

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def _activated_environment(monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]))


@pytest.fixture
def inspector():
    return need_node_package("@modelcontextprotocol/inspector").resolve()


def test_mcp_run_serves_a_call(project):
    client = RawClient([need("mcp"), "run", EXAMPLES / "mcp_dev.py"], cwd=project.workspace)
    project.callback(client.close)
    assert client.open()["serverInfo"]["name"] == "customtools-mcp"
    assert client.call("common_words", text="to be or not to be", count=1).text.strip() == "2 to"


def test_the_inspector_cli_lists_and_calls_a_tool(project, inspector):
    launcher = inspector / json.loads((inspector / "package.json").read_bytes())["bin"]["mcp-inspector"]
    entry = {"command": COMMAND[0], "args": [*COMMAND[1:], "serve", "--config", str(EXAMPLES / "tools.yaml")]}
    servers = project.folder / "servers.json"
    servers.write_text(json.dumps({"mcpServers": {"tools": entry}}))

    def inspect(*arguments):
        argv = ["node", launcher, "--cli", "--config", servers, "--server", "tools", "--method", *arguments]
        done = subprocess.run(argv, cwd=project.workspace, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    # With --strict it fails on a schema that some client would refuse.
    assert "common_words" in [tool["name"] for tool in inspect("tools/list", "--strict")["tools"]]
    result = inspect("tools/call", "--tool-name", "common_words", "--tool-arg", "text=to be or not to be", "count=1")
    assert result["content"][0]["text"].strip() == "2 to"


@pytest.fixture
def mcp_dev_url(project, inspector):
    """`mcp dev` runs npx and uv. Here both find what they need installed, and may fetch nothing."""
    need("npx")
    need("uv")
    (project.workspace / "node_modules").symlink_to(inspector.parents[1])
    (project.workspace / "uv.toml").write_text("offline = true\n")
    with socket.create_server(("127.0.0.1", 0)) as probe:  # The Inspector won't pick a free port itself.
        port = probe.getsockname()[1]
    settings = {
        "npm_config_offline": "true",
        "CLIENT_PORT": str(port),
        "MCP_SANDBOX_PORT": "0",
        "MCP_APP_ORIGIN_PORT": "0",
        "MCP_AUTO_OPEN_ENABLED": "false",
        "MCP_INSPECTOR_SECRET_STORE": "memory",
    }
    with subprocess.Popen(
        [need("mcp"), "dev", EXAMPLES / "mcp_dev.py"],
        cwd=project.workspace,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as dev:
        try:
            yield next(url[0] for line in dev.stdout if (url := re.search(rf"http://[\w.]+:{port}\S*", line)))
        finally:
            os.killpg(dev.pid, signal.SIGTERM)


@pytest.mark.posix
def test_mcp_dev_lists_and_calls_a_tool_in_the_browser(browser, mcp_dev_url):  # noqa: F811
    page = browser.new_page()
    page.goto(mcp_dev_url)
    page.get_by_role("switch", name="Connect or disconnect").press("Space")
    page.get_by_role("banner").get_by_text("Tools", exact=True).click()
    page.get_by_role("button", name="common_words").click()
    page.get_by_role("textbox", name="text", exact=True).fill("to be or not to be")
    page.get_by_role("button", name="Execute Tool").click()
    expect(page.get_by_text("2 to").first).to_be_visible(timeout=PATIENCE_SECONDS * 1000)
