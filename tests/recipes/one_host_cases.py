"""The one-host recipe against a mock. `test_one_host.py` runs this in a network of its own."""

import json
import os
import ssl
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.recipes.test_recipes import TOKEN, all_text, serve

ADDRESS = "203.0.113.7"


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.headers["Host"], self.headers["Authorization"]))
        self.send_response(302 if "moved" in self.path else 200)
        self.send_header("Location", "https://elsewhere.test/")
        body = json.dumps([{"title": self.headers["Authorization"]}]).encode()
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def api(project):
    here = os.readlink("/proc/self/ns/net")
    assert os.environ.get("CUSTOMTOOLS_TEST_OUTER_NETWORK", here) != here, "run test_one_host.py"
    script = f"link set lo up\naddress add {ADDRESS} dev lo\n"
    subprocess.run(["ip", "-batch", "-"], input=script, text=True, check=True)
    hosts = project.folder / "hosts"
    hosts.write_text(f"127.0.0.1 localhost\n{ADDRESS} api.github.com elsewhere.test\n")
    subprocess.run(["mount", "--no-mtab", "--bind", hosts, "/etc/hosts"], check=True)

    key, certificate = project.folder / "key", project.workspace / "mock.crt"
    request = ["openssl", "req", "-x509", "-nodes", "-newkey", "ed25519", "-subj", "/CN=mock", "-addext"]
    names = "subjectAltName=DNS:api.github.com,DNS:elsewhere.test"
    subprocess.run([*request, names, "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with HTTPServer((ADDRESS, 443), Api) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests = []
        Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_the_token_goes_to_its_host_and_no_further(project, api):
    gh = project.folder / "bin" / "gh"
    gh.parent.mkdir()
    gh.write_text(f'#!/bin/sh\n[ "$*" = "auth token" ] && echo {TOKEN}\n')
    gh.chmod(0o755)
    env = {
        "PATH": f"{gh.parent}:{os.environ['PATH']}",
        "CURL_CA_BUNDLE": str(project.workspace / "mock.crt"),
        "no_proxy": "*",
    }
    client = serve(project, "one-host", env=env)
    listed = client.call("list_issues", repository="ada/shop")
    assert "Bearer [redacted:GH_TOKEN]" in listed.text, all_text(listed)
    moved = client.call("list_issues", repository="ada/moved")
    assert (moved.code, "elsewhere.test" in all_text(moved)) == ("PROCESS_EXIT", True)
    assert api.requests == [("api.github.com", f"Bearer {TOKEN}")] * 2
