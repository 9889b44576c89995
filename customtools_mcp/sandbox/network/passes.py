"""What one call may reach through the proxy, and what it asked for."""

import asyncio
import secrets
from collections.abc import Callable, Mapping, Sequence
from http import HTTPStatus

import h11

from customtools_mcp.definitions.hosts import HostRule
from customtools_mcp.sandbox.network import relay
from customtools_mcp.sandbox.network.destination import Destination
from customtools_mcp.sandbox.network.dialling import as_address, check, dial
from customtools_mcp.sandbox.network.own_proxy import own_proxy_for
from customtools_mcp.sandbox.network.variables import proxy_variables
from customtools_mcp.sandbox.network.wire import ProxyRefusal, Wire

MOST_NOTED = 32


class Pass:
    def __init__(self, hosts: Sequence[HostRule], environ: Mapping[str, str]) -> None:
        self.password = secrets.token_hex(16)
        self.refused: list[str] = []  # Only those that an entry in the list would let through.
        self.reached: list[str] = []
        self.on_reach: Callable[[str], None] = lambda host: None  # Told of each of those.
        self.connections: set[asyncio.Task[None]] = set()
        self._hosts = hosts
        self._environ = environ

    def variables(self, port: int, env: Mapping[str, str]) -> dict[str, str]:
        """Gives what to add to the call's `env`, for a proxy that listens at `port`."""
        variables = proxy_variables(f"http://call:{self.password}@127.0.0.1:{port}", env)
        # Node 22 warns of this switch at each start, so a call with no host is spared it.
        if not all(rule.is_local for rule in self._hosts):
            variables["NODE_USE_ENV_PROXY"] = "1"
        return variables

    async def serve(self, client: Wire, request: h11.Request) -> None:
        if request.method.upper() == b"TRACE":
            # Its answer quotes the request, which may hold the password of the person's proxy.
            raise ProxyRefusal(HTTPStatus.NOT_IMPLEMENTED, "the proxy doesn't pass on TRACE.")
        destination = Destination.of(request)
        by_wildcard = all(rule.is_wildcard for rule in self._rules_for(destination))
        own_proxy = own_proxy_for(destination, self._environ)
        host = await dial(destination, own_proxy, by_wildcard=by_wildcard)
        if _note(self.reached, destination):
            self.on_reach(str(destination))
        with host.socket:
            if destination.path is None:
                await relay.tunnel(client, host, destination, own_proxy)
            else:
                await relay.exchange(client, host, request, destination, own_proxy)

    def _rules_for(self, destination: Destination) -> list[HostRule]:
        """Refuses an unlisted name before any look-up, which could itself carry data out."""
        name, port = destination.name, destination.port
        # An address can be judged now, so that nobody is asked to allow it in vain.
        check(destination, as_address(name), by_wildcard=False)
        rules = [rule for rule in self._hosts if rule.matches(name, port)]
        if not rules:
            _note(self.refused, destination)
            reason = f"{destination} isn't in this tool's `network` list."
            raise ProxyRefusal(HTTPStatus.FORBIDDEN, reason)
        return rules


def _note(noted: list[str], destination: Destination) -> bool:
    if len(noted) >= MOST_NOTED or str(destination) in noted:
        return False
    noted.append(str(destination))
    return True
