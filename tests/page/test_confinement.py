"""The server's sandbox, hosts, and which tools are confined."""

import json

from playwright.sync_api import expect

from tests.page.visitor import button, field, remarks_on
from tests.support.project import tool

HOSTS = ["a.example.com", "*.example.org"]


def saved(project):
    return json.loads(project.config.read_text())


def chip(within):
    return within.locator(".chip.confinement")


def test_the_servers_sandbox_has_controls(project, visit):
    project.define(tool(executable="echo"))
    visitor = visit()
    sandbox = visitor.open_settings().locator(".sandbox-section")
    field(sandbox, "Confine this file's tools").check()
    field(sandbox, "Sandbox mode").select_option("read-only")
    field(sandbox, "Network").select_option("hosts")
    field(sandbox, "Hosts").fill("https://a.example.com/x")
    expect(remarks_on(field(sandbox, "Hosts")).locator(".error")).to_be_visible()
    field(sandbox, "Hosts").fill("\n".join(HOSTS))
    button(sandbox, "More options").click()
    field(sandbox, "More hidden paths").fill("notes")
    visitor.save(loosens=True)
    assert saved(project)["sandbox"] == {"mode": "read-only", "network": HOSTS, "hide": ["notes"]}
    expect(field(visitor.page, "Other keys")).to_have_value("")
    field(sandbox, "Confine this file's tools").uncheck()
    visitor.save(loosens=True)
    assert "sandbox" not in saved(project)


def test_a_bare_sandbox_key_is_on(project, visit):
    project.save("sandbox:\ntools: []\n")
    visitor = visit()
    sandbox = visitor.open_settings().locator(".sandbox-section")
    expect(field(sandbox, "Confine this file's tools")).to_be_checked()
    field(sandbox, "Sandbox mode").select_option("read-only")
    visitor.save()
    assert "mode: read-only" in project.config.read_text()


def test_the_network_is_off_some_hosts_or_everything(project, visit):
    project.define(tool(executable="echo", network=HOSTS))
    visitor = visit()
    card = visitor.open("probe")
    network, hosts = field(card, "Network"), field(card, "Hosts")
    expect(hosts).to_have_value("\n".join(HOSTS))
    hosts.fill(HOSTS[1])
    network.select_option("everything")
    expect(remarks_on(network)).to_contain_text("Looser")
    network.select_option("hosts")
    expect(hosts).to_have_value(HOSTS[1])

    hosts.fill("")
    visitor.save()
    assert saved(project)["tools"][0]["network"] == []
    for reach, written in [("off", False), ("everything", True)]:
        network.select_option(reach)
        visitor.save(loosens=written)
        assert saved(project)["tools"][0]["network"] is written


def test_a_tool_that_inherits_can_be_given_the_whole_network(project, visit):
    project.define(tool(executable="echo"), sandbox={})
    visitor = visit()
    network = field(visitor.open("probe"), "Network")
    expect(network.locator(":checked")).to_have_text("Not set")
    network.select_option("everything")
    visitor.save(loosens=True)
    assert saved(project)["tools"][0]["network"] is True


def test_cards_and_toolkit_rows_say_what_list_says(project, visit):
    plain = tool("plain", executable="echo")
    offline = tool("offline", executable="echo", sandbox="danger-full-access", network=False)
    project.define(plain, offline, use={"git": {"tools": {"git_log": {"network": HOSTS}}}})
    visitor = visit()
    listed = {row["name"]: (row["sandbox"], row["hosts"]) for row in project.json("list")}
    assert listed["plain"] == (None, [])
    expect(chip(visitor.card("plain"))).to_have_text("Unconfined")
    assert listed["offline"] == ("danger-full-access", [])
    expect(chip(visitor.card("offline"))).to_have_text("No network")
    assert listed["git_log"] == ("workspace-write", HOSTS)
    log = visitor.open("git").locator("li", has=visitor.page.get_by_label("git_log", exact=True))
    expect(chip(log)).to_have_text("Workspace only · 2 hosts")

    field(visitor.open_settings(), "bash").check()
    expect(chip(visitor.card("plain"))).to_have_text("Workspace only")
