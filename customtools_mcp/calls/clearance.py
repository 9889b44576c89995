"""What admission gives a call that may start."""

from collections.abc import Mapping
from typing import NamedTuple

from customtools_mcp.plans.plan import Plan
from customtools_mcp.results.redaction import Secrets
from customtools_mcp.sandbox.fence import Fence


class Clearance(NamedTuple):
    plan: Plan
    secrets: Secrets
    fence: Fence | None = None
    credentials: Mapping[str, str] = {}  # By ref.
    notices: tuple[str, ...] = ()
