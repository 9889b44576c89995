"""Times tunnels to a mock for the section `proxy`, which runs this in a network of its own."""

import asyncio
import json
import multiprocessing
import socket
import subprocess
import sys
from base64 import b64encode
from contextlib import ExitStack
from pathlib import Path

import psutil
import uvloop

from customtools_mcp.definitions.hosts import HostRule
from customtools_mcp.sandbox.network.proxy import Proxy
from tests.benchmarks import sandbox_runtime
from tests.benchmarks.server import Usage
from tests.benchmarks.timing import interleave, timed

MOCK = "203.0.113.7"
DOWNLOAD_BYTES = 200_000_000
BLOCK = memoryview(bytes(1_000_000))
BUFFER = bytearray(2**20)


def serve_mock(listener: socket.socket) -> None:
    """Sends each client as many bytes as it asks for."""
    while True:
        with listener.accept()[0] as client:
            size = int(client.recv(100))
            for start in range(0, size, len(BLOCK)):
                client.sendall(BLOCK[: size - start])


def serve_ours(proxy: Proxy, listener: socket.socket) -> None:
    async def serve() -> None:
        proxy.listen(listener)
        await asyncio.Event().wait()

    uvloop.run(serve())


def download(port: int | None, password: str, size: int) -> None:
    with socket.create_connection(("127.0.0.1", port) if port else (MOCK, 443)) as sock:
        if port:
            login = b64encode(f"call:{password}".encode()).decode()
            head = f"CONNECT {MOCK}:443 HTTP/1.1\r\nHost: {MOCK}\r\nProxy-Authorization: Basic {login}"
            sock.sendall(f"{head}\r\n\r\n".encode())
            assert sock.recv(1000).startswith(b"HTTP/1.1 200")
        sock.sendall(b"%d" % size)
        assert sum(iter(lambda: sock.recv_into(BUFFER), 0)) == size


def main(stack: ExitStack, peer_script: str, rounds: int) -> None:
    subprocess.run(["ip", "-batch", "-"], input=f"link set lo up\naddress add {MOCK} dev lo\n", text=True, check=True)
    proxy, listener = Proxy(), socket.create_server(("127.0.0.1", 0))
    password = stack.enter_context(proxy.pass_for([HostRule.parse(MOCK)], {})).password
    forking = multiprocessing.get_context("fork")
    forking.Process(target=serve_mock, args=[socket.create_server((MOCK, 443))], daemon=True).start()
    ours = forking.Process(target=serve_ours, args=[proxy, listener], daemon=True)
    ours.start()
    peer = stack.enter_context(subprocess.Popen(["node", peer_script, MOCK], stdout=subprocess.PIPE))
    stack.callback(peer.terminate)
    ports = {"ours": listener.getsockname()[1], sandbox_runtime.NAME: int(peer.stdout.readline()), "direct": None}

    def compare(size: int, repeats: int) -> dict[str, float]:
        trials = {name: timed(download, port, password, size, repeats=repeats) for name, port in ports.items()}
        return interleave(trials, rounds)

    connections = compare(1, repeats=30)
    usage = Usage(psutil.Process(ours.pid), Path())
    before = usage.reset_peak_memory()
    downloads = compare(DOWNLOAD_BYTES, repeats=1)
    print(json.dumps([connections, downloads, usage.peak_memory() - before]))


if __name__ == "__main__":
    with ExitStack() as stack:
        main(stack, sys.argv[1], int(sys.argv[2]))
