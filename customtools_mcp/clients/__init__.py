"""Where each MCP client keeps its config, and how this server's entry gets in and out of it."""
