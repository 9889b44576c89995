"""This system's way for the daemon to be reached."""

import sys

if sys.platform == "win32":
    from customtools_mcp.daemon.pipe_listener import Listener, Visitor
else:
    from customtools_mcp.daemon.socket_listener import Listener, Visitor

__all__ = ["Listener", "Visitor"]
