"""The proxy between real sockets and mocks. `test_proxy.py` runs these in a network of their own."""

import asyncio
import os
import resource
import socket
import subprocess
import time
from base64 import b64encode
from contextlib import ExitStack, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread

import psutil
import pytest
import uvloop
from anyio.from_thread import start_blocking_portal

from customtools_mcp.definitions.hosts import HostRule
from customtools_mcp.sandbox.network import dialling, passes, proxy

PUBLIC, PRIVATE = "203.0.113.7", "10.0.0.7"
NAMES = {"inner.wild.test": PRIVATE, "home.test": "127.0.0.1"}
ECHO, WEB, COMPANY = 7, 80, 3128
COMPANY_LOGIN = b"Basic " + b64encode(b"me:p@ss")
HEADS = []  # Of the requests that the mocks got.


class Echo(StreamRequestHandler):
    def handle(self):
        with suppress(OSError):
            for data in iter(self.rfile.read1, b""):
                self.wfile.write(data)


class Web(Echo):
    """It is the company's proxy too. It would keep the connection, and echoes a body."""

    def handle(self):
        head = b"".join(iter(self.rfile.readline, b"\r\n"))
        HEADS.append(head)
        if self.server.server_address[1] == COMPANY and COMPANY_LOGIN not in head:
            self.wfile.write(b"HTTP/1.1 407 Who\r\n\r\n" + head)
        elif head.startswith(b"CONNECT"):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\nbanner ")
            super().handle()
        else:
            length = int(head.partition(b"Content-Length: ")[2].partition(b"\r")[0] or 0)
            body = self.rfile.read(length) or b"hello"
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
            HEADS.extend(self.rfile.readlines())


class Mock(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024


@pytest.fixture(scope="module", autouse=True)
def _mocks():
    here = os.readlink("/proc/self/ns/net")
    assert os.environ.get("CUSTOMTOOLS_TEST_OUTER_NETWORK", here) != here, "run test_proxy.py instead"
    script = f"link set lo up\naddress add {PUBLIC} dev lo\naddress add {PRIVATE} dev lo\n"
    subprocess.run(["ip", "-batch", "-"], input=script, text=True, check=True)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))
    for port, handler in {ECHO: Echo, WEB: Web, COMPANY: Web}.items():
        Thread(target=Mock(("", port), handler).serve_forever, daemon=True).start()


class Rig(ExitStack):
    def __init__(self):
        super().__init__()
        self.proxy = proxy.Proxy()
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.port = self.listener.getsockname()[1]
        self.looked_up = []

    async def start(self):
        self.proxy.listen(self.listener)

    async def resolve(self, name, _label):
        self.looked_up.append(name)
        return [NAMES.get(name, PUBLIC)]

    def call(self, *hosts, **environ):
        return self.enter_context(self.proxy.pass_for(list(map(HostRule.parse, hosts)), environ))

    def send(self, data):
        sock = self.enter_context(socket.create_connection(("127.0.0.1", self.port), timeout=20))
        sock.sendall(data)
        return sock

    def ask(self, call, line, then=b""):
        sock = self.send(head(call, line) + then)
        if line.startswith("CONNECT"):
            sock.shutdown(socket.SHUT_WR)
        return rest(sock)

    def run(self, call, *argv, input=b"", **env):
        env = {"PATH": os.environ["PATH"], **env}
        env |= call.variables(self.port, env)
        return subprocess.run(argv, env=env, input=input, capture_output=True, timeout=30)


def head(call, line):
    login = b64encode(f"call:{call.password}".encode()).decode()
    return f"{line} HTTP/1.1\r\nHost: other.test\r\nProxy-Authorization: Basic {login}\r\n\r\n".encode()


def rest(sock):
    return b"".join(iter(lambda: sock.recv(65536), b""))


def status(answer):
    return int(answer.split()[1])


def sockets():
    return len(psutil.Process().net_connections())


@pytest.fixture(params=[asyncio.new_event_loop, uvloop.new_event_loop], ids=["asyncio", "uvloop"])
def rig(request, monkeypatch, caplog):
    HEADS.clear()
    before = sockets()
    with start_blocking_portal(backend_options={"loop_factory": request.param}) as portal:
        with Rig() as rig:
            monkeypatch.setattr(dialling, "_resolve", rig.resolve)
            portal.call(rig.start)
            yield rig
        rig.proxy.close()
        deadline = time.monotonic() + 10
        while sockets() > before:
            assert time.monotonic() < deadline, "a socket was left open"
            time.sleep(0.01)
    assert not caplog.get_records("call") + caplog.records


def test_a_tunnel_carries_early_bytes_and_a_half_close(rig):
    call = rig.call("a.test:7")
    answer = rig.ask(call, "CONNECT a.test:7", b"early")
    assert answer == b"HTTP/1.1 200 Connection established\r\n\r\nearly"
    assert (call.reached, call.refused, rig.looked_up) == (["a.test:7"], [], ["a.test"])


def test_an_unlisted_host_is_named_and_never_looked_up(rig):
    rig.call("b.test")
    call = rig.call("a.test")
    for line in ("CONNECT b.test:443", "GET http://b.test/", "CONNECT a.test:7"):
        assert b"isn't in this tool's `network` list" in rig.ask(call, line)
    assert (call.refused, call.reached, rig.looked_up) == (["b.test", "a.test:7"], [], [])


def test_the_refused_list_is_bounded(rig):
    call = rig.call()
    for number in range(passes.MOST_NOTED + 5):
        assert status(rig.ask(call, f"CONNECT n{number}.test:443")) == 403
    assert len(call.refused) == passes.MOST_NOTED


