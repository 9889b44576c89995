"""Running the page's web server."""

import gc
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from customtools_mcp.definitions.sources import Sources
from customtools_mcp.page.admission import Admission
from customtools_mcp.page.desk import Desk
from customtools_mcp.page.routes import application
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.state.host import Host
from customtools_mcp.web.gate import listen

HOST = "127.0.0.1"


def serve_page(sources: Sources, workspace: Workspace, host: Host, port: int, announce: Callable[[str], None]) -> None:
    admission = Admission()
    with listen(HOST, port) as listener, suppress(KeyboardInterrupt):
        # A fragment is never sent in a request or a Referer.
        announce(f"http://{HOST}:{listener.getsockname()[1]}/#{admission.ticket}")
        desk = Desk(sources, workspace, host)  # It reads the files while the browser starts.
        gc.freeze()
        gc.enable()
        config = uvicorn.Config(application(desk, admission), ws="none", log_level="warning", proxy_headers=False)
        uvicorn.Server(config).run([listener])
