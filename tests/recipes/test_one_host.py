"""Runs `one_host_cases.py` in a network of its own, where there is nothing to reach but its mock."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import missing, need, need_bubblewrap


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux, for a network of its own")
def test_the_recipe_with_one_token_and_one_host():
    need_bubblewrap()
    for program in ("ip", "curl", "openssl", "nsenter"):
        need(program)
    unshare = [need("unshare"), "--map-root-user", "--net", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode:
        missing("an unshare that may create namespaces")
    cases = Path(__file__).with_name("one_host_cases.py")
    argv = [*unshare, sys.executable, "-m", "pytest", "-q", "--tb=short", cases]
    env = os.environ | {"CUSTOMTOOLS_TEST_OUTER_NETWORK": os.readlink("/proc/self/ns/net")}
    done = subprocess.run(argv, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
