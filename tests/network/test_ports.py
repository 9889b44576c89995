"""Runs `ports_cases.py` in a network of its own, so that its ports are nobody else's."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import need_bubblewrap


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a private loopback")
def test_the_ports():
    isolated = [need_bubblewrap(), "--dev-bind", "/", "/", "--unshare-net", "--"]
    argv = [*isolated, sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("ports_cases.py")]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
