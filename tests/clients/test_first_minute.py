"""From an empty home folder to a served call, by the entry that each client would read."""

import os
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters

from customtools_mcp.cli import commands
from customtools_mcp.clients.known import CLIENTS
from tests.clients.reading import launch_of
from tests.support.programs import need


@pytest.mark.parametrize("client", CLIENTS)
async def test_the_entry_serves_a_call_from_the_root_folder_with_a_minimal_path(project, client):
    subprocess.run(["git", "init", "--quiet"], check=True)
    for words in (["init"], ["add", "--toolkit", "git"], ["install", client, "--workspace", "."]):
        done = CliRunner().invoke(commands, words, catch_exceptions=False)
        assert done.exit_code == 0, done.output

    (command, *args), env = launch_of(client)
    # A terminal client passes on a PATH that has git and bash. A desktop client has only the entry to go by.
    with_programs = os.pathsep.join(str(Path(need(program)).parent) for program in ("git", "bash"))
    minimal_path = os.defpath if CLIENTS[client].is_desktop else with_programs
    server = StdioServerParameters(command=command, args=args, env={"PATH": minimal_path, **env}, cwd=project.anchor)
    async with Client(server) as session:
        result = await session.call_tool("git_status", {})
    assert not result.is_error, result.content
    assert "tools.yaml" in result.content[0].text
