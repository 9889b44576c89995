"""The SDK's own client against real programs, on both transports and in both eras."""

import subprocess
from pathlib import Path

import anyio
import pytest
from mcp import MCPError

from tests.support.programs import need
from tests.support.project import gated_tool, python_tool, tool
from tests.support.sdk import connect, every_connection
from tests.support.waiting import is_alive

EXAMPLES = Path(__file__).parents[2] / "examples" / "tools.yaml"


@every_connection
async def test_git_and_ripgrep_on_a_real_repository(project, transport, revision):
    need("rg")
    subprocess.run([need("git"), "init", "-q"], cwd=project.workspace, check=True)
    (project.workspace / "notes.md").write_bytes(b"one\n--two\n")
    project.define(
        tool("status", executable="git", args=["status", "--short"], title="Status", readOnly=True),
        python_tool("print([1])", "numbers", output={"parse": "json", "schema": {"type": "array"}}),
        tool("off", executable="git", enabled=False),
        instructions="Prefer these tools.",
    )
    project.config.with_name("examples.yaml").write_bytes(EXAMPLES.read_bytes())
    project.config = project.config.parent
    async with connect(project, transport, revision) as client:
        listed = {each.name: each for each in (await client.list_tools()).tools}
        assert (listed["status"].title, listed["status"].annotations.read_only_hint) == ("Status", True)
        assert (client.instructions, "off" in listed) == ("Prefer these tools.", False)
        assert (await client.call_tool("status")).content[0].text == "?? notes.md\n"
        found = await client.call_tool("search_code", {"pattern": "--TWO", "ignore_case": "true", "path": "notes.md"})
        assert found.content[0].text == "2:--two\n"
        assert (await client.call_tool("numbers")).structured_content == {"result": [1]}
        assert (await client.call_tool("search_code", {"pattern": "x", "path": ".."})).is_error
        for name in ("off", "no_such_tool"):
            with pytest.raises(MCPError) as caught:
                await client.call_tool(name)
            assert caught.value.code == -32602


@every_connection
async def test_progress_arrives_and_a_cancel_stops_the_program(project, transport, revision):
    project.define(gated_tool())
    async with connect(project, transport, revision) as client:
        with anyio.fail_after(30), anyio.CancelScope() as calling:

            async def on_progress(_progress, _total, message):
                if message == "started":
                    calling.cancel()

            await client.call_tool("probe", progress_callback=on_progress)
        pid = project.started()
        with anyio.fail_after(30):
            while is_alive(pid):
                await anyio.sleep(0.01)
        project.let_go()
        assert not (await client.call_tool("probe")).is_error
