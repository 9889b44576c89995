"""Loading definitions without a server."""

import json
import textwrap
from pathlib import Path

from customtools_mcp.definitions.documents import read_document


def load(source):
    """A document from YAML text, bytes or JSON data."""
    if isinstance(source, str):
        source = textwrap.dedent(source).encode()
    return read_document(Path("tools.yaml"), source if isinstance(source, bytes) else json.dumps(source).encode())


def codes(source):
    return [diagnostic.code for diagnostic in load(source).diagnostics]


def only_diagnostic(source):
    (diagnostic,) = load(source).diagnostics
    return diagnostic


def only_tool(source):
    document = load(source)
    assert [each for each in document.diagnostics if each.severity == "error"] == []
    (declaration,) = document.declarations
    return declaration.definition.tool
