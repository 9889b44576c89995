"""The entries of a `network` list."""

import random

import pytest

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.hosts import HostRule
from customtools_mcp.definitions.sources import Sources
from tests.support.project import tool


@pytest.mark.parametrize(
    ("text", "spelled", "ports"),
    [
        ("API.Example.com.", "api.example.com", (80, 443)),
        ("*.example.org:8443", "*.example.org:8443", (8443,)),
        ("LocalHost:5432", "localhost:5432", (5432,)),
        ("xn--bcher-kva.example", "xn--bcher-kva.example", (80, 443)),
        ("192.0.2.7:22", "192.0.2.7:22", (22,)),
        ("[2001:DB8:0::7]:22", "[2001:db8::7]:22", (22,)),
    ],
)
def test_an_entry_has_one_spelling(text, spelled, ports):
    rule = HostRule.parse(text)
    assert (str(rule), rule.ports) == (spelled, ports)


@pytest.mark.parametrize(
    ("cause", "texts"),
    [
        ("not a URL", ["https://example.com"]),
        ("no path", ["example.com/api", "10.0.0.0/8"]),
        ("no user name", ["git@example.com"]),
        ("network: true", ["*", "*:443"]),
        ("first part", ["*example.com", "a.*.com", "*.*.com"]),
        ("too wide", ["*.com"]),
        ("1 to 65535", ["a.com:", "a.com:0", "a.com:65536", "a.com:ssh", "a.com:*", "a.com:1-9"]),
        ("service's port", ["localhost"]),
        ("localhost:PORT", ["127.0.0.1:80", "[::1]:80", "0.0.0.0", "[::ffff:127.0.0.1]", "a.localhost"]),
        ("link-local", ["169.254.0.7", "[fe80::1]"]),
        ("whole address", ["127.1", "2130706433", "0x7f000001", "010.0.0.1", "[a.com]", "*.0.2.7"]),
        ("in brackets", ["2001:db8::7"]),
        ("xn--", ["bücher.example", "\u212a.example"]),
        ("one host name", ["", "a b", "a.com,b.com", ".a.com", "a..com", "-a.com", "a.com\n", "a" * 64]),
    ],
)
def test_a_faulty_entry_says_why(cause, texts):
    for text in texts:
        with pytest.raises(ValueError, match=cause):
            HostRule.parse(text)


def test_a_wildcard_has_only_the_names_below_it():
    rule = HostRule.parse("*.example.org")
    assert rule.matches("a.example.org", 443)
    assert rule.matches("A.b.Example.org.", 80)
    assert not rule.matches("a.example.org", 22)
    for name in ("example.org", ".example.org", "badexample.org", "a.example.org.b", "a/.example.org"):
        assert not rule.matches(name, 443)


def test_any_text_is_refused_or_opens_what_it_spells():
    chance = random.Random(19)
    parts = [*"*.:[]/@-_ \0é", "*.", "a", "B.c", ".org", "localhost", ":22", "7", "192.0.2.7", "[2001:db8::7]"]
    accepted = 0
    for _ in range(20_000):
        text = "".join(chance.choices(parts, k=chance.randint(1, 4)))
        try:
            rule = HostRule.parse(text)
        except ValueError as error:
            assert str(error).startswith(("must ", "can ", "is ")), text  # noqa: PT017
            continue
        accepted += 1
        name, port = rule.name.replace("*", "x"), rule.ports[0]
        assert HostRule.parse(str(rule)) == rule
        assert rule.matches(name.upper(), port)
        assert not rule.matches(name, port + 1)
        assert not rule.matches(f"{name}.other", port)
        assert rule.matches(f"x.{name}", port) == rule.is_wildcard
    assert accepted > 500


def test_check_points_at_the_faulty_entry(project):
    project.define(tool(executable="echo", network=["a.example.com", "https://b.example.com"]))
    (diagnostic,) = Snapshot.load(Sources((project.config,))).diagnostics
    assert diagnostic.path == ("tools", 0, "network", 1)
    assert "not a URL" in diagnostic.message
