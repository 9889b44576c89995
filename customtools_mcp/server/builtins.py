"""The tools that the server brings itself. Their listings are brief, because every word costs the model context."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.model import Parameter


class Builtin(NamedTuple):
    description: str
    parameters: Mapping[str, Parameter]
    is_offered: Callable[[Snapshot], bool]
    read_only: bool = True
    # A parameter that takes a JSON object, which declared tools can't have. Clients may also send it as text.
    object_parameter: str | None = None


def _parameter(kind: Any, description: str | None = None, **limits: Any) -> Parameter:
    return Parameter.model_construct(type=kind, description=description, **limits)


def _has_jobs(snapshot: Snapshot) -> bool:
    return any(definition.tool.can_become_job for definition in snapshot.served.values())


_JOB_ID = {"job_id": _parameter("string", required=True)}

BUILTINS = {
    "custom_tools_search": Builtin(
        "Find the user's tools by keywords. Gives each one's description and input schema, for custom_tools_call.",
        {"query": _parameter("string", "What you want to do; empty lists all names", required=True)},
        lambda snapshot: snapshot.settings.defer_loading,
    ),
    "custom_tools_call": Builtin(
        "Call a tool that custom_tools_search found.",
        {"name": _parameter("string", required=True)},
        lambda snapshot: snapshot.settings.defer_loading,
        read_only=False,
        object_parameter="arguments",
    ),
    "job_output": Builtin(
        "Read a job, or output that was too long to show: its state and what is new since the last read.",
        {
            **_JOB_ID,
            "offset": _parameter("integer", "Read from this byte instead", min=0),
            "max_bytes": _parameter("integer", min=1, max=1_000_000),
            "search": _parameter("string", "Give only the lines that contain this text", max_length=1000),
            "wait_ms": _parameter("integer", "First wait this long for the job to end", min=0, max=600_000),
        },
        lambda snapshot: bool(snapshot.served),
    ),
    "job_kill": Builtin("Stop a job and all that it started.", _JOB_ID, _has_jobs, read_only=False),
    "job_list": Builtin("List the jobs and their states.", {}, _has_jobs),
    "custom_tools_schema": Builtin(
        "The format for declaring a new tool, with examples, the current tools and their load errors.",
        {},
        lambda snapshot: snapshot.settings.authoring,
    ),
    "custom_tools_propose": Builtin(
        "Validate a new tool's definition. Writes nothing: gives a command line with which the user can add it.",
        {"definition": _parameter("string", "YAML or JSON; see custom_tools_schema", required=True)},
        lambda snapshot: snapshot.settings.authoring,
    ),
}
