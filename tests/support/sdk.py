"""The SDK's own client, on either transport and in either protocol era."""

from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.project import COMMAND
from tests.support.raw_client import LEGACY, MODERN

every_connection = pytest.mark.parametrize(
    ("transport", "revision"),
    [(transport, revision) for transport in ("stdio", "http") for revision in (LEGACY, MODERN)],
)


@asynccontextmanager
async def connect(project, transport, revision, **options):
    options |= {"mode": "legacy" if revision == LEGACY else "auto", "cache": None}
    async with httpx2.AsyncClient(headers={"Authorization": "Bearer sesame"}, trust_env=False, timeout=60) as http:
        if transport == "stdio":
            arguments = project.serve_command[1:]
            server = StdioServerParameters(
                command=COMMAND[0], args=arguments, env=project.environment(), cwd=project.workspace
            )
        else:
            url, _ = project.serve_http(env={"CUSTOMTOOLS_TOKEN": "sesame"})
            server = streamable_http_client(url, http_client=http)
        async with Client(server, **options) as client:
            assert client.protocol_version == revision
            yield client
