"""Turn the programs, scripts and shell snippets a person declares in YAML into MCP tools."""

__version__ = "0.3.0"

NAME = "customtools-mcp"
