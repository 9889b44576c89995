"""Running the page's web server."""

import gc
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from customtools_mcp.definitions.sources import Sources
from customtools_mcp.failures import Refusal
from customtools_mcp.page.access import Access
from customtools_mcp.page.editor import Editor
from customtools_mcp.page.routes import application
from customtools_mcp.page.storage import Storage
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host
from customtools_mcp.web.gate import listen

ADDRESS = "127.0.0.1"


def serve_page(sources: Sources, workspace: Workspace, host: Host, port: int, announce: Callable[[str], None]) -> None:
    access = Access()
    with _listener(port, sources, Storage(host.folders)) as listener, suppress(KeyboardInterrupt):
        # A fragment is never sent in a request or a Referer.
        announce(f"http://{ADDRESS}:{listener.getsockname()[1]}/#{access.ticket}")
        editor = Editor(sources, workspace, host)  # It reads the files while the browser starts.
        gc.freeze()
        gc.enable()
        config = uvicorn.Config(application(editor, access), ws="none", log_level="warning", proxy_headers=False)
        uvicorn.Server(config).run([listener])


def _listener(port: int, sources: Sources, storage: Storage) -> socket.socket:
    """The last run's port if it is free, so that a tab which is still open can take the new link and carry on."""
    try:
        listener = listen(ADDRESS, port or storage.last_port(sources))
    except Refusal:
        if port:
            raise
        return listen(ADDRESS, 0)  # It isn't noted: the run that holds the usual port may have a tab open.
    storage.note_port(sources, listener.getsockname()[1])
    return listener
