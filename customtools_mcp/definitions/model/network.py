"""The value of `network`: all of it, none of it, or a list of hosts."""

from functools import cache
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, BeforeValidator, TypeAdapter, ValidationError

from customtools_mcp.definitions.hosts import HostRule

_Host: TypeAlias = Annotated[str, AfterValidator(lambda text: str(HostRule.parse(text)))]


@cache
def _readers() -> tuple[TypeAdapter[bool], TypeAdapter[tuple[str, ...]]]:
    return TypeAdapter(bool), TypeAdapter(tuple[_Host, ...])


def _switch_or_hosts(value: object) -> bool | tuple[str, ...]:
    """Pick the form first, so that a faulty list is not also reported as a faulty switch."""
    switch, hosts = _readers()
    if isinstance(value, list | tuple):
        return tuple(dict.fromkeys(hosts.validate_python(value))) or False
    try:
        return switch.validate_python(value)
    except ValidationError:
        raise ValueError("must be true, false or a list of hosts, as [api.example.com]") from None


# A list is truthy, so only `is True` tells the whole network.
Network: TypeAlias = Annotated[bool | tuple[str, ...], BeforeValidator(_switch_or_hosts)]
