"""The one way in which a call puts a question to a person."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from customtools_mcp.calls import approval
from customtools_mcp.calls.call import Call, Phase
from customtools_mcp.calls.caller import Caller
from customtools_mcp.failures import Code, Failure
from customtools_mcp.state import allowances
from customtools_mcp.state.approvals import Answer, Request
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.history import Approval

if TYPE_CHECKING:
    from customtools_mcp.calls.runner import Runner


class Asker:
    """Asks for one call. Each question returns after a yes, and raises Failure otherwise."""

    def __init__(self, call: Call, caller: Caller, runner: "Runner", folders: Folders) -> None:
        self._call = call
        self._caller = caller
        self._runner = runner
        self._folders = folders

    async def ask(self, request: Request, *, only_at_terminal: bool = False) -> Answer:
        with self._standing_aside():
            return await self._obtain(request, only_at_terminal=only_at_terminal)

    async def ask_once(self, request: Request) -> None:
        """Ask for a request's allowances, and store them. Calls made together share one yes."""
        with self._standing_aside():
            async with self._runner.asking_once:
                if set(request.allowances) <= set(allowances.everywhere(self._folders)):
                    self._call.note_stored_yes()
                    return
                await self._obtain(request, only_at_terminal=False)
                self._keep(request)

    async def _obtain(self, request: Request, *, only_at_terminal: bool) -> Answer:
        may_ask = self._runner.snapshot.settings.approval_via == "client" and not only_at_terminal
        self._call.approval = Approval.UNANSWERED
        try:
            answer = await approval.obtain(request, self._caller, self._folders, may_ask=may_ask)
        except Failure as failure:
            if failure.code is Code.APPROVAL_REJECTED:
                self._call.approval = Approval.REFUSED
            raise
        self._call.approval = Approval.AT_TERMINAL if answer.at_terminal else Approval.IN_CLIENT
        return answer

    def _keep(self, request: Request) -> None:
        try:
            for allowance in request.allowances:
                allowances.keep(allowance, self._folders)
        except OSError as error:
            message = f"the user's yes could not be stored in {self._folders.state}: {error.strerror}"
            hint = "Ask the user to mend the state folder."
            raise Failure(Code.APPROVAL_UNAVAILABLE, message, hint) from None

    @contextmanager
    def _standing_aside(self) -> Iterator[None]:
        """Later calls may pass this one while a person thinks."""
        self._call.enter(Phase.ASKING)
        self._runner.turns.advance()
        try:
            yield
        finally:
            self._call.enter(Phase.CLEARING)
