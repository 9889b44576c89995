"""From a prepared call to a program that has run: starting it, watching it, and judging how it ended."""

import math
import signal
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial

import anyio

from customtools_mcp import process
from customtools_mcp.calls.activity import Activity
from customtools_mcp.calls.call import Call, Phase
from customtools_mcp.calls.caller import Waiter
from customtools_mcp.calls.command import command_for
from customtools_mcp.calls.prepared_call import PreparedCall
from customtools_mcp.calls.readiness import becomes_ready
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.plan import Plan
from customtools_mcp.process.child import Child, Command, Sink
from customtools_mcp.results import search_lines
from customtools_mcp.results.advice import closing_notices
from customtools_mcp.results.capture import Capture
from customtools_mcp.results.cleaning import Cleaning
from customtools_mcp.results.outcome import Outcome
from customtools_mcp.results.output_file import OutputFile
from customtools_mcp.results.screen import Screen
from customtools_mcp.sandbox.backend import Sandbox
from customtools_mcp.sandbox.notices import denial, refused_hosts, taken_port
from customtools_mcp.sandbox.starter import Report
from customtools_mcp.state.host import Host

_DENIAL_BYTES = 8192  # How much of each stream's end the sandbox reads for signs of a denial.


class Run:
    def __init__(self, call: Call, prepared: PreparedCall, sandbox: Sandbox, host: Host) -> None:
        self.call = call
        self.plan = prepared.plan
        self.capture: Capture | None = None  # Once its program has started.
        self.notices = list(prepared.notices)
        self.activity = Activity()
        self._prepared = prepared
        self._sandbox = sandbox
        self.host = host
        self._child: Child | None = None
        self._output_file: OutputFile | None = None
        self._exit_code: int | None = None
        self._signal: str | None = None
        self._ends_at_ready = False
        self._report: Callable[[], Report] = Report  # Its sandbox's, while it runs.
        self._final_report: Report | None = None
        self._leftovers = ExitStack()  # What ends with its program.

    @property
    def report(self) -> Report:
        """What its sandbox has done to it, so far or in all."""
        return self._final_report or self._report()

    @property
    def was_approved(self) -> bool:
        """Whether a person had to allow this very run."""
        plan = self.plan
        return plan.needs_approval or bool(plan.escalation or self._prepared.unconfined_because)

    @cached_property
    def keyboard(self) -> anyio.Lock:
        """Held from an input until its reply."""
        return anyio.Lock()

    def type(self, keys: str) -> None:
        assert self._child is not None
        self._child.type(keys)

    def outcome(self) -> Outcome:
        """How it ended, or stands."""
        return Outcome(
            job_id=self.call.id,
            failure=self.call.failure,
            capture=self.capture,
            exit_code=self._exit_code,
            signal=self._signal,
            duration_ms=self.call.elapsed_ms,
            notices=self.notices + self._refusals_so_far(),
            secrets=self._prepared.secrets,
            file=self._output_file,
        )

    def _refusals_so_far(self) -> list[str]:
        fence = self._prepared.fence
        if fence is None:
            return []
        report = self._report()
        lines = denial(fence, report.refused_paths) if report.refused_paths else []
        return lines + refused_hosts(report.refused_hosts)

    def share_ports(self) -> None:
        """Let the person reach what it listens on, now that it is a job."""
        fence = self._prepared.fence
        if fence and fence.has_proxy and self._child:
            self._leftovers.enter_context(self._sandbox.ports.sharing(self._child.pid))

    def port_notices(self) -> list[str]:
        """For a job's page. A port that these don't name works by the time that they are read."""
        fence = self._prepared.fence
        if not (fence and fence.has_proxy and self._child):
            return []
        return [taken_port(port) for port in self._sandbox.ports.catch_up(self._child.pid)]

    async def to_end(
        self, waiter: Waiter | None, *, has_timeout: bool, has_company: bool, started: anyio.Event | None = None
    ) -> None:
        """Start the program and see it to its end. Raises Failure if it can't be started.

        Without a `waiter` it may become a job. With one, nobody can type into it or use it once ready.
        """
        plan = self.plan
        if plan.output_file:
            self._output_file = await OutputFile.watch(plan)
        with self._leftovers as leftovers:
            command = self._command(leftovers, on_terminal=plan.tool.interactive and waiter is None)
            child = process.child_for(command, grace=plan.tool.grace_ms / 1000, has_company=has_company)
            is_whole = False
            try:
                async with child:
                    capture = self._read(child, command)
                    self.call.enter(Phase.RUNNING)
                    if started:
                        started.set()
                    is_whole = await self._supervise(child, capture, waiter, has_timeout=has_timeout)
            finally:
                if self.capture:
                    self.capture.close(interrupted=not is_whole or (child.returncode or 0) < 0)
                    self._judge(child.returncode)
                    self._add_closing_notices(self.capture)

    def _command(self, leftovers: ExitStack, *, on_terminal: bool) -> Command:
        fence = self._prepared.fence
        try:
            command = command_for(self._prepared, self.host, leftovers)
            if on_terminal:
                command = process.on_terminal(command)
            if fence:
                confining = self._sandbox.confining(command, fence, self.host, self.call.note_host)
                command, self._report = leftovers.enter_context(confining)
        except OSError as error:
            message = f"the call's private folder could not be written: {error}"
            hint = "Check the free space and permissions of the temp folder and the state folder."
            raise Failure(Code.SPAWN_FAILED, message, hint) from None
        return command

    def _read(self, child: Child, command: Command) -> Capture:
        """The capture is made while the program loads, where it costs the call nothing."""
        plan = self.plan
        capture = Capture(
            plan.tool,
            self._prepared.secrets,
            background=plan.background,
            on_limit=partial(_stop_for_overflow, weakref.ref(self.call)),
            cleaner=_cleaner_for(plan, command),
            temp_folder=self.host.temp_folder,
        )
        stdout = partial(self._tell, capture.stdout.write)
        stderr = partial(self._tell, capture.stderr.write)
        child.read_into(stdout, stderr)
        self._child = child
        self.capture = capture
        return capture

    def _tell(self, sink: Sink, data: bytes) -> None:
        sink(data)
        self.activity.tell()

    async def _supervise(self, child: Child, capture: Capture, waiter: Waiter | None, *, has_timeout: bool) -> bool:
        """True if the program ended by itself. Otherwise it is about to be stopped."""
        call, tool = self.call, self.plan.tool
        try:
            with call.stoppable(tool.timeout_ms / 1000 if has_timeout else math.inf):
                if waiter is None:
                    await child.exited.wait()
                elif self.plan.background and tool.ready_when is not None:
                    self._ends_at_ready = await becomes_ready(child, capture, self.activity, tool.ready_when)
                else:
                    await waiter.wait(child.exited.wait, capture.latest_line)
            if self._ends_at_ready:
                self.notices.append("[it became ready, and was then stopped]")
                return False
            # A server that was suspended wakes to the deadline before it hears of the exit.
            if call.failure is None and child.has_exited():
                await self._settle(child)
                return call.failure is None
        except anyio.get_cancelled_exc_class():
            call.cancel()
            raise
        hint = None
        if tool.background is True:
            hint = "Ask for less work, or call it with run_in_background."
        call.stop(Failure(Code.TIMED_OUT, f"{call.name} was stopped after {tool.timeout_ms} ms", hint))
        return False

    async def _settle(self, child: Child) -> None:
        """Deal with what the program left running. Nothing may outlive its fence."""
        tool = self.plan.tool
        may_keep = tool.keep_children and self._prepared.fence is None
        if child.left_nothing() or (may_keep and child.returncode in tool.success_codes):
            child.spare()
            return
        with self.call.stoppable():
            if await child.settle():
                self._note_leftovers()

    def _note_leftovers(self) -> None:
        grace_ms = self.plan.tool.grace_ms
        self.notices.append(f"[processes that it left running were stopped after {grace_ms} ms]")

    def _judge(self, returncode: int | None) -> None:
        call = self.call
        if returncode is None or self._ends_at_ready:
            return
        if returncode < 0:
            self._signal = _signal_name(-returncode)
            call.stop(Failure(Code.PROCESS_SIGNALED, f"{call.name} was killed by signal {self._signal}"))
            return
        self._exit_code = returncode
        if returncode not in self.plan.tool.success_codes:
            call.stop(Failure(Code.PROCESS_EXIT, f"{call.name} exited with code {returncode}"))

    def _add_closing_notices(self, capture: Capture) -> None:
        failure, fence = self.call.failure, self._prepared.fence
        if fence:
            report, self._report = self._report(), Report
            self._final_report = report
            if report.stopped_leftovers:
                self._note_leftovers()
            streams = [capture.stderr, capture.stdout] if failure else [capture.stderr]
            ends = b"\n".join(stream.store.tail(_DENIAL_BYTES) for stream in streams)
            self.notices += self._sandbox.notices(fence, report, ends, failure)
        self.notices += closing_notices(self.plan, capture, self._exit_code, failure)


def _cleaner_for(plan: Plan, command: Command) -> Callable[[], Cleaning] | None:
    if command.terminal:
        return Screen
    return search_lines.SearchLines if plan.tool.executable == search_lines.PROGRAM else None


def _stop_for_overflow(weak_call: "weakref.ref[Call]", what: str) -> None:
    """Output may be kept long after its call, and must not keep the call's input alive."""
    call = weak_call()
    if call:
        call.stop(Failure(Code.OUTPUT_LIMIT, f"{call.name} was stopped: its {what}"))


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return str(number)
