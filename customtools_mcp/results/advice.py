"""Notes that tell a model what a finished program's output doesn't."""

import os
import re

from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.plan import Plan
from customtools_mcp.results import search_lines
from customtools_mcp.results.capture import Capture
from customtools_mcp.results.characters import decoded
from customtools_mcp.results.media import is_binary

_MOST_NAMES = 8
_ENDING_BYTES = 2048
_REPORT_BYTES = 1 << 15  # A test runner prints its summary after the error.
_NOT_SIGNED_IN = re.compile(
    r"""\b40[13]\b | unauthori[sz]ed | authenticat | credential | forbidden | access\ denied | api[ _-]?key
      | (?:log(?:ged)?|sign(?:ed)?)[ -]?in\b | password | \bauth\b
      | (?:no|missing|invalid|bad|needs?|requires?)\ (?:\w+\ ){0,2}(?:token|key|secret)
      | (?:token|key|secret)\ (?:\w+\ )?(?:missing|required|needed|unset|not\ set|not\ found)""",
    re.VERBOSE,
)
_ALSO_KNOWN_AS = {"gh": "github", "glab": "gitlab", "az": "azure", "psql": "pgpassword", "terraform": "tf"}
_DRAWN_OVER = "[rows may be missing: stdout had carriage returns, and only what follows a line's last is shown]"


def closing_notices(plan: Plan, capture: Capture, exit_code: int | None, failure: Failure | None) -> list[str]:
    notices = []
    if capture.stdout.has_drawn_over:
        start = capture.stdout.store.head(_ENDING_BYTES)
        if not is_binary(decoded(start + capture.stdout.store.tail(_ENDING_BYTES))):
            notices.append(_DRAWN_OVER)
    is_empty_search = plan.tool.executable == search_lines.PROGRAM and exit_code == search_lines.NO_MATCH
    if is_empty_search and not capture.stderr.store.size:
        notices.append(search_lines.NOTHING_FOUND)
    # A test runner's exit code 1 is a failure here, though its tool counts it as an answer.
    if plan.withheld and exit_code:
        is_failure = failure is not None and failure.code is Code.PROCESS_EXIT
        names = _missed_variables(plan, capture, is_failure=is_failure)
        if names:
            notices.append(_withheld_notice(names))
    return notices


def _missed_variables(plan: Plan, capture: Capture, *, is_failure: bool) -> list[str]:
    """Return the withheld variables whose absence could have made the program fail."""
    given = {credential.env for credential in plan.tool.credentials}
    withheld = [name for name in plan.withheld if name not in given and name not in plan.env]
    streams = (capture.stdout, capture.stderr)
    said = [decoded(stream.store.tail(_REPORT_BYTES)) for stream in streams]
    ending = "\n".join(text[-_ENDING_BYTES:] for text in said)
    if is_failure:
        said += [each[:_ENDING_BYTES] for each in plan.invocation.argv[1:100]]
        said.append(str(plan.tool.command))
    named = set(re.findall(r"\w+", " ".join(said)))
    if named.intersection(withheld) or not is_failure:
        return [name for name in withheld if name in named]

    program = os.path.basename(plan.invocation.script or plan.invocation.argv[0]).lower()
    words = {re.split(r"[-_.]", program)[0], plan.tool.name.partition("_")[0]}
    words |= {_ALSO_KNOWN_AS.get(word, word) for word in words}
    related = [name for name in withheld if name.lower().partition("_")[0] in words]
    if _NOT_SIGNED_IN.search(ending.lower()):
        return related or withheld
    return related


def _withheld_notice(names: list[str]) -> str:
    listed = ", ".join(names[:_MOST_NAMES])
    if len(names) > _MOST_NAMES:
        listed += f" and {len(names) - _MOST_NAMES} more"
    example = names[0] if len(names) == 1 else "NAME"
    remedy = f"the user can add `passEnv: [{example}]` to the tool"
    return f"[withheld from its environment as secret: {listed}. If it needs that, {remedy}]"
