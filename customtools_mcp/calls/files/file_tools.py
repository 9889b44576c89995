"""Running one client's calls of `bundled:files`, which start no program."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from customtools_mcp.calls.approval import Preview
from customtools_mcp.calls.call import Call, Phase
from customtools_mcp.calls.files.actions import Actions, KnownVersion
from customtools_mcp.calls.prepared_call import PreparedCall
from customtools_mcp.failures import Code, Failure, Refusal, visible
from customtools_mcp.plans.plan import Plan
from customtools_mcp.results.capture import Capture
from customtools_mcp.results.outcome import Outcome
from customtools_mcp.state.host import Host

_ACTIONS = ("read", "list", "write", "replace", "move", "delete")


class FileTools:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._known: dict[str, KnownVersion] = {}

    async def preview(self, prepared: PreparedCall) -> Preview | None:
        """Return what to ask about, if the call would delete what nothing could bring back."""
        if prepared.plan.invocation.argv[1:2] != ("delete",):
            return None
        _, words, _ = _arguments_of(prepared.plan)
        with _as_failure(prepared.plan):
            version = await Actions(prepared, self._known, self._host).version_at_stake(*words)
        if version is None:
            return None
        shown = f"Git doesn't hold {visible(words[0])} as it is now, so it would be lost for good."
        return Preview(shown, version, prepared._replace(approved_version=version), must_ask=True)

    async def run(self, call: Call, prepared: PreparedCall) -> Outcome:
        """Raise Failure if the action fails, which then has changed no file."""
        tool, secrets = prepared.plan.tool, prepared.secrets
        name, words, options = _arguments_of(prepared.plan)
        action = getattr(Actions(prepared, self._known, self._host), name)
        call.enter(Phase.RUNNING)
        text = None
        with call.stoppable(tool.timeout_ms / 1000), _as_failure(prepared.plan):
            text = await action(*words, **options)
        if text is None:
            raise Failure(Code.TIMED_OUT, f"{call.name} was stopped after {tool.timeout_ms} ms")

        overflows: list[str] = []
        temp_folder = self._host.temp_folder
        capture = Capture(tool, secrets, background=False, on_limit=overflows.append, temp_folder=temp_folder)
        capture.stdout.write(f"{text}\n".encode(errors="replace"))
        capture.close(interrupted=False)
        for what in overflows:
            call.stop(Failure(Code.OUTPUT_LIMIT, f"{call.name} was stopped: its {what}"))
        return Outcome(call.id, call.failure, capture, 0, duration_ms=call.elapsed_ms, secrets=secrets)


def _arguments_of(plan: Plan) -> tuple[str, list[str], dict[str, Any]]:
    """Return the action, its words, and its `--name=value` options. No path starts with a dash."""
    name, *arguments = plan.invocation.argv[1:] or [""]
    if name not in _ACTIONS:
        raise Failure(Code.INVALID_CONFIG, f"`bundled:files` must start with one of {', '.join(_ACTIONS)}")
    words = []
    options = json.loads(plan.stdin or b"{}") if name == "replace" else {}
    for argument in arguments:
        if argument.startswith("--"):
            option, _, value = argument.removeprefix("--").partition("=")
            options[option] = value
        else:
            words.append(argument)
    return name, words, options


@contextmanager
def _as_failure(plan: Plan) -> Iterator[None]:
    try:
        yield
    except (Refusal, OSError, UnicodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        path = visible(next(iter(plan.paths), plan.tool.name))
        raise Failure(Code.INVALID_ARGUMENT, f"{path}: {reason}", "No file was changed.") from None
