"""The daemon's listener on Windows: a named pipe that only its owner can open."""

import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio

from customtools_mcp import NAME
from customtools_mcp.daemon.frames import READ_BYTES, Message, framed, unframed
from customtools_mcp.state.writing import write_atomically

assert sys.platform == "win32"

import _winapi  # noqa: E402
import msvcrt  # noqa: E402
from multiprocessing.connection import PipeConnection  # noqa: E402

import pywintypes  # noqa: E402
import win32api  # noqa: E402
import win32pipe  # noqa: E402
import win32security  # noqa: E402

_REJECT_REMOTE_CLIENTS = 0x8


class Visitor:
    def __init__(self, handle: int, proof: str) -> None:
        self.descriptors: list[int] = []  # Whoever takes one out of here has to close it.
        self._pipe: PipeConnection[Any, Any] = PipeConnection(handle)
        self._pipe.send_bytes(proof.encode())

    def send(self, message: Message) -> None:
        """Send a message without waiting. It must be short, so that it always finds room."""
        self._pipe.send_bytes(framed(message))

    async def receive(self) -> Message:
        try:
            frame = await anyio.to_thread.run_sync(self._pipe.recv_bytes, abandon_on_cancel=True)
            message = unframed(frame)
            for handle in message.pop("handles"):
                self.descriptors.append(self._copy_from_front(handle))
        except (EOFError, pywintypes.error):
            raise ConnectionResetError("the front hung up") from None
        return message

    def _copy_from_front(self, handle: int) -> int:
        pid = win32pipe.GetNamedPipeClientProcessId(self._pipe.fileno())
        front = _winapi.OpenProcess(_winapi.PROCESS_DUP_HANDLE, False, pid)
        try:
            here = _winapi.GetCurrentProcess()
            copy = _winapi.DuplicateHandle(front, handle, here, 0, False, _winapi.DUPLICATE_SAME_ACCESS)
        finally:
            _winapi.CloseHandle(front)
        return msvcrt.open_osfhandle(copy, os.O_NOINHERIT)

    def close(self) -> None:
        while self.descriptors:
            os.close(self.descriptors.pop())
        self._pipe.close()


class Listener:
    def __init__(self, address: Path) -> None:
        name = f"{NAME}-{secrets.token_hex(16)}"
        self._address = address
        self._path = rf"\\.\pipe\{name}"
        self._proof = secrets.token_hex(16)
        self._content = f"{name}\n{self._proof}".encode()
        self._access = _owner_only()
        self._waiting = self._new_instance(_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)
        write_atomically(address, self._content, durable=False)

    async def accept(self) -> Visitor:
        while True:
            await anyio.to_thread.run_sync(self._wait_for_a_front, abandon_on_cancel=True)
            connected, self._waiting = self._waiting, self._new_instance()
            with suppress(OSError):
                return Visitor(connected, self._proof)

    def _wait_for_a_front(self) -> None:
        with suppress(OSError):  # It has left again, which the first write will show.
            connecting = _winapi.ConnectNamedPipe(self._waiting, overlapped=True)
            _winapi.WaitForSingleObject(connecting.event, _winapi.INFINITE)
            connecting.GetOverlappedResult(True)

    def _new_instance(self, flags: int = 0) -> int:
        pipe: Any = win32pipe.CreateNamedPipe(
            self._path,
            _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED | flags,
            _winapi.PIPE_TYPE_MESSAGE | _winapi.PIPE_READMODE_MESSAGE | _REJECT_REMOTE_CLIENTS,
            _winapi.PIPE_UNLIMITED_INSTANCES,
            READ_BYTES,
            READ_BYTES,
            0,
            self._access,
        )
        return int(pipe.Detach())

    def is_reachable(self) -> bool:
        try:
            return self._address.read_bytes() == self._content
        except OSError:
            return False

    def close(self) -> None:
        # In this order, a successor can't have written the file yet.
        if self.is_reachable():
            with suppress(OSError):  # A front is reading it.
                self._address.unlink()
        _winapi.CloseHandle(self._waiting)


def _owner_only() -> Any:
    """Make access rules that admit only this token's owner.

    An elevated token's owner is the administrators' group, so the same user's ordinary programs
    can't reach an elevated daemon.
    """
    security: Any = win32security
    token = security.OpenProcessToken(win32api.GetCurrentProcess(), security.TOKEN_QUERY)
    owner = security.ConvertSidToStringSid(security.GetTokenInformation(token, security.TokenOwner))
    access = security.SECURITY_ATTRIBUTES()
    access.bInheritHandle = False
    access.SECURITY_DESCRIPTOR = security.ConvertStringSecurityDescriptorToSecurityDescriptor(
        f"D:P(A;;GA;;;{owner})", security.SDDL_REVISION_1
    )
    return access
