"""The pipeline of one client's calls: admit each, run it or make it a job, and word its result."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from customtools_mcp.calls.admission import Admission
from customtools_mcp.calls.call import Call
from customtools_mcp.calls.caller import Caller, Deferred, Waiter
from customtools_mcp.calls.confining import Gap, WithoutSandbox
from customtools_mcp.calls.run import Run
from customtools_mcp.calls.runner import Runner
from customtools_mcp.catalog.snapshot import Entry
from customtools_mcp.failures import Failure, failure_from
from customtools_mcp.plans.planner import Planner
from customtools_mcp.results.outcome import Outcome
from customtools_mcp.results.redaction.redactor import Secrets
from customtools_mcp.results.result import Result
from customtools_mcp.results.wording import paced_result_of, refused
from customtools_mcp.state.host import Host


class Connection:
    def __init__(self, runner: Runner, host: Host, admission: Admission) -> None:
        self.runner = runner
        self.host = host
        self._admission = admission
        self._files = admission.files

    @classmethod
    @contextmanager
    def open(
        cls, runner: Runner, host: Host, *, trust_edits: bool, without_sandbox: WithoutSandbox
    ) -> Iterator["Connection"]:
        """Open a connection whose calls use this host's variables. Its jobs outlive the block."""
        admission = Admission(runner, host, trust_edits=trust_edits, without_sandbox=without_sandbox)
        connection = cls(runner, host, admission)
        try:
            with runner.catalog.subscribe(admission.adopt):
                yield connection
        finally:
            runner.jobs.forget(connection)

    @property
    def planner(self) -> Planner:
        return self._admission.planner

    @property
    def sandbox_gaps(self) -> Mapping[str, Gap]:
        """The tools that have met a missing or partial sandbox."""
        return self._admission.confinement.gaps

    def secrets(self) -> Secrets:
        """Return the secrets to hide in anything that doesn't belong to one call."""
        return self._admission.vault.secrets()

    async def call(self, name: str, arguments: Mapping[str, object], caller: Caller) -> Result:
        """Call a tool that is in the snapshot. This raises only Deferred and cancellation."""
        runner, waiter = self.runner, Waiter(caller)
        entry = runner.snapshot.entries[name]
        try:
            call = Call(entry.usable(name), arguments, caller.client)
        except Failure as failure:
            return refused(failure)
        notices = _notices_about(name, entry)

        run = outcome = None
        runner.begin(call)
        try:
            prepared = call.prepared = await self._admission.admit(call, caller, waiter)
            runner.starting(call, prepared.secrets)
            if prepared.plan.runs_in_server:
                outcome = await self._files.run(call, prepared)
                outcome.notices = notices
            else:
                run = Run(call, prepared, runner.sandbox, self.host)
                run.notices[:0] = notices
                job_notice = await self._run(run, waiter)
                if job_notice:
                    return job_notice
        except Deferred:
            runner.end(call, None)
            raise
        except Exception as error:
            call.stop(failure_from(error))
        except BaseException:
            call.cancel()
            self._end(call, self._outcome(call, run, notices), is_kept=False)
            raise
        if run:
            self._note_refused_hosts(run)
        outcome = outcome or self._outcome(call, run, notices)
        result = await paced_result_of(outcome, call.definition.tool)
        self._end(call, outcome, is_kept=result.job_id is not None)
        return result

    async def _run(self, run: Run, waiter: Waiter) -> Result | None:
        """Return when the program has ended, or with a notice when it has become a job."""
        handover = self.runner.handover
        if handover and handover.is_for(run):
            return await handover.run(run, waiter, self._end_job, self)
        await run.to_end(waiter, has_timeout=True, has_company=self.runner.has_company)
        return None

    def _outcome(self, call: Call, run: Run | None, notices: list[str]) -> Outcome:
        if run:
            return run.outcome()
        return Outcome(call.id, call.failure, duration_ms=call.elapsed_ms, notices=notices, secrets=self.secrets())

    def _note_refused_hosts(self, run: Run) -> None:
        # With no handover it is `test`, whose calls are never repeated.
        if run.plan.policy and self.runner.handover:
            refused = run.report.refused_hosts
            run.notices += self.runner.refused_hosts.note(run.call, run.plan, refused, run.outcome())

    def _end_job(self, run: Run) -> None:
        self._note_refused_hosts(run)
        self._end(run.call, run.outcome(), is_kept=True)

    def _end(self, call: Call, outcome: Outcome, *, is_kept: bool) -> None:
        self.runner.end(call, outcome)
        if is_kept:
            self.runner.jobs.keep(call.name, outcome, self)
        elif outcome.capture:
            outcome.capture.discard()


def _notices_about(name: str, entry: Entry) -> list[str]:
    if not entry.errors:
        return []
    why = entry.errors[0].headline()
    return [f"[this is the last good version of {name}; its file has an error: {why}]"]
