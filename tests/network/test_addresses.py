"""Where the proxy would go. Nothing here dials or looks anything up."""

import h11
import pytest

from customtools_mcp.sandbox.network.addresses import forbidden_kind
from customtools_mcp.sandbox.network.destination import Destination
from customtools_mcp.sandbox.network.own_proxy import own_proxy_for
from customtools_mcp.sandbox.network.variables import proxy_variables
from customtools_mcp.sandbox.network.wire import ProxyRefusal


def forms(ipv4):
    groups = bytes(map(int, ipv4.split("."))).hex(":", 2)
    prefixes = ["", "::", "::ffff:", "::ffff:0:", "64:ff9b::"]
    return [*(prefix + ipv4 for prefix in prefixes), f"2002:{groups}::1", f"2001:0:{groups}::1"]


@pytest.mark.parametrize("ipv4", ["127.0.0.1", "127.9.9.9", "0.0.0.0", "169.254.1.1", "224.0.0.1"])
def test_no_name_leads_to_these_in_any_form(ipv4):
    for address in forms(ipv4):
        assert forbidden_kind(address, by_wildcard=False), address


@pytest.mark.parametrize("address", ["::1", "::", "fe80::1", "fe80::1%lo", "ff02::1"])
def test_no_name_leads_to_these_of_ipv6(address):
    assert forbidden_kind(address, by_wildcard=False)


@pytest.mark.parametrize("ipv4", ["10.1.2.3", "172.31.0.1", "192.168.1.1", "100.64.0.1"])
def test_only_an_exact_name_leads_to_a_private_address(ipv4):
    for address in [*forms(ipv4)[:-1], "fd12::1"]:
        assert forbidden_kind(address, by_wildcard=False) is None, address
        assert "private" in forbidden_kind(address, by_wildcard=True), address


def test_a_wildcard_leads_to_other_addresses():
    for address in [*forms("203.0.113.7")[:-1], "2001:db8::7"]:
        assert forbidden_kind(address, by_wildcard=True) is None, address


def destination(line):
    method, target = line.split()
    return Destination.of(h11.Request(method=method, target=target, headers=[("Host", "x")]))


@pytest.mark.parametrize(
    ("line", "entry", "path"),
    [
        ("CONNECT A.Test.:443", "a.test", None),
        ("CONNECT a.test:22", "a.test:22", None),
        ("CONNECT [2001:DB8:0::7]:22", "[2001:db8::7]:22", None),
        ("GET http://a.test", "a.test", "/"),
        ("GET http://a.test?", "a.test", "/?"),
        ("GET http://b.test@a.test:81/x//y?z", "a.test:81", "/x//y?z"),
    ],
)
def test_a_request_names_a_lists_entry(line, entry, path):
    assert (str(destination(line)), destination(line).path) == (entry, path)


@pytest.mark.parametrize(
    "target",
    [
        "a.test",
        "a.test:0",
        "a.test:99999",
        ":443",
        "*.a.test:443",
        "a.test:443/x",
        "`x`:443",
        "127.1:80",
        "localhost:80",
    ],
)
def test_what_no_list_could_hold_is_refused(target):
    with pytest.raises(ProxyRefusal):
        destination(f"CONNECT {target}")


@pytest.mark.parametrize(
    ("no_proxy", "exempt"),
    [("", False), ("*", True), ("x, .B.test", True), ("*.b.test", True), ("b.test:443", True), ("b.test:80", False)],
)
def test_no_proxy_exempts_a_domain(no_proxy, exempt):
    environ = {"HTTPS_PROXY": "proxy.test:3128", "no_proxy": no_proxy}
    assert (own_proxy_for(Destination("a.b.test", 443), environ) is None) == exempt


def test_no_proxy_takes_a_range_and_whole_labels():
    environ = {"https_proxy": "proxy.test", "no_proxy": "192.0.2.0/24,b.test"}
    assert own_proxy_for(Destination("192.0.2.7", 443), environ) is None
    assert own_proxy_for(Destination("ab.test", 443), environ).name == "proxy.test"


@pytest.mark.parametrize("value", ["socks5://me:hunter2@p.test", "http://me:hunter2/x@p.test", "http://me:1/hunter2@p"])
def test_an_unusable_proxy_is_named_without_its_password(value):
    with pytest.raises(ProxyRefusal, match="your own https_proxy") as refusal:
        own_proxy_for(Destination("a.test", 443), {"https_proxy": value})
    assert b"hunter2" not in refusal.value.response()


def test_the_variables_replace_every_one_that_names_the_persons_proxy():
    env = dict.fromkeys(["HTTPS_PROXY", "Http_Proxy", "ftp_proxy", "NPM_CONFIG_PROXY"], "http://me:hunter2@p.test")
    assert "hunter2" not in str(env | proxy_variables("http://ours", env))
