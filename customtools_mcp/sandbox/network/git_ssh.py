"""Takes git's ssh through the proxy. It runs in the sandbox, with only the standard library.

`ssh COMMAND ARGUMENTS...` runs the person's own ssh command, with this file as its ProxyCommand.
`connect HOST PORT` is that ProxyCommand. It exists because `nc` can't give a proxy a password.
"""

import os
import shlex
import socket
import subprocess
import sys
import threading
from base64 import b64encode
from contextlib import suppress
from io import BufferedReader
from urllib.parse import urlsplit

_CHUNK_BYTES = 64 * 1024


def run_ssh(command: str, *arguments: str) -> None:
    command = command or _configured_command() or shlex.quote(os.environ.get("GIT_SSH") or "ssh")
    helper = shlex.join([sys.executable, "-I", "-S", __file__]).replace("%", "%%")
    option = f"ProxyCommand={helper} connect '%h' %p"
    os.execv("/bin/sh", ["sh", "-c", f'{command} "$@"', "ssh", "-o", option, *arguments])


def _configured_command() -> str:
    argv = ["git", "config", "core.sshCommand"]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True)
    return os.fsdecode(done.stdout).strip()


def connect(host: str, port: str) -> None:
    if host in os.environ["no_proxy"].split(","):
        connection = socket.create_connection((host, int(port)))
        incoming = connection.makefile("rb")
    else:
        connection, incoming = _tunnel(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=_send_input, args=[connection], daemon=True).start()
    for data in iter(lambda: incoming.read1(_CHUNK_BYTES), b""):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def _tunnel(target: str) -> tuple[socket.socket, BufferedReader]:
    proxy = urlsplit(os.environ["https_proxy"])
    login = b64encode(f"{proxy.username}:{proxy.password}".encode()).decode()
    head = f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\nProxy-Authorization: Basic {login}\r\n"
    connection = socket.create_connection((proxy.hostname, proxy.port or 80))
    connection.sendall(f"{head}\r\n".encode())
    incoming = connection.makefile("rb")
    status = incoming.readline()
    while incoming.readline().strip():
        pass
    if not status.startswith(b"HTTP/1.1 200"):
        sys.exit(incoming.read().decode(errors="replace").strip() or "The proxy hung up.")
    return connection, incoming


def _send_input(connection: socket.socket) -> None:
    with suppress(OSError):  # The other direction reports a broken connection.
        for data in iter(lambda: os.read(0, _CHUNK_BYTES), b""):
            connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    try:
        if sys.argv[1] == "ssh":
            run_ssh(*sys.argv[2:])
        else:
            connect(*sys.argv[2:])
    except OSError as error:
        sys.exit(f"customtools-mcp's sandbox: {error}")
