"""Asking about the hosts that the proxy refused a failed call, when that call is repeated."""

from collections.abc import Sequence
from typing import NamedTuple

from customtools_mcp import NAME
from customtools_mcp.calls import approval
from customtools_mcp.calls.asking import Asker
from customtools_mcp.calls.call import Call
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.hosts import HostRule
from customtools_mcp.definitions.versions import file_settings_version, real_path, tool_version, used_versions
from customtools_mcp.failures import Code, Failure, visible
from customtools_mcp.plans.plan import Plan
from customtools_mcp.results.outcome import Outcome
from customtools_mcp.results.redaction.redactor import Secrets
from customtools_mcp.state import allowances
from customtools_mcp.state.allowances import Allowance
from customtools_mcp.state.approvals import Request
from customtools_mcp.state.folders import Folders

_MOST_HOSTS = 8  # In one question, so that a person reads them all.
_MOST_CALLS = 256
_OWN_FAILURES = (Code.PROCESS_EXIT, Code.PROCESS_SIGNALED, Code.TIMED_OUT)


class _Waiting(NamedTuple):
    hosts: list[Allowance]
    advice: str | None = None  # Once it turned out that nobody could be asked.


class RefusedHosts:
    """One for a runner. A yes is stored, and a no lasts as long as the server does."""

    def __init__(self, workspace: str, folders: Folders) -> None:
        self._workspace = workspace
        self._folders = folders
        self._waiting: dict[str, _Waiting] = {}  # By what the failed call ran.
        self._declined: set[Allowance] = set()

    def widen(self, definition: Definition, plan: Plan) -> Plan:
        """Add the hosts that a person has allowed for exactly this definition."""
        if not (plan.policy and _may_gain_hosts(plan)):
            return plan
        rules = list(plan.policy.hosts)
        for allowance in allowances.held(self._workspace, plan.tool.name, self._folders):
            rule = _single_host(allowance.host)
            if rule and allowance.given_for == _identity(definition):
                rules.append(rule)
        return plan._replace(policy=plan.policy._replace(hosts=tuple(rules)))

    async def ask(self, call: Call, plan: Plan, asker: Asker) -> bool:
        """Ask, if this repeats a call that failed. Return whether hosts were allowed."""
        if not self._waiting:
            return False
        key = _key_of(call, plan)
        waiting = self._waiting.get(key)
        if waiting is None or waiting.advice:
            return False
        hosts = self._open_among(waiting.hosts)
        if not hosts:
            return False
        try:
            await asker.ask_once(_request_for(hosts))
        except Failure as failure:
            if failure.code is Code.APPROVAL_REJECTED:
                self._declined.update(hosts)
            else:
                self._waiting[key] = _Waiting(hosts, failure.hint)
            return False
        return True

    def note(self, call: Call, plan: Plan, refused: Sequence[str], outcome: Outcome) -> list[str]:
        """Remember what an ended call was refused, and return what to tell the model."""
        if not (refused or self._waiting):
            return []
        key = _key_of(call, plan)
        earlier = self._waiting.pop(key, None)
        # A test runner's exit code 1 is a failure here, though its tool counts it as an answer.
        has_failed = outcome.exit_code or outcome.code in _OWN_FAILURES
        if not (refused and has_failed):
            return []
        if not _may_gain_hosts(plan):
            return ["[sandbox: a tool with credentials reaches only the hosts in its definition]"]
        wanted = self._wanted(call, plan, refused, outcome.secrets)
        hosts = self._open_among(wanted)[:_MOST_HOSTS]
        if not hosts:
            was_declined = not self._declined.isdisjoint(wanted)
            return ["[sandbox: the user chose not to allow that]"] if was_declined else []

        if len(self._waiting) >= _MOST_CALLS:
            del self._waiting[next(iter(self._waiting))]
        self._waiting[key] = _Waiting(hosts)
        if earlier and earlier.advice:
            return [f"[sandbox: only the user can allow {_names(earlier.hosts)}. {earlier.advice}]"]
        return [f"[sandbox: repeat this exact call, and the user is asked to allow {_names(hosts)}]"]

    def _wanted(self, call: Call, plan: Plan, refused: Sequence[str], secrets: Secrets) -> list[Allowance]:
        """A program chose these names, so only a plain host that shows no secret counts."""
        listed = plan.policy.hosts if plan.policy else ()
        identity = _identity(call.definition)
        wanted = []
        for name in refused:
            rule = _single_host(name)
            if rule and rule not in listed and secrets.hide(name) == name:
                wanted.append(Allowance(self._workspace, "host", identity, call.name, str(rule)))
        return list(dict.fromkeys(wanted))

    def _open_among(self, hosts: list[Allowance]) -> list[Allowance]:
        settled = self._declined.union(allowances.everywhere(self._folders))
        return [host for host in hosts if host not in settled]


def _may_gain_hosts(plan: Plan) -> bool:
    if plan.policy is None or plan.runs_in_server:
        return False
    return not (plan.policy.network or plan.tool.credential_refs)


def _single_host(name: str) -> HostRule | None:
    try:
        rule = HostRule.parse(name)
    except ValueError:
        return None
    return None if rule.is_wildcard or rule.is_local else rule


def _identity(definition: Definition) -> str:
    """A digest of all that decides what the tool runs, and of none of its prose."""
    file = real_path(definition.file)
    versions = [tool_version(definition, file), file_settings_version(definition.settings, file)]
    if definition.used_from:
        versions += used_versions(definition.tool.name, definition.used_from)
    return approval.digest(versions)


def _key_of(call: Call, plan: Plan) -> str:
    facts = plan.facts()
    what_runs = [facts.get(key) for key in ("argv", "batchFile", "cwd", "stdin", "env")]
    return approval.digest([_identity(call.definition), what_runs])


def _names(hosts: list[Allowance]) -> str:
    return ", ".join(allowance.host for allowance in hosts)


def _request_for(hosts: list[Allowance]) -> Request:
    tool, workspace = hosts[0].tool, visible(hosts[0].workspace)
    lines = [
        f"Let {tool} reach {visible(_names(hosts))}?",
        "Its last run tried to, was refused, and failed.",
        "With a yes, the tool could send the project there, and whatever else it can read.",
        f"A yes holds for this tool in {workspace}, until its definition changes "
        f"or you run `{NAME} trust --forget`. After a no, it runs as before.",
    ]
    return approval.request_to_allow(hosts, lines)
