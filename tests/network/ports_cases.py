"""Ports that lead into and out of the Linux sandbox, and the hosts that its results name."""

import socket
import sys
import threading
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from tests.sandbox.conftest import backend, project_class  # noqa: F401
from tests.sandbox.harness import shell_like
from tests.support.programs import need
from tests.support.project import python_tool
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a private loopback")

ECHO = """
import socket
address, port = sys.argv[1], int(sys.argv[2])
family = socket.AF_INET6 if ":" in address else socket.AF_INET
with socket.create_server((address, port), family=family) as listener:
    print("listening", flush=True)
    while True:
        with listener.accept()[0] as connection:
            connection.sendall(connection.makefile("rb").read())
"""


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


ADDRESSES = ["127.0.0.1", pytest.param("::1", marks=pytest.mark.skipif(not has_ipv6(), reason="no IPv6 here"))]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def service(port, address="127.0.0.1"):
    """The person's own, which greets whoever connects."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET

    def greet():
        while True:
            try:
                connection, _ = listener.accept()
            except OSError:
                return
            with connection:
                connection.sendall(b"hello")

    with socket.create_server((address, port), family=family) as listener:
        thread = threading.Thread(target=greet)
        thread.start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def echoed(port, data=b"ping", address="127.0.0.1"):
    with socket.create_connection((address, port), timeout=20) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as stream:
            return stream.read()


def listening_at(port):
    """The addresses on the person's side."""
    found = psutil.net_connections("tcp")
    return {each.laddr.ip for each in found if each.status == "LISTEN" and each.laddr.port == port}


def tools(*network):
    parameters = {"address": {"type": "string"}, "port": {"type": "integer"}}
    args = [{"arg": "address"}, {"arg": "port"}]
    confined = {"sandbox": "workspace-write", "network": False}
    return [
        python_tool(
            ECHO, "dev", parameters=parameters, args=args, background="always", readyWhen="listening", **confined
        ),
        shell_like("plain", background=True, **confined),
        shell_like("listed", background=True, sandbox="workspace-write", network=list(network)),
    ]


@pytest.fixture(scope="module")
def listed():
    return free_port()


@pytest.fixture(scope="module")
def client(project_class, tmp_path_factory, listed):  # noqa: F811
    with project_class(tmp_path_factory.mktemp("site")) as site:
        site.define(*tools(f"localhost:{listed}"))
        yield site.serve()


@pytest.fixture
def start(client):
    def start(name, **arguments):
        reply = client.call(name, **arguments)
        assert reply.code is None, reply.text
        jobs.callback(client.call, "job_kill", job_id=reply.job_id)
        return reply

    with ExitStack() as jobs:
        yield start


@pytest.mark.parametrize("outside", ADDRESSES)
@pytest.mark.parametrize("inside", ADDRESSES)
def test_a_listed_port_leads_to_the_person_s_service(client, listed, inside, outside):
    with service(listed, outside):
        assert client.call("listed", command=f"cat </dev/tcp/{inside}/{listed}").text == "hello"


def test_no_other_port_does_and_nor_does_that_one_once_the_call_has_ended(client, listed):
    other = free_port()
    with service(listed), service(other):
        assert client.call("listed", command=f"cat </dev/tcp/127.0.0.1/{other}").code == "PROCESS_EXIT"
        assert client.call("plain", command=f"cat </dev/tcp/127.0.0.1/{listed}").code == "PROCESS_EXIT"


def test_one_call_s_end_does_not_close_the_port_for_another(client, start, listed):
    command = f"until [ -e go ]; do sleep 0.01; done; rm go; cat </dev/tcp/127.0.0.1/{listed}"
    with service(listed):
        job_id = start("listed", command=command, run_in_background=True).job_id
        client.call("listed", command="true")
        client.call("plain", command="touch go")
        assert client.call("job_output", job_id=job_id, wait_ms=20_000).text == "hello"


def test_a_job_does_not_hand_its_listed_port_back_out(client, start, listed):
    job_id = start("listed", command="sleep 60", run_in_background=True).job_id
    assert "taken" not in client.call("job_output", job_id=job_id).notes
    assert not listening_at(listed)


@pytest.mark.parametrize("inside", [*ADDRESSES, "0.0.0.0"])
def test_the_person_reaches_a_ready_job_on_the_loopback_alone(client, start, inside):
    port = free_port()
    job_id = start("dev", address=inside, port=port).job_id
    data = bytes(range(256)) * 20_000
    assert echoed(port, data) == data
    assert listening_at(port) == ({"127.0.0.1", "::1"} if has_ipv6() else {"127.0.0.1"})
    client.call("job_kill", job_id=job_id)
    assert not listening_at(port)


def test_a_port_opens_and_closes_with_nobody_reading_the_job(start):
    port = free_port()
    serve = f"import socket, time; s = socket.create_server(('', {port})); s.accept(); s.close(); time.sleep(60)"
    start("plain", command=f'{sys.executable} -c "{serve}"', run_in_background=True)
    eventually(lambda: listening_at(port), "the port to open")
    socket.create_connection(("127.0.0.1", port)).close()
    eventually(lambda: not listening_at(port), "the port to close")


def test_a_taken_port_is_named_on_its_own_job_s_page_until_it_is_free(client, start):
    port = free_port()
    bystander = start("plain", command="sleep 60", run_in_background=True).job_id
    with service(port):
        reply = start("dev", address="127.0.0.1", port=port)
        assert f"port {port} is taken" in reply.notes
        assert "taken" not in client.call("job_output", job_id=bystander).notes
        assert echoed(port, b"") == b"hello"
    assert "taken" not in client.call("job_output", job_id=reply.job_id).notes
    assert echoed(port) == b"ping"


def test_a_refused_host_is_named_and_the_advice_offers_hosts(client):
    reply = client.call("plain", command=f"{need('curl')} -sf https://api.example.test")
    assert reply.code == "PROCESS_EXIT"
    assert "`network` doesn't allow it: api.example.test]" in reply.text
    assert "a host or `localhost:PORT` in `network`" in reply.text
    assert "danger-full-access" not in reply.text


def test_a_job_s_page_names_it_and_killing_the_job_brings_no_advice(client, start):
    command = f"{need('curl')} -sS https://git.example.test:8443; echo tried; sleep 60"
    job_id = start("plain", command=command, run_in_background=True).job_id
    eventually(lambda: "git.example.test:8443]" in client.call("job_output", job_id=job_id).notes)
    client.call("job_kill", job_id=job_id)
    notes = client.call("job_output", job_id=job_id).notes
    assert notes.count("git.example.test:8443]") == 1
    assert "If that is the cause" not in notes


def test_a_port_closes_when_its_definition_stops_listing_it(project_class, tmp_path):  # noqa: F811
    port = free_port()
    greeted = f"cat </dev/tcp/127.0.0.1/{port}"
    with project_class(tmp_path) as site, service(port):
        site.define(*tools(f"localhost:{port}"))
        client = site.serve()
        client.call("listed", command="sleep 60", run_in_background=True)
        assert client.call("plain", command=greeted).text == "hello"
        site.define(*tools())
        eventually(lambda: client.call("plain", command=greeted).code == "PROCESS_EXIT", "the port to close")
