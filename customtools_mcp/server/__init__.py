"""MCP over stdio and HTTP. The only package that imports the SDK."""
