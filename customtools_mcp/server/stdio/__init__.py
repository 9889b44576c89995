"""MCP over a pair of descriptors."""
