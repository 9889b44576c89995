"""`serve --shared`: handing this process's streams to the daemon, and waiting for its end."""

import os
import stat
import sys

from customtools_mcp import NAME
from customtools_mcp.daemon import address
from customtools_mcp.daemon.frames import Message

if sys.platform == "win32":
    from customtools_mcp.daemon.pipe_link import Link as Link
else:
    from customtools_mcp.daemon.socket_link import Link as Link

PATIENCE_SECONDS = 20  # A daemon greets once it has loaded, which takes long on a busy machine.
_STREAMS = (0, 1, 2)


def attach(options: list[str]) -> None:
    """Hand the client to the daemon, and end this process when the connection ends.

    This returns, with the streams unread, only if the process has to serve alone.
    """
    try:
        if not (_is_a_pipe(0) and _is_a_pipe(1)):
            raise OSError("stdin and stdout are not both pipes")
        umask = os.umask(0)
        os.umask(umask)
        request = {"options": options, "environ": dict(os.environ), "cwd": os.getcwd(), "umask": umask}
        link = _reach_daemon()
        link.send(request, _STREAMS)
    except OSError as error:
        _say(f"serving alone, because {error}")
        return
    farewell = _wait(link)
    link.close()
    if farewell.get("message"):
        _say(farewell["message"])
    if not farewell.get("declined"):
        os._exit(farewell["status"])


def _is_a_pipe(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def _reach_daemon() -> Link:
    identity = address.identity()
    name = address.file_name(identity)
    try:
        link = Link(os.path.join(address.likely_folder(), name), PATIENCE_SECONDS)
    except TimeoutError:
        raise OSError("the daemon does not answer") from None
    except OSError:
        link = Link(os.path.join(_start_daemon(), name), PATIENCE_SECONDS)
    if link.greeting["identity"] != identity:
        link.close()
        raise OSError("the daemon is another installation's")
    return link


def _start_daemon() -> str:
    """Start the daemon, and return its folder.

    A process in between starts it, so a client that kills its descendants doesn't find it.
    """
    import subprocess

    argv = [sys.executable, "-P", "-m", "customtools_mcp", "daemon", "start", "--print-folder"]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode != 0:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise OSError(reason.removeprefix("Error: "))
    return os.fsdecode(done.stdout)


def _wait(link: Link) -> Message:
    import signal  # Only now, when the client no longer waits for this process.

    def hang_up(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)  # A second signal doesn't wait for the daemon.
        try:
            link.hang_up()
        except OSError:
            return

    numbers = (signal.SIGINT, signal.SIGTERM)
    before = {number: signal.signal(number, hang_up) for number in numbers}
    try:
        return link.receive()
    except OSError:
        return {"status": 1, "message": "the daemon has died. Reconnect, and a new one starts"}
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _say(message: str) -> None:
    from customtools_mcp.server.log_writer import LogWriter

    stderr = LogWriter(2)
    stderr.write(f"{NAME}: {message}")
    stderr.flush()
