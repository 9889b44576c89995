"""A person's machine in a network of its own, where made-up names lead to mocks and nothing else exists."""

import glob
import socket
import ssl
import subprocess
import sys
import threading
from base64 import b64encode
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler
from socketserver import ThreadingTCPServer

import pytest

from tests.agents.desktop import Desktop
from tests.agents.network import Network
from tests.network import registries
from tests.support.programs import missing, need, need_bubblewrap, need_node_package
from tests.support.project import COMMAND
from tests.support.raw_client import RawClient
from tests.support.serving import is_running_test_shared
from tests.support.waiting import eventually

ADDRESS = "203.0.113.7"
NAMES = [f"{name}.example.test" for name in ("registry", "files", "git", "unlisted", "company")]
COMPANY_PROXY = "http://pat:made-up@company.example.test:3128"
CERTIFICATE_VARIABLES = "SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT NODE_EXTRA_CA_CERTS CARGO_HTTP_CAINFO"

# Runs inside the namespace, and listens on each port that the test names.
KEEPER = """
import socket, subprocess, sys
script = f"link set lo up\\naddress add {sys.argv[2]} dev lo\\n"
subprocess.run([sys.argv[1], "-batch", "-"], input=script, text=True, check=True)
test = socket.socket(fileno=0)
test.send(b"up")
for port in iter(lambda: test.recv(5), b""):
    with socket.create_server(("", int(port))) as listener:
        socket.send_fds(test, [b"!"], [listener.fileno()])
"""


class NamedNetwork(Network):
    def __init__(self, hosts_file):
        hosts_file.write_text(f"127.0.0.1 localhost\n{ADDRESS} {' '.join(NAMES)}\n")
        self._names = [need_bubblewrap(), "--dev-bind", "/", "/", "--ro-bind", hosts_file, "/etc/hosts"]
        unshare = [need("unshare"), "--map-current-user", "--keep-caps", "--net"]
        self._line, theirs = socket.socketpair()
        with theirs:
            self._keeper = subprocess.Popen([*unshare, sys.executable, "-c", KEEPER, need("ip"), ADDRESS], stdin=theirs)
        assert self._line.recv(2) == b"up"

    def listen(self, port=0):
        self._line.send(b"%d" % port)
        _, (descriptor,), _, _ = socket.recv_fds(self._line, 1, 1)
        return socket.socket(fileno=descriptor)

    def inside(self, argv):
        return super().inside([*self._names, "--", *argv])


class Files(SimpleHTTPRequestHandler):
    def __init__(self, connection, world):
        super().__init__(connection, ("", 0), world, directory=world.served)

    def do_GET(self):
        self.server.visited.add(self.headers["Host"])
        super().do_GET()

    def log_message(self, *_):
        pass


class CompanyProxy(BaseHTTPRequestHandler):
    """It wants a password, and hands a tunnel straight to that port's mock."""

    def do_CONNECT(self):
        if self.headers["Proxy-Authorization"] != "Basic " + b64encode(b"pat:made-up").decode():
            self.send_error(407)
            return
        self.server.tunnels.add(self.path)
        self.send_response(200)
        self.end_headers()
        self.server.mocks[int(self.path.rpartition(":")[2])](self.connection)

    def log_message(self, *_):
        pass


