"""Where credentials are kept: dotenv files and the system keyring."""

import io
import json
import os
import stat
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from types import ModuleType
from typing import NamedTuple

import anyio

from customtools_mcp import NAME
from customtools_mcp.failures import Refusal
from customtools_mcp.paths import without_waiting
from customtools_mcp.state.stamps import Stamp

_MAX_BYTES = 1 << 20
_PIPE_LOOK_SECONDS = 0.1  # macOS doesn't announce that a named pipe's writer has left.


class Dotenv(NamedTuple):
    text: str
    entries: Mapping[str, str]


_EMPTY = Dotenv("", {})


class CredentialsFile:
    """A dotenv file, or a named pipe through which a password manager serves one."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._dotenv = _EMPTY
        self._stamp: Stamp | None = None
        self._pipe_turn = anyio.Lock()  # Two readers would each get a part.

    def read(self) -> Dotenv:
        """Return what the file holds now. This never waits, so it refuses a pipe."""
        with self._explained():
            try:
                status = os.stat(self.path)
            except FileNotFoundError:
                return _EMPTY
            stamp = Stamp.of(status)
            if stamp != self._stamp:
                self._dotenv = _parse(_read_file(self.path, status))
                self._stamp = stamp if stamp.is_settled else None
            return self._dotenv

    async def fetch(self, seconds: float) -> Dotenv:
        """Return what the file holds now, waiting up to `seconds` if it is a pipe."""
        if not _is_pipe(self.path):
            return self.read()
        with self._explained(), anyio.move_on_after(seconds):
            async with self._pipe_turn:
                return _parse(await _read_pipe(self.path))
        raise Refusal(f"{self.path} is a named pipe, and gave no answer in {seconds:g} s")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise Refusal(f"{self.path} can't be read: it is not UTF-8") from None
        except OSError as error:
            raise Refusal(f"{self.path} can't be read: {error.strerror or error}") from None


def _is_pipe(path: str) -> bool:
    with suppress(OSError):
        return sys.platform != "win32" and stat.S_ISFIFO(os.stat(path).st_mode)
    return False


def _read_file(path: str, status: os.stat_result) -> bytes:
    if not stat.S_ISREG(status.st_mode):
        raise OSError("it is not a regular file")
    with open(path, "rb", opener=without_waiting) as file:
        return file.read(_MAX_BYTES + 1) or b""


async def _read_pipe(path: str) -> bytes:
    content = b""
    with open(path, "rb", buffering=0, opener=without_waiting) as pipe:
        while len(content) <= _MAX_BYTES:
            with anyio.move_on_after(_PIPE_LOOK_SECONDS) as look:
                await anyio.wait_readable(pipe.fileno())
            data = pipe.read(_MAX_BYTES)
            # A pipe also reads as ended before its writer has come.
            if data == b"" and (content or not look.cancelled_caught):
                break
            content += data or b""
    return content


@lru_cache(maxsize=32)
def _parse(content: bytes) -> Dotenv:
    if len(content) > _MAX_BYTES:
        raise OSError("it is larger than 1 MiB")
    return parse_dotenv(content.decode(json.detect_encoding(content)))


def parse_dotenv(text: str) -> Dotenv:
    from dotenv.parser import parse_stream

    text = io.StringIO(text, newline=None).read()
    bindings = parse_stream(io.StringIO(text))
    return Dotenv(text, {each.key: each.value or "" for each in bindings if each.key})


def from_keyring(ref: str) -> str | None:
    with _keyring() as keyring:
        value: str | None = keyring.get_password(NAME, ref)
        return value


def store_in_keyring(ref: str, value: str) -> None:
    with _keyring() as keyring:
        keyring.set_password(NAME, ref, value)


def delete_from_keyring(ref: str) -> None:
    if from_keyring(ref) is None:
        raise Refusal(f"the system keyring holds no {ref}")
    with _keyring() as keyring:
        keyring.delete_password(NAME, ref)


@contextmanager
def _keyring() -> Iterator[ModuleType]:
    import keyring

    try:
        yield keyring
    except keyring.errors.NoKeyringError:
        raise Refusal("this system has no keyring; use the environment or a `credentialsFile`") from None
    except Exception as error:  # Each back end raises its own kinds.
        raise Refusal(f"the system keyring can't be used: {error}") from None
