"""Tools on their way into a draft or out of one."""

import json
from collections.abc import Iterable
from typing import Any

from customtools_mcp.definitions.diagnostics import errors_among
from customtools_mcp.definitions.documents import Declaration
from customtools_mcp.definitions.edits.additions import portable_export, read_addition
from customtools_mcp.definitions.tree import to_json
from customtools_mcp.definitions.use import toolkit_tools
from customtools_mcp.page.applying import tools_of
from customtools_mcp.page.cards import source_of, spelled, tool_card
from customtools_mcp.toolkits import summary_of, toolkit_files


def read_import(text: str) -> dict[str, Any]:
    document, diagnostics = read_addition("import", text.encode(errors="replace"))
    tools = [] if errors_among(diagnostics) else tools_of(document)
    return {
        "findings": [{**each.as_json(), "message": each.headline()} for each in diagnostics],
        "tools": [{**tool_card(tool), "source": source_of(tool, document)} for tool in tools],
    }


def list_toolkits() -> list[dict[str, Any]]:
    toolkits = []
    for name, file in toolkit_files().items():
        tools = [spelled(tool) for tool in toolkit_tools(name).values()]
        toolkits.append({"name": name, "summary": summary_of(file), "text": file.read_text("utf-8"), "tools": tools})
    return toolkits


def export_text(tools: Iterable[Declaration], *, alone: bool) -> str:
    data = [_exported(each) for each in tools]
    return json.dumps(data[0] if alone else {"tools": data}, indent=2, ensure_ascii=False) + "\n"


def _exported(declaration: Declaration) -> object:
    definition = declaration.definition
    if definition is None:  # It goes out as it is written, so that no draft is ever trapped in the page.
        return to_json(declaration.node, keep_spelling=True)
    return portable_export(definition)
