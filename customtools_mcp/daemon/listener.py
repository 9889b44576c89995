"""The daemon's listener for this system: a Unix socket, or a named pipe."""

import sys

if sys.platform == "win32":
    from customtools_mcp.daemon.pipe_listener import Listener, Visitor
else:
    from customtools_mcp.daemon.socket_listener import Listener, Visitor

__all__ = ["Listener", "Visitor"]
