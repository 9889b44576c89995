"""Exactly what a call will run. The preview, the approval's text and the approval's digest all derive from this."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from customtools_mcp.definitions.model import Tool
from customtools_mcp.plans.policy import Policy

# Stands in argv for the batch file, which gets its name only when the call starts.
BATCH_FILE = "<batch file>"

Quoting = Callable[[Sequence[str]], str]


class Batch(NamedTuple):
    content: bytes
    folder: str | None  # Where its private folder is made; None for the system's temp folder.


class Invocation(NamedTuple):
    """What a mode makes of a tool and its argv pieces."""

    argv: tuple[str, ...]
    variables: Mapping[str, str] = {}
    batch: Batch | None = None
    quoting: Quoting | None = None  # Windows: how argv becomes a command line, where the usual way is wrong.
    script: str | None = None


class Plan(NamedTuple):
    tool: Tool
    values: Mapping[str, object]  # The arguments as they were read, defaults included.
    invocation: Invocation
    cwd: str
    workspace: str
    stdin: bytes | None
    variables: Mapping[str, str]  # What the definition and the call set.
    env: Mapping[str, str]  # The child's whole environment, less its credentials.
    withheld: tuple[str, ...]
    policy: Policy | None  # None is unconfined.
    background: bool
    escalation: str | None = None  # Why a shell call wants more than its settings allow.

    def facts(self) -> dict[str, Any]:
        batch, policy = self.invocation.batch, self.policy
        return {
            "tool": self.tool.name,
            "argv": list(self.invocation.argv),
            **({"batchFile": batch.content.decode()} if batch else {}),
            "cwd": self.cwd,
            "stdin": None if self.stdin is None else self.stdin.decode("utf-8", "surrogateescape"),
            "env": {**self.variables, **{each.env: f"[redacted:{each.ref}]" for each in self.tool.credentials}},
            "withheld": list(self.withheld),
            "sandbox": policy.mode if policy else "danger-full-access",
            "network": policy.network if policy else True,
            "writable": list(policy.writable) if policy else [],
            "timeoutMs": None if self.background else self.tool.timeout_ms,
        }
