"""What admission gives a call that may start."""

from collections.abc import Mapping
from typing import NamedTuple

from customtools_mcp.plans.plan import Plan
from customtools_mcp.results.redaction.redactor import Secrets
from customtools_mcp.sandbox.fence import Fence


class PreparedCall(NamedTuple):
    plan: Plan
    secrets: Secrets
    fence: Fence | None = None
    credentials: Mapping[str, str] = {}  # By ref.
    unconfined_because: str | None = None  # Why it has no fence, though its plan has a policy.

    @property
    def notices(self) -> tuple[str, ...]:
        if self.unconfined_because is None:
            return ()
        return (f"[sandbox: ran unconfined with the user's approval: {self.unconfined_because}]",)
