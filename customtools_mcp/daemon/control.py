"""Finding the user's daemons, of whatever version and in whatever state, and stopping them."""

from collections.abc import Iterator
from contextlib import closing, suppress

import psutil

from customtools_mcp.daemon import address
from customtools_mcp.daemon.frames import Message, NoGreeting
from customtools_mcp.daemon.front import ANSWER_SECONDS, PATIENCE_SECONDS, Link
from customtools_mcp.ending import end_process
from customtools_mcp.failures import Refusal
from customtools_mcp.state.folders import Folders

# A daemon of 0.2.0 names no workspace, and one that doesn't answer tells nothing itself.
_FACTS = ("pid", "workspace", "version", "startedAt", "clients", "jobs")


def running_daemons(folders: Folders) -> list[Message]:
    return [facts for facts, _ in _daemons(folders)]


def stop_daemons(folders: Folders, workspace: str | None = None) -> list[Message]:
    """Stop every daemon, or one workspace's. Wait until each has ended, and return its facts."""
    stopped, stuck = [], []
    for facts, link in _daemons(folders):
        if workspace and facts["workspace"] != workspace:
            continue
        has_ended = link is not None and _ends_when_asked(link)
        if has_ended or _ends_when_signalled(facts["pid"]):
            stopped.append(facts)
        else:
            stuck.append(facts["pid"] or "of unknown id")
    if stuck:
        raise Refusal(f"daemon {stuck[0]} does not answer, and its process can't be ended from here")
    return stopped


def _daemons(folders: Folders) -> Iterator[tuple[Message, Link | None]]:
    for file in sorted((folders.state / address.FOLDER).glob(f"*{address.SUFFIX}")):
        try:
            link = Link(str(file), ANSWER_SECONDS)
        except NoGreeting as silence:
            yield _facts_from_outside(silence.pid), None
        except OSError:
            continue  # Its daemon was killed.
        else:
            with closing(link):
                yield {name: link.greeting.get(name) for name in _FACTS} | {"answers": True}, link


def _facts_from_outside(pid: int) -> Message:
    facts: Message = dict.fromkeys(_FACTS) | {"pid": pid, "answers": False}
    with suppress(psutil.Error):
        argv = _process_of(pid).cmdline()
        if argv[-3:-1] == ["daemon", "run"]:
            facts["workspace"] = argv[-1]
    return facts


def _ends_when_asked(link: Link) -> bool:
    try:
        link.send({"stop": True})
        link.receive(PATIENCE_SECONDS)
    except TimeoutError:
        return False
    except OSError:
        pass  # The link breaks when its process ends.
    return True


def _ends_when_signalled(pid: int) -> bool:
    try:
        return end_process(_process_of(pid))
    except psutil.Error:
        return False


def _process_of(pid: int) -> psutil.Process:
    """Raise unless it is a daemon. An id from another container names some other process here."""
    process = psutil.Process(pid)
    if "-m customtools_mcp daemon run" not in " ".join(process.cmdline()):
        raise psutil.NoSuchProcess(pid)
    return process
