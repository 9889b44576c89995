"""Finding the user's daemons, of whatever version, and stopping them. Usually there is one."""

from collections.abc import Iterator
from contextlib import closing, suppress

from customtools_mcp.daemon import address
from customtools_mcp.daemon.frames import Message
from customtools_mcp.daemon.front import PATIENCE_SECONDS, Link
from customtools_mcp.failures import Refusal
from customtools_mcp.state.folders import Folders

_FACTS = ("pid", "version", "startedAt", "clients", "jobs")


def running_daemons(folders: Folders) -> list[Message]:
    return [_facts(link) for link in _links(folders)]


def stop_daemons(folders: Folders) -> list[Message]:
    """Stop every daemon, wait until each has ended, and return what each said of itself."""
    stopped = []
    for link in _links(folders):
        with suppress(OSError):
            link.send({"stop": True})
            link.receive()
        stopped.append(_facts(link))
    return stopped


def _links(folders: Folders) -> Iterator[Link]:
    silent = []
    for file in sorted((folders.state / address.FOLDER).glob(f"*{address.SUFFIX}")):
        try:
            link = Link(str(file), PATIENCE_SECONDS)
        except TimeoutError:
            silent.append(file)
        except OSError:
            continue  # Its daemon was killed.
        else:
            with closing(link):
                yield link
    if silent:
        raise Refusal(f"the daemon at {silent[0]} does not answer; end its process, `customtools_mcp daemon run`")


def _facts(link: Link) -> Message:
    return {name: link.greeting[name] for name in _FACTS}