def test_what_a_name_leads_to_is_checked(rig):
    call = rig.call("*.wild.test", "home.test")
    assert b"leads to this machine" in rig.ask(call, "GET http://home.test/")
    assert b"leads to a private address" in rig.ask(call, "GET http://inner.wild.test/")
    assert not HEADS + call.refused + call.reached
    assert status(rig.ask(call, "GET http://outer.wild.test/")) == 200
    assert status(rig.ask(rig.call("*.wild.test", "inner.wild.test"), "GET http://inner.wild.test/")) == 200


def test_a_plain_request_is_the_only_one_on_its_connection(rig):
    call = rig.call("a.test")
    answer = rig.ask(call, "GET http://a.test/x?y", head(call, "GET http://b.test/"))
    assert answer.endswith(b"Connection: close\r\n\r\nhello")
    assert HEADS == [b"GET /x?y HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n"]


@pytest.mark.parametrize("options", [["--proxy-basic"], ["--proxy-anyauth"], ["--proxy-anyauth", "-p"]])
def test_curl_uploads_whenever_it_gives_the_password(rig, options):
    body = os.urandom(3_000_000)
    done = rig.run(rig.call("a.test"), "curl", "-qsS", *options, "--data-binary", "@-", "http://a.test", input=body)
    assert done.stdout == body, done.stderr


def test_the_end_of_a_call_closes_its_connections_and_its_password(rig):
    with rig.proxy.pass_for([HostRule.parse("a.test:7")], {}) as call:
        sock = rig.send(head(call, "CONNECT a.test:7"))
        assert status(sock.recv(100)) == 200
    assert rest(sock) == b""
    assert status(rig.ask(call, "CONNECT a.test:7")) == 407


def test_a_closed_port_is_explained(rig):
    assert b"a.test:9 can't be reached: Connection refused" in rig.ask(rig.call("a.test:9"), "CONNECT a.test:9")


def test_it_goes_through_the_persons_proxy(rig):
    url = f"http://me:p%40ss@company.test:{COMPANY}"
    call = rig.call("a.test", https_proxy=url, http_proxy=url)
    assert rig.ask(call, "CONNECT a.test:443", b"early").endswith(b"\r\n\r\nbanner early")
    assert rig.ask(call, "GET http://a.test/x").endswith(b"hello")
    assert status(rig.ask(call, "CONNECT b.test:443")) == 403
    assert status(rig.ask(call, "TRACE http://a.test/")) == 501
    assert [head.split()[1] for head in HEADS] == [b"a.test:443", b"http://a.test/x"]
    assert set(rig.looked_up) == {"company.test"}


@pytest.mark.parametrize("line", ["CONNECT a.test:443", "GET http://a.test/"])
def test_a_refusal_by_the_persons_proxy_is_told_in_our_words(rig, line):
    answer = rig.ask(rig.call("a.test", all_proxy=f"me:wrong@company.test:{COMPANY}"), line)
    assert answer.endswith(b"your own proxy answered 407 for a.test.\n")
    assert b"Basic" not in answer


@pytest.mark.parametrize("data", [b"\x16\x03\x01", b"nonsense\r\n\r\n", b"GET /" + b"x" * 500_000], ids=len)
def test_a_malformed_request_is_refused(rig, data):
    assert b"isn't well-formed HTTP" in rest(rig.send(data))


def test_a_slow_client_is_refused(rig, monkeypatch):
    monkeypatch.setattr(proxy, "HEAD_SECONDS", 0.05)
    assert status(rest(rig.send(b"CONNECT a.te"))) == 408


def test_a_thousand_silent_connections_harm_no_call(rig):
    silent = [rig.send(b"") for _ in range(1000)]
    assert status(rig.ask(rig.call("a.test"), "GET http://a.test/")) == 200
    assert status(rest(silent[0])) == 503


def test_a_thousand_tunnels_harm_no_other_call(rig):
    greedy = rig.call("a.test:7")
    tunnels = [rig.send(head(greedy, "CONNECT a.test:7")) for _ in range(1000)]
    statuses = [status(sock.recv(1000)) for sock in tunnels]
    assert set(statuses) == {200, 503}
    assert 200 <= statuses.count(200) <= 256
    assert status(rig.ask(rig.call("a.test"), "GET http://a.test/")) == 200


@pytest.mark.parametrize("setting", ["GIT_SSH_COMMAND", "GIT_SSH", "core.sshCommand"])
def test_git_runs_the_persons_ssh_with_our_proxy_command(rig, tmp_path, setting):
    ssh = tmp_path / "my ssh"
    ssh.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" > {tmp_path}/arguments\n")
    ssh.chmod(0o755)
    (tmp_path / ".gitconfig").write_text(f"[core]\nsshCommand = '{ssh}'\n" if "." in setting else "")
    env = {"HOME": str(tmp_path), setting: str(ssh) if setting == "GIT_SSH" else f"'{ssh}'"}
    call = rig.call("a.test:7")
    rig.run(call, "git", "ls-remote", "ssh://a.test:7/repository", **env)
    _, option, *_, host, _ = (tmp_path / "arguments").read_text().splitlines()
    assert host == "a.test"

    command = option.removeprefix("ProxyCommand=").replace("%p", "7")
    assert rig.run(call, "sh", "-c", command.replace("%h", "a.test"), input=b"hi").stdout == b"hi"
    assert b"b.test:7 isn't in" in rig.run(call, "sh", "-c", command.replace("%h", "b.test")).stderr
