"""Reading and writing a descriptor without holding up the event loop: by its callbacks if possible, else on a thread.

Each of these owns its descriptor. Its callback runs on the loop.
"""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

from customtools_mcp.server.stdio.wire import read_some, write_all


class PolledReader:
    def __init__(self, descriptor: int, on_data: Callable[[bytes], None]) -> None:
        self._descriptor = descriptor
        self._on_data = on_data
        self._loop = asyncio.get_running_loop()
        self._is_listening = False
        if sys.platform != "win32":
            os.set_blocking(descriptor, False)  # Another process that shares it may read first.

    def want_more(self) -> None:
        if not self._is_listening:
            self._loop.add_reader(self._descriptor, self._read)
            self._is_listening = True

    def pause(self) -> None:
        if self._is_listening:
            self._loop.remove_reader(self._descriptor)
            self._is_listening = False

    def close(self) -> None:
        self.pause()
        os.close(self._descriptor)

    def _read(self) -> None:
        with suppress(BlockingIOError):
            self._on_data(read_some(self._descriptor))


class ThreadedReader:
    def __init__(self, descriptor: int, on_data: Callable[[bytes], None]) -> None:
        self._on_data = on_data
        self._loop = asyncio.get_running_loop()
        self._is_reading = False
        self._orders: SimpleQueue[bool] = SimpleQueue()
        threading.Thread(target=self._read, args=[descriptor], daemon=True).start()

    def want_more(self) -> None:
        if not self._is_reading:
            self._is_reading = True
            self._orders.put(True)

    def pause(self) -> None:
        """It reads only once for each `want_more` anyway."""

    def close(self) -> None:
        self._orders.put(False)

    def _read(self, descriptor: int) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            while self._orders.get():
                self._loop.call_soon_threadsafe(self._deliver, read_some(descriptor))
        os.close(descriptor)

    def _deliver(self, data: bytes) -> None:
        self._is_reading = False
        self._on_data(data)


class PolledWriter:
    """What can't be delivered, because the other end has closed, counts as written."""

    def __init__(self, descriptor: int, on_written: Callable[[], None]) -> None:
        self._descriptor = descriptor
        self._on_written = on_written
        self._loop = asyncio.get_running_loop()
        self._unsent = bytearray()
        if sys.platform != "win32":
            os.set_blocking(descriptor, False)

    @property
    def backlog(self) -> int:
        return len(self._unsent)

    def write(self, data: bytes) -> None:
        if not self._unsent:
            data = data[self._write_some(data) :]
            if data:
                self._loop.add_writer(self._descriptor, self._go_on)
        self._unsent += data

    def close(self) -> None:
        if self._unsent:
            self._loop.remove_writer(self._descriptor)
        os.close(self._descriptor)

    def _go_on(self) -> None:
        del self._unsent[: self._write_some(self._unsent)]
        if not self._unsent:
            self._loop.remove_writer(self._descriptor)
        self._on_written()

    def _write_some(self, data: bytes | bytearray) -> int:
        try:
            return os.write(self._descriptor, data)
        except BlockingIOError:
            return 0
        except OSError:
            return len(data)


class ThreadedWriter:
    """What can't be delivered, because the other end has closed, counts as written."""

    def __init__(self, descriptor: int, on_written: Callable[[], None]) -> None:
        self.backlog = 0
        self._on_written = on_written
        self._loop = asyncio.get_running_loop()
        self._unsent: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._write, args=[descriptor], daemon=True).start()

    def write(self, data: bytes) -> None:
        self.backlog += len(data)
        self._unsent.put(data)

    def close(self) -> None:
        self._unsent.put(b"")

    def _write(self, descriptor: int) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            for data in iter(self._unsent.get, b""):
                with suppress(OSError):
                    write_all(descriptor, data)
                self._loop.call_soon_threadsafe(self._written, len(data))
        os.close(descriptor)

    def _written(self, size: int) -> None:
        self.backlog -= size
        self._on_written()
