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
ANSWER_SECONDS = 5  # One that has loaded, and is silent for this long, is suspended or stuck.
_LOOK_SECONDS = 2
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
        folder = _workspace_option(options)
        if folder and not os.path.isdir(folder):
            return  # `serve` says what is wrong.
        link, file = _reach_daemon(folder)
        link.send(request, _STREAMS)
    except OSError as error:
        _say(f"serving alone, because {error}")
        return
    farewell = _wait(link, file)
    link.close()
    if farewell.get("message"):
        _say(farewell["message"])
    if not farewell.get("declined"):
        os._exit(farewell["status"])


def _is_a_pipe(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


def _workspace_option(options: list[str]) -> str | None:
    """Find `--workspace` without the slow import of click. The daemon checks the answer."""
    folder = None
    words = iter(options)
    for word in words:
        if word == "--workspace":
            folder = next(words, None)
        elif word.startswith("--workspace="):
            folder = word.removeprefix("--workspace=")
    return folder


def _reach_daemon(folder: str | None) -> tuple[Link, str]:
    """Return a link to the workspace's daemon, and its address."""
    identity = address.identity(os.path.realpath(folder or os.curdir))
    name = address.file_name(identity)
    file = os.path.join(address.likely_folder(), name)
    try:
        link = Link(file, PATIENCE_SECONDS)
    except TimeoutError:
        raise
    except OSError:
        file = os.path.join(_start_daemon(folder), name)
        link = Link(file, PATIENCE_SECONDS)
    if link.greeting["identity"] != identity:
        link.close()
        raise OSError("another daemon has this one's address")
    return link, file


def _start_daemon(folder: str | None) -> str:
    """Start the daemon, and return its folder.

    A process in between starts it, so a client that kills its descendants doesn't find it.
    """
    import subprocess

    argv = [sys.executable, "-P", "-m", "customtools_mcp", "daemon", "start", "--print-folder"]
    if folder is not None:
        argv.append(f"--workspace={folder or os.curdir}")
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode != 0:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise OSError(reason.removeprefix("Error: "))
    return os.fsdecode(done.stdout)


def _wait(link: Link, file: str) -> Message:
    """Return the daemon's last message. Once the client has left, wait only while it answers."""
    import signal  # Only now, when the client no longer waits for this process.

    is_signalled = False

    def hang_up(*_: object) -> None:
        nonlocal is_signalled
        is_signalled = True
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)  # A second signal doesn't wait for the daemon.
        try:
            link.hang_up()
        except OSError:
            return

    numbers = (signal.SIGINT, signal.SIGTERM)
    before = {number: signal.signal(number, hang_up) for number in numbers}
    try:
        while True:
            try:
                return link.receive(_LOOK_SECONDS)
            except TimeoutError:
                if is_signalled or _input_has_ended():
                    _check_on_daemon(file)
    except TimeoutError:
        return {"status": 1, "message": f"the daemon does not answer. `{NAME} daemon stop` ends it"}
    except OSError:
        return {"status": 1, "message": "the daemon has died. Reconnect, and a new one starts"}
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _check_on_daemon(file: str) -> None:
    """Raise TimeoutError if it is suspended or stuck."""
    try:
        Link(file, ANSWER_SECONDS).close()
    except (FileNotFoundError, ConnectionError):
        return  # It is ending, which the link will show.


def _input_has_ended() -> bool:
    """Say whether the client has closed stdin. Nothing is read, since it is the daemon's."""
    if sys.platform == "win32":
        return False  # A look at the pipe would wait for the daemon's read of it.
    import select

    poller = select.poll()
    poller.register(0, select.POLLHUP | getattr(select, "POLLRDHUP", 0))
    return bool(poller.poll(0))


def _say(message: str) -> None:
    from customtools_mcp.server.log_writer import LogWriter

    stderr = LogWriter(2)
    stderr.write(f"{NAME}: {message}")
    stderr.flush()
