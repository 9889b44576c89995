"""Runs `proxy_cases.py` in a network of its own, where there is nothing to reach but its mocks."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import missing, need


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux, for a network of its own")
def test_the_proxy():
    for program in ("ip", "curl", "git"):
        need(program)
    unshare = [need("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*unshare, "true"]).returncode:
        missing("an unshare that may create namespaces")
    argv = [*unshare, sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("proxy_cases.py")]
    env = os.environ | {"CUSTOMTOOLS_TEST_OUTER_NETWORK": os.readlink("/proc/self/ns/net")}
    done = subprocess.run(argv, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
