"""What admission gives a call that may start."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

from customtools_mcp.plans.plan import Plan
from customtools_mcp.results.redaction.redactor import Secrets
from customtools_mcp.sandbox.fence import Fence


class YesNeeded(Enum):
    """The yes that it takes to run without a whole sandbox."""

    THIS_RUN = auto()
    WORKSPACE = auto()


class PreparedCall(NamedTuple):
    plan: Plan
    secrets: Secrets
    fence: Fence | None = None
    credentials: Mapping[str, str] = {}  # By ref.
    unconfined_because: str | None = None  # Why it has no fence, though its plan has a policy.
    yes_needed: YesNeeded | None = None  # What it needs for that, if anything.
    approved_version: str | None = None  # Of the file that a person has agreed to lose.

    @property
    def notices(self) -> tuple[str, ...]:
        if self.yes_needed is None:
            return ()
        return (f"[sandbox: ran unconfined with the user's approval: {self.unconfined_because}]",)
