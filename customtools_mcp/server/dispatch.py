"""From a tool's name to the declared tool or built-in that answers to it, and the one exit for every answer."""

import json
from collections.abc import Mapping
from typing import Any

from customtools_mcp.calls.caller import Caller, Deferred
from customtools_mcp.calls.pipeline import Connection
from customtools_mcp.calls.secrets import refuse_markers
from customtools_mcp.definitions.arguments import read_arguments, refuse_if_any
from customtools_mcp.definitions.diagnostics import nearest
from customtools_mcp.definitions.values import brief
from customtools_mcp.failures import Code, Failure, failure_from
from customtools_mcp.results.result import Result
from customtools_mcp.results.wording import refused
from customtools_mcp.server.builtins import BUILTINS
from customtools_mcp.server.builtins.entry import Builtin, Context


class UnknownTool(Failure):
    """An error of the protocol's, except inside `custom_tools_call`."""

    def __init__(self, message: str) -> None:
        super().__init__(Code.INVALID_ARGUMENT, message, "custom_tools_search finds tools.")

    def __str__(self) -> str:
        return self.message


class Dispatcher:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def call(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> Result:
        """Raises UnknownTool, Deferred or cancellation. Every other failure is a result.

        All that the server words for the model leaves through here, and is redacted here.
        """
        builtin = BUILTINS.get(name)
        snapshot = self._connection.runner.snapshot
        try:
            if builtin and (builtin.answers_unlisted or builtin.is_offered(snapshot)):
                result = await self._call_builtin(builtin, arguments, caller)
            else:
                result = await self._call_declared(name, arguments, caller)
        except UnknownTool as error:
            raise UnknownTool(self._connection.secrets().hide(error.message)) from None
        return await self._connection.secrets().paced_hide_result(result)

    async def _call_builtin(self, builtin: Builtin, arguments: Mapping[str, Any], caller: Caller) -> Result:
        name = builtin.takes_json_as_text
        if name and isinstance(arguments.get(name), dict | list):
            arguments = {**arguments, name: json.dumps(arguments[name], indent=2)}
        try:
            values, faults = read_arguments(builtin.parameters, arguments)
            refuse_if_any(faults)
            refuse_markers(arguments, self._connection.secrets())
            context = Context(self._connection, caller, self._call_declared)
            return await builtin.handler(context, **values)
        except Deferred:
            raise
        except Exception as error:
            return refused(failure_from(error))

    async def _call_declared(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> Result:
        snapshot = self._connection.runner.snapshot
        entry = snapshot.entries.get(name)
        if entry is None:
            guess = nearest(name, snapshot.served)
            advice = f". Did you mean {guess}?" if guess else ""
            raise UnknownTool(f"Unknown tool: {brief(name)}{advice}")
        if entry.state == "disabled":
            raise UnknownTool(f"Disabled tool: {brief(name)}")
        return await self._connection.call(name, arguments, caller)
