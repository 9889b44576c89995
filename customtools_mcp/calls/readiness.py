"""`readyWhen` where there are no jobs, as in `test`. There, being ready is all that is asked."""

import anyio
import anyio.lowlevel

from customtools_mcp.calls.activity import Activity
from customtools_mcp.process.child import Child
from customtools_mcp.results.capture import Capture
from customtools_mcp.results.searching import Lookout, Regex


async def becomes_ready(child: Child, capture: Capture, activity: Activity, ready_when: str) -> bool:
    """Return at the first match in either stream, or with False when the program exits."""

    async def watch() -> None:
        await _first_match(capture, activity, Regex(ready_when))
        watching.cancel_scope.cancel()

    async with anyio.create_task_group() as watching:
        watching.start_soon(watch)
        await child.exited.wait()
        watching.cancel_scope.cancel()
    await anyio.lowlevel.checkpoint_if_cancelled()  # A timeout is not readiness.
    return not child.has_exited()


async def _first_match(capture: Capture, activity: Activity, finder: Regex) -> None:
    lookouts = {each: Lookout(each.store, finder) for each in (capture.stdout, capture.stderr)}
    while True:
        heard = activity.count
        for stream, lookout in lookouts.items():
            if await lookout.look(stream.unfinished_line()) is not None:
                return
        await activity.after(heard)
