"""Tools on their way into a draft or out of one."""

import json
from collections.abc import Iterable
from typing import Any

from customtools_mcp.definitions.diagnostics import errors_among
from customtools_mcp.definitions.documents import Declaration
from customtools_mcp.definitions.edits.additions import read_addition
from customtools_mcp.definitions.schemas import export
from customtools_mcp.definitions.tree import to_json
from customtools_mcp.page.cards import source_of, tool_card, tools_of
from customtools_mcp.toolkits import summary_of, toolkit_files


def read_import(text: str) -> dict[str, Any]:
    document, diagnostics = read_addition("import", text.encode(errors="replace"))
    tools = [] if errors_among(diagnostics) else tools_of(document)
    return {
        "findings": [{**each.as_json(), "message": each.headline()} for each in diagnostics],
        "tools": [{**tool_card(tool), "source": source_of(tool, document)} for tool in tools],
    }


def list_toolkits() -> list[dict[str, str]]:
    files = toolkit_files().items()
    return [{"name": name, "summary": summary_of(file), "text": file.read_text("utf-8")} for name, file in files]


def export_text(tools: Iterable[Declaration], *, alone: bool) -> str:
    # An invalid tool goes out as it is written, so that no draft is ever trapped in the page.
    data = [
        export(each.definition.tool) if each.definition else to_json(each.node, keep_spelling=True) for each in tools
    ]
    return json.dumps(data[0] if alone else {"tools": data}, indent=2, ensure_ascii=False) + "\n"
