"""What a built-in tool is made of."""

from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.model import Parameter
from customtools_mcp.results.result import Result

if TYPE_CHECKING:
    from customtools_mcp.calls.caller import Caller
    from customtools_mcp.calls.pipeline import Connection

Condition: TypeAlias = Callable[[Snapshot], bool]


class Context(NamedTuple):
    """A handler's first argument. The others are the call's values, by name."""

    connection: "Connection"
    caller: "Caller"
    call_declared: Callable[[str, Mapping[str, Any], "Caller"], Awaitable[Result]]

    @property
    def snapshot(self) -> Snapshot:
        return self.connection.runner.snapshot


class Builtin(NamedTuple):
    handler: Callable[..., Awaitable[Result]]
    description: str
    parameters: Mapping[str, Parameter]
    is_offered: Condition
    read_only: bool = True
    answers_unlisted: bool = False
    listed_when: Mapping[str, Condition] = {}  # Parameters that are always taken, but not always listed.
    takes_json_as_text: str | None = None  # A text parameter that may also be sent as the JSON that it spells.

    def as_offered(self, snapshot: Snapshot) -> "Builtin":
        parameters = dict(self.parameters)
        for name, is_listed in self.listed_when.items():
            if not is_listed(snapshot):
                del parameters[name]
        return self._replace(parameters=parameters)


def parameter(kind: Any, description: str | None = None, **limits: Any) -> Parameter:
    return Parameter.model_construct(type=kind, description=description, **limits)
