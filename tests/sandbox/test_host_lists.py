"""Where the proxy can't be joined to the sandbox, a list of hosts opens nothing."""

import sys

import pytest

from customtools_mcp.definitions.hosts import HostRule
from customtools_mcp.policy.confinement import Policy
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.fence import Fence, Unenforceable
from customtools_mcp.sandbox.selftest import Demands
from customtools_mcp.sandbox.windows import restricted_token

LISTED = Policy("read-only", False, (), hosts=(HostRule.parse("api.example.test"),))
FENCE = Fence((), LISTED.network, policy=LISTED)


def test_windows_refuses_to_run_it():
    assert Demands.of(LISTED).cuts_network
    with pytest.raises(Unenforceable, match="can't cut a program off"):
        restricted_token.wrap("python", Command(["curl"], "", {}), FENCE, "scratch")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs nsenter")
def test_without_nsenter_it_has_no_network():
    from customtools_mcp.sandbox.linux import bubblewrap

    assert not FENCE.has_proxy
    assert "--unshare-net" in bubblewrap.namespaces("bwrap", FENCE)
