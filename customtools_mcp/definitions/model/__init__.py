"""The format. A key is declared here once; the JSON Schema, the reference and the page's help derive from it.

These models check shape only. pydantic skips cross-field validators once a field fails, so those rules are in `rules`.
"""

from customtools_mcp.definitions.model.base import VARIABLE_NAME, WITHOUT_NUL, Guard, Model, Timeout, Word, Words, key
from customtools_mcp.definitions.model.example import Example, Expectation
from customtools_mcp.definitions.model.network import Network
from customtools_mcp.definitions.model.output import Output
from customtools_mcp.definitions.model.parameter import Parameter
from customtools_mcp.definitions.model.piece import Piece
from customtools_mcp.definitions.model.settings import FileSettings, SandboxSettings, ServerSettings, Toolkit
from customtools_mcp.definitions.model.tool import (
    LOCK_NAME,
    PARAMETER_NAME,
    SANDBOX_MODES,
    TOOL_NAME,
    Choice,
    Condition,
    Credential,
    Execution,
    Mode,
    SandboxMode,
    SandboxSetting,
    Tool,
)

__all__ = [
    "LOCK_NAME",
    "PARAMETER_NAME",
    "SANDBOX_MODES",
    "TOOL_NAME",
    "VARIABLE_NAME",
    "WITHOUT_NUL",
    "Choice",
    "Condition",
    "Credential",
    "Example",
    "Execution",
    "Expectation",
    "FileSettings",
    "Guard",
    "Mode",
    "Model",
    "Network",
    "Output",
    "Parameter",
    "Piece",
    "SandboxMode",
    "SandboxSetting",
    "SandboxSettings",
    "ServerSettings",
    "Timeout",
    "Tool",
    "Toolkit",
    "Word",
    "Words",
    "key",
]
