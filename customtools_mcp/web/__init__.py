"""What the MCP server and the settings page share when they listen on HTTP."""
