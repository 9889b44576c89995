"""The gate's life: fork a child that waits to become the program, answer its calls, and end with it.

All that needs no order is done before the order comes, since a call waits only for the rest.
"""

from __future__ import annotations

import _socket
import _thread
import ctypes
import errno
import fcntl
import os
import struct
import sys
import time

# ruff: noqa: E402
assert sys.platform == "linux"

from customtools_mcp.sandbox.linux.gate import kernel
from customtools_mcp.sandbox.linux.gate.calling_thread import WORKING_DIRECTORY, CallingThread, LeftToKernel
from customtools_mcp.sandbox.linux.gate.kernel import SeccompListener, libc
from customtools_mcp.sandbox.linux.gate.order import CANNOT_CONFINE, Order
from customtools_mcp.sandbox.linux.gate.rules import Rules, left_to_landlock
from customtools_mcp.sandbox.linux.gate.trapped_call import MustWait, Refused, TrappedCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import NoReturn

_SIGINT, _SIGPIPE, _SIGTERM, _SIGXFSZ = 2, 13, 15, 25  # The signal module is slow to import.
_MOST_REPORTS = 100
_CANNOT_START = 127


def main(channel_descriptor: int, lock: int) -> NoReturn:
    os.set_inheritable(channel_descriptor, False)
    os.set_inheritable(lock, False)
    # Undo Python's own settings. Process 1 gets no signal that it has no handler for.
    for number in (_SIGINT, _SIGPIPE, _SIGXFSZ):
        libc.signal(number, None)
    ours, theirs = _socket.socketpair()
    program = os.fork()
    if not program:
        _become_program(_confine_self(channel_descriptor, theirs))
    theirs.close()
    os.chdir("/")
    channel = Channel(channel_descriptor)
    listeners = ours.recvmsg(1, 64)[1]
    order = Order.read(ours.fileno())
    if order:
        listener = SeccompListener(struct.unpack("i", listeners[0][2])[0])
        _thread.start_new_thread(Supervisor(listener, Rules(order), channel, lock).serve, ())
    _see_to_the_end(program, order.grace if order else 0, channel)


def _confine_self(channel: int, gate: _socket.socket) -> Order:
    """Hand the gate this process's writes, then wait for the order, and pass that on too."""
    try:
        listener = struct.pack("i", kernel.trap_writes())
        gate.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener)])
        order = Order.read(channel)
        if order is None:
            os._exit(0)
        gate.sendall(order.encode())
        kernel.allow_writes_only_in(left_to_landlock(order))
    except OSError as error:
        _give_up(f"Landlock or seccomp can't be used: {error.strerror}", CANNOT_CONFINE)
    return order


def _become_program(order: Order) -> NoReturn:
    try:
        if order.umask >= 0:
            os.umask(order.umask)
        os.chdir(order.cwd)
        argv = _c_strings(order.argv)
        env = _c_strings([f"{name}={value}" for name, value in order.env.items()])
        # Unlike Python's, this one runs a script that has no `#!` line, as a shell would.
        kernel.checked(libc.execvpe(argv[0], argv, env))
    except OSError as error:
        _give_up(f"{order.argv[0]} could not be started: {error.strerror}", _CANNOT_START)
    os._exit(_CANNOT_START)


def _c_strings(texts: list[str]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * (len(texts) + 1))(*map(os.fsencode, texts))


def _give_up(message: str, code: int) -> NoReturn:
    os.write(2, os.fsencode(message + "\n"))
    os._exit(code)


def _see_to_the_end(program: int, grace: float, channel: Channel) -> NoReturn:
    """When process 1 exits, the kernel kills all that is left in the sandbox."""
    ended, status = os.wait()
    while ended != program:
        ended, status = os.wait()
    if not _others_end_within(grace):
        channel.report("")
        libc.kill(-1, _SIGTERM)
        _others_end_within(grace)
    code = os.waitstatus_to_exitcode(status)
    os._exit(code if code >= 0 else 128 - code)


def _others_end_within(seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    try:
        while time.monotonic() < deadline:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(0.002)
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return True
    return False


class Channel:
    """The way back to the server, which must never hold the gate up."""

    def __init__(self, descriptor: int) -> None:
        self._socket = _socket.socket(fileno=descriptor)
        self._reported: set[str] = set()

    def report(self, path: str) -> None:
        if path in self._reported or (path and len(self._reported) >= _MOST_REPORTS):
            return
        self._reported.add(path)
        record = os.fsencode(path) + b"\0"
        libc.send(self._socket.fileno(), record, len(record), _socket.MSG_DONTWAIT | _socket.MSG_NOSIGNAL)


class Supervisor:
    def __init__(self, listener: SeccompListener, rules: Rules, channel: Channel, lock: int) -> None:
        self._listener = listener
        self._rules = rules
        self._channel = channel
        self._lock = lock

    def serve(self) -> None:
        try:
            while True:
                self._serve_one()
        except BaseException as error:  # Or the program would wait for ever.
            _give_up(f"the sandbox's gate failed: {error!r}", CANNOT_CONFINE)

    def _serve_one(self) -> None:
        key, thread, number, values = self._listener.receive()
        name, places = kernel.TRAPPED[number]
        arguments = [WORKING_DIRECTORY if place == "c" else values[int(place)] for place in places]
        caller = CallingThread(thread, self._rules)
        call = TrappedCall(self._listener, key, caller, self._rules)
        # Another call's gate must not change a name between our judging it and our using it.
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        try:
            self._answer(key, caller, getattr(call, name), arguments)
        except MustWait as opening:
            _thread.start_new_thread(self._answer, (key, caller, call.open_existing, opening.args))
        finally:
            fcntl.flock(self._lock, fcntl.LOCK_UN)

    def _answer(self, key: int, caller: CallingThread, method: Callable[..., int], arguments: Sequence[object]) -> None:
        result: int | None
        try:
            result = method(*arguments)
        except Refused as refused:
            self._channel.report(refused.args[0])
            result = -errno.EACCES
        except FileNotFoundError:
            # Were the kernel to try, the name might exist by then, and Landlock would refuse it.
            result = -errno.ENOENT if caller.names_served_path() else None
        except (LeftToKernel, OverflowError):
            result = None
        except OSError as error:
            # The caller may have rights that the gate lacks, as to its own /proc.
            result = None if error.errno == errno.EACCES else -(error.errno or errno.EIO)
        caller.release()
        self._listener.answer(key, result)