class World(Desktop):
    def __init__(self, folder):
        if sys.platform != "linux":
            pytest.skip("needs Linux, for a network of its own")
        super().__init__(folder / "home", folder / "workspace")
        self.folder = folder
        self.served = folder / "served"
        self.workspace.mkdir(exist_ok=True)
        self.network = self.enter_context(closing(NamedNetwork(folder / "hosts")))
        self.visited, self.tunnels = set(), set()
        self.mocks = {80: lambda connection: Files(connection, self), 443: self._https, 22: self._ssh}
        (folder / "passwd").write_text(f"pat:*:1000:1000::{folder}:/bin/sh\n")
        registries.publish(self.served)
        self.environment |= registries.SETTINGS
        self._make_certificates()

    def shell(self, script):
        """The person's own command, in the workspace."""
        with self.start([need("bash"), "-ec", script], stdout=subprocess.PIPE) as process:
            printed, _ = process.communicate()
        assert process.returncode == 0, printed
        return printed

    def put_on_path(self, *folders):
        self.environment["PATH"] = ":".join([*map(str, folders), self.environment["PATH"]])

    def use_pnpm(self):
        self.put_on_path(need_node_package("pnpm").resolve().with_name(".bin"))

    def serve(self, *arguments):
        if is_running_test_shared():
            arguments = ("--shared", *arguments)
            self.callback(self.run, "daemon", "stop")
        argv = self.network.inside([*COMMAND, "serve", *arguments])
        client = self.enter_context(closing(RawClient(argv, cwd=self.workspace, env=self.environment)))
        client.open()
        return client

    def open_mocks(self):
        for port, mock in self.mocks.items():
            self._listen(port, mock)

    def open_company_proxy(self):
        self._listen(3128, lambda connection: CompanyProxy(connection, ("", 0), self))
        self.environment |= {"https_proxy": COMPANY_PROXY, "http_proxy": COMPANY_PROXY}

    def start_postgres(self):
        """Return the path of its psql."""
        folders = glob.glob("/usr/lib/postgresql/*/bin") or missing("PostgreSQL")
        programs, data = max(folders), self.folder / "database"
        initdb = [f"{programs}/initdb", "--no-sync", "--auth=trust", "--locale=C", data]
        subprocess.run(self._as_pat(initdb), check=True, capture_output=True)
        argv = self._as_pat([f"{programs}/postgres", "-D", data, "-k", "", "-F"])
        server = self.enter_context(self.start(argv, stdout=subprocess.DEVNULL))
        self.callback(subprocess.run, self._as_pat([f"{programs}/pg_ctl", "stop", "-sD", data, "-m", "immediate"]))
        ready = f"{programs}/pg_isready -h 127.0.0.1 -U pat || true"
        eventually(lambda: server.poll() is None and "accepting" in self.shell(ready), "PostgreSQL")
        return f"{programs}/psql"

    def _as_pat(self, argv):
        """PostgreSQL won't run as root, and sshd would want to change user."""
        user = ["--unshare-user", "--uid", "1000", "--gid", "1000", "--ro-bind", self.folder / "passwd", "/etc/passwd"]
        return [need_bubblewrap(), "--dev-bind", "/", "/", *user, "--", *argv]

    def _listen(self, port, mock):
        def handle(connection, *_):
            with suppress(OSError):
                mock(connection)

        server = ThreadingTCPServer(("", port), handle, bind_and_activate=False)
        server.daemon_threads = True
        server.socket.close()
        server.socket = self.enter_context(self.network.listen(port))
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        self.callback(server.shutdown)

    def _https(self, connection):
        with self._tls.wrap_socket(connection, server_side=True) as secured:
            Files(secured, self)
            secured.unwrap()

    def _ssh(self, connection):
        settings = [f"AuthorizedKeysFile={self.workspace}/deploy_key.pub", "StrictModes=no"]
        argv = [need("/usr/sbin/sshd"), "-ie", "-f", "/dev/null", "-h", self.folder / "host_key"]
        argv += [f"-o{setting}" for setting in settings]
        subprocess.run(self._as_pat(argv), stdin=connection, stdout=connection)

    def _make_certificates(self):
        need("openssl")
        authority = self.workspace / "authority.pem"
        new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        self.shell(f"""
            cd ..
            {new} -subj /CN=Scratch -keyout authority.key -out {authority} -addext keyUsage=keyCertSign
            {new} -subj /CN=Mock -keyout mock.key -out mock.pem -CA {authority} -CAkey authority.key \
                -addext 'subjectAltName=DNS:*.example.test' -addext basicConstraints=CA:FALSE
        """)
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(self.folder / "mock.pem", self.folder / "mock.key")
        self.environment |= dict.fromkeys(CERTIFICATE_VARIABLES.split(), str(authority))
