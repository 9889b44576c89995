"""Who gets in, and what the page can never do."""

import json

import pytest
from playwright.sync_api import expect

from customtools_mcp.page.routes import actions_of
from tests.page.caller import Caller
from tests.page.visitor import boxes, button, field
from tests.support.project import python_tool, tool

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


@pytest.fixture
def caller(project, ui):
    project.define(python_tool("open('ran', 'w')", "private", examples=[{"name": "runs", "expect": {"equals": ""}}]))
    return Caller(ui.start())


def arguments_by_action(caller):
    """Those of a sound request."""
    opening = json.loads(caller.act("open").text)
    edit = {"index": 0, "open": True, "operations": [{"verb": "set", "path": ["title"], "value": "Changed"}]}
    draft = {"draft": {key: opening[key] for key in ("file", "revision", "base")} | {"tools": [edit]}}
    return {
        **{action: {} for action in ("form", "toolkits", "open", "preferences")},
        **dict.fromkeys(["review", "export", "discard"], draft),
        "carry-over": {**draft, "answers": {}},
        "save": {**draft, "seen": []},
        "import": {"text": json.dumps(python_tool("open('ran', 'w')"))},
        "pulse": {"file": opening["file"], "names": ["private"]},
        "split": {"line": "echo hi"},
    }


def test_nothing_is_read_or_written_without_the_secret_or_from_elsewhere(project, caller):
    caller.enter()
    before, mcp_token = project.config.read_bytes(), project.run("token").stdout.strip()
    refusals = [
        (401, {}),
        (401, {"token": caller.ticket}),
        (401, {"token": mcp_token}),
        (401, {"token": "é"}),
        (421, {"token": caller.secret, "Host": "rebound.example"}),
        (403, {"token": caller.secret, "Origin": "http://elsewhere.example"}),
        (403, {"token": caller.secret, "Origin": "http://127.0.0.1:1"}),
        (403, {"token": caller.secret, "Origin": "null"}),
    ]
    for action, arguments in arguments_by_action(caller).items():
        for status, request in refusals:
            response = caller.send(f"/api/{action}", json.dumps(arguments), **request)
            assert (response.status, "private" in response.text) == (status, False), (action, request)
    assert project.config.read_bytes() == before


def test_the_ticket_works_once_and_only_from_the_page(caller):
    assert caller.send("/enter", token="wrong").status == 401
    assert caller.send("/enter", token=caller.ticket, Origin="http://elsewhere.example").status == 403
    assert [caller.send("/enter", token=caller.ticket).status for _ in range(2)] == [200, 401]
    assert caller.send("/enter", token="None").status == 401


def test_no_action_runs_a_tool(project, caller, editor):
    caller.enter()
    requests = arguments_by_action(caller)
    assert requests.keys() == actions_of(editor).keys()
    assert {caller.act(action, **arguments).status for action, arguments in requests.items()} == {200}
    assert "Changed" in project.config.read_text()
    assert list(project.workspace.iterdir()) == []
    assert project.json("history") == []


def test_bad_requests_are_refused_by_name(project, caller):
    caller.enter()
    other = project.folder / "other.yaml"
    other.write_text("password: hunter2\n")
    draft = arguments_by_action(caller)["save"]["draft"]
    astray = {"index": 0, "operations": [{"verb": "set", "path": ["name", "inner"], "value": "x"}]}
    assert caller.act("open", file=str(other)).status == 422
    assert caller.act("save", draft={**draft, "file": str(other)}, seen=[]).status == 422
    assert caller.act("pulse", file=str(other), names=[]).status == 422
    assert caller.act("review", draft={**draft, "tools": [{"index": 7}]}).status == 422
    assert caller.act("review", draft={**draft, "tools": [astray]}).status == 422
    assert caller.act("review", draft={**draft, "tools": [{"source": "{"}]}).status == 422
    assert caller.act("export", draft=draft, card=7).status == 422
    assert caller.act("review", draft="no").status == 400
    assert caller.send("/api/open", "not JSON", caller.secret).status == 400
    assert caller.act("call").status == 404
    assert caller.send("/../routes.py", method="GET").status == 404


def test_the_policy_allows_only_the_pages_own_files(caller):
    policy = dict(
        rule.split(" ", 1) for rule in caller.send("/", method="GET").headers["Content-Security-Policy"].split("; ")
    )
    assert policy.pop("require-trusted-types-for") == "'script'"
    assert set(policy.values()) == {"'none'", "'self'"}
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"


def test_a_used_link_opens_nothing_elsewhere_but_its_tab_can_reload(project, visit):
    project.define(tool("private", executable="echo"))
    visitor = visit()
    assert "#" not in visitor.page.url
    assert visitor.page.context.cookies() == []
    other_tab = visitor.page.context.new_page()
    other_tab.goto(visitor.url)
    expect(other_tab.locator("main h2")).to_have_text("This page needs its link")
    visitor.page.reload()
    expect(visitor.card("private")).to_be_visible()


def test_markup_shows_as_text(project, visit):
    project.define({"name": MARKUP, "description": MARKUP, "executable": "echo", "args": [MARKUP], "mode": MARKUP})
    visitor = visit()
    card = visitor.open(MARKUP)
    expect(card.locator(".summary")).to_have_text(MARKUP)
    expect(boxes(card)).to_have_text(["echo", MARKUP])
    field(card, "Other keys").fill(f"'`{MARKUP}`': 1")
    expect(card.locator(".finding").last).to_contain_text(MARKUP)
    button(card, "Export this tool").click()
    expect(visitor.dialog).to_be_visible()
    expect(visitor.page.locator("b, img[src=x]")).to_have_count(0)
