from customtools_mcp.definitions.rules.structure import explain, unknown_key

__all__ = ["explain", "unknown_key"]
