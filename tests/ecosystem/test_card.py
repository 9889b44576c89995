"""The terminal card: what the server says of it, and real results drawn in a host frame."""

import os
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import browser  # noqa: F401
from tests.support.programs import need, need_node_package
from tests.support.project import argv_tool
from tests.support.raw_client import LEGACY, MODERN
from tests.support.waiting import PATIENCE_SECONDS

pytestmark = pytest.mark.posix
expect.set_options(timeout=PATIENCE_SECONDS * 1000)

MIME_TYPE = "text/html;profile=mcp-app"
WITH_APPS = {"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": [MIME_TYPE]}}}
WITH_OTHER_APPS = {"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/uri-list"]}}}
MARKUP = "<img src=x onerror=document.body.remove()><b>bold</b>"


@pytest.fixture(autouse=True)
def _shells(project):
    need("bash")
    project.define(argv_tool(), shells={name: {"sandbox": "danger-full-access"} for name in ("bash", "pwsh")})


def card_of(client, tool):
    uri = client.tools()[tool]["_meta"]["ui"]["resourceUri"]
    [contents] = client.request("resources/read", {"uri": uri})["result"]["contents"]
    assert (contents["uri"], contents["mimeType"]) == (uri, MIME_TYPE)
    return contents["text"]


@pytest.mark.parametrize("revision", [LEGACY, MODERN])
def test_each_shell_has_its_card_and_no_card_may_call_one(project, revision):
    client = project.launch(revision=revision, capabilities=WITH_APPS)
    assert "resources" in client.open()["capabilities"]
    assert "<h1>Bash</h1>" in card_of(client, "bash")
    assert "<h1>Pwsh</h1>" in card_of(client, "pwsh")
    views = {name: tool["_meta"]["ui"] for name, tool in client.tools().items() if "_meta" in tool}
    assert {name: view["visibility"] for name, view in views.items()} == {"bash": ["model"], "pwsh": ["model"]}
    listed = client.request("resources/list")["result"]["resources"]
    assert [each["uri"] for each in listed] == [view["resourceUri"] for view in views.values()]


@pytest.mark.parametrize(("revision", "capabilities"), [(LEGACY, {}), (MODERN, {}), (LEGACY, WITH_OTHER_APPS)])
def test_other_clients_see_no_trace_of_it(project, revision, capabilities):
    client = project.launch(revision=revision, capabilities=capabilities)
    assert client.open()["capabilities"].keys() == {"tools"}
    assert client.call("bash", command="echo plain").text == "plain\n"
    assert not any("_meta" in tool for tool in client.tools().values())
    assert client.request("resources/list")["error"]["code"] == -32601
    assert client.request("resources/read", {"uri": "ui://customtools/bash"})["error"]["code"] == -32601


@pytest.fixture(scope="module")
def host_script():
    need_node_package("@modelcontextprotocol/ext-apps")
    esbuild = need_node_package("esbuild").resolve()
    argv = [esbuild / "bin" / "esbuild", "--bundle", Path(__file__).with_name("card_host.js")]
    return subprocess.check_output(argv, env=os.environ | {"NODE_PATH": str(esbuild.parent)}, encoding="utf-8")


class Host:
    """A page that shows a real server's calls in the card."""

    def __init__(self, page, client):
        self.page = page
        self.client = client
        self.shell = "bash"

    def mount(self, **context):
        self.page.evaluate("([html, context]) => mount(html, context)", [card_of(self.client, self.shell), context])
        self.frame = self.page.frames[-1]
        self.card = self.frame.get_by_role("main")
        self.state = self.frame.get_by_role("status")
        self.command = self.frame.get_by_role("region", name="Command")
        self.output = self.frame.get_by_role("region", name="Output")

    def tell(self, method, params):
        return self.page.evaluate("([method, params]) => bridge[method](params)", [method, params])

    def show(self, context=None, **arguments):
        self.mount(**context or {})
        self.tell("sendToolInput", {"arguments": arguments})
        expect(self.state).to_have_text("Running")
        result = self.client.call(self.shell, **arguments)
        self.tell("sendToolResult", result)
        expect(self.state).not_to_have_text("Running")
        return result

    def serious_violations(self):
        self.frame.evaluate((need_node_package("axe-core") / "axe.min.js").read_text("utf-8"))
        violations = self.frame.evaluate("axe.run()")["violations"]
        return [each for each in violations if each["impact"] in ("serious", "critical")]


@pytest.fixture
def host(project, browser, host_script):  # noqa: F811
    errors = []
    with browser.new_context(viewport={"width": 720, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.add_script_tag(content=host_script)
        yield Host(page, project.serve(capabilities=WITH_APPS))
    assert errors == []


def test_a_success_is_shown_as_text_and_never_as_markup(host):
    command = f"echo '{MARKUP}'; echo careful >&2"
    host.show(command=command, description=MARKUP)
    expect(host.state).to_have_text("Done")
    assert host.command.text_content() == command
    assert host.output.text_content() == f"{MARKUP}\n[stderr]\ncareful"
    assert host.frame.locator("#description").text_content() == MARKUP
    assert host.frame.locator("#duration").text_content().endswith((" ms", " s"))
    assert host.frame.locator("img, b").count() == 0


def test_a_failure_shows_its_exit_code_and_output(host):
    host.show(command="echo half done; echo broken >&2; exit 3")
    expect(host.state).to_have_text("Exit code 3")
    assert host.output.text_content() == "half done\n[stderr]\nbroken"


def test_a_refusal_says_why(host):
    host.show(command="true", workdir=MARKUP)
    expect(host.state).to_have_text("Failed")
    expect(host.frame.locator("#remark strong")).to_contain_text(MARKUP)
    expect(host.output).to_be_hidden()


def test_a_call_that_awaits_approval_shows_how_to_give_it(project, host):
    project.define(shells={"bash": {"sandbox": "danger-full-access", "approval": "always"}})
    host.client = project.serve(capabilities=WITH_APPS)
    host.show(command="true")
    expect(host.state).to_have_text("Needs approval")
    expect(host.card).to_contain_text("customtools-mcp approve ")


def test_a_background_job_shows_its_id(host):
    result = host.show(command="tail -f /dev/null", run_in_background=True)
    expect(host.state).to_have_text("Started in the background")
    expect(host.card).to_contain_text(result.job_id)


def test_output_that_was_cut_is_no_background_job(host):
    assert host.show(command="seq 100000").job_id
    expect(host.state).to_have_text("Done")
    expect(host.output).to_contain_text("bytes omitted")


def test_a_call_is_followed_from_its_first_words_to_cancellation_and_teardown(host):
    host.mount()
    host.tell("sendToolInputPartial", {"arguments": {"command": "echo sa"}})
    expect(host.command).to_have_text("echo sa")
    host.tell("sendToolInput", {"arguments": {"command": "echo safe\N{RIGHT-TO-LEFT OVERRIDE}\rx"}})
    expect(host.command).to_have_text(r"echo safe\u{202e}\u{d}x")
    host.tell("sendToolCancelled", {"reason": "The user stopped it"})
    expect(host.state).to_have_text("Cancelled")
    expect(host.card).to_contain_text("The user stopped it")
    assert host.tell("teardownResource", {}) == {}


def test_it_takes_the_theme_and_room_that_the_host_gives(host):
    variables = {"--color-background-primary": "light-dark(rgb(250, 249, 245), rgb(38, 38, 36))"}
    context = {"theme": "dark", "styles": {"variables": variables}, "containerDimensions": {"maxHeight": 200}}
    host.show(context, command="seq 100")
    expect(host.card).to_have_css("background-color", "rgb(38, 38, 36)")
    expect(host.page.locator("iframe")).to_have_css("height", "200px")
    host.tell("sendHostContextChange", {"theme": "light", "containerDimensions": {"maxHeight": 300}})
    expect(host.card).to_have_css("background-color", "rgb(250, 249, 245)")
    expect(host.page.locator("iframe")).to_have_css("height", "300px")
    host.output.press("End")
    host.frame.wait_for_function("() => output.scrollTop + output.clientHeight >= output.scrollHeight - 1")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious(host, theme):
    for arguments in ({"command": "seq 100 >&2"}, {"command": "false"}, {"command": "true", "run_in_background": True}):
        host.show({"theme": theme}, description="Count", **arguments)
        assert host.serious_violations() == []
        host.page.evaluate("bridge.close().then(() => document.querySelector('iframe').remove())")


@pytest.fixture
def pwsh(host):
    need("pwsh")
    host.shell = "pwsh"
    return host


def test_the_pwsh_card_shows_objects_and_markup_as_plain_text(pwsh):
    command = f"[pscustomobject]@{{Name = '{MARKUP}'; Size = 'größer'}} | Format-List"
    pwsh.show(command=command, description="List it")
    expect(pwsh.frame.get_by_role("heading")).to_have_text("Pwsh")
    expect(pwsh.state).to_have_text("Done")
    assert pwsh.command.text_content() == command
    assert pwsh.output.text_content().strip().splitlines() == [f"Name : {MARKUP}", "Size : größer"]
    assert pwsh.frame.locator("img, b").count() == 0
    assert pwsh.serious_violations() == []


def test_the_pwsh_card_shows_a_failure_with_its_code_and_without_colours(pwsh):
    pwsh.show(command="Write-Output 'half done'; Write-Error broken; exit 3")
    expect(pwsh.state).to_have_text("Exit code 3")
    output = pwsh.output.text_content()
    assert output.startswith("half done\n[stderr]\n")
    assert "broken" in output
    assert not any(noise in output for noise in ("\x1b", r"\u{1b}", "CLIXML"))


def test_the_pwsh_card_shows_a_timeout_with_what_was_printed(pwsh):
    pwsh.show(command="Write-Output begun; Start-Sleep 600", timeoutMs=8000)
    expect(pwsh.state).to_have_text("Timed out")
    expect(pwsh.output).to_contain_text("begun")


def test_the_pwsh_card_shows_a_job_and_a_call_that_awaits_approval(project, pwsh):
    result = pwsh.show(command="Start-Sleep 600", run_in_background=True)
    expect(pwsh.state).to_have_text("Started in the background")
    expect(pwsh.card).to_contain_text(result.job_id)
    project.define(shells={"pwsh": {"sandbox": "danger-full-access", "approval": "always"}})
    pwsh.client = project.serve(capabilities=WITH_APPS)
    pwsh.show(command="Get-Date")
    expect(pwsh.state).to_have_text("Needs approval")
    expect(pwsh.card).to_contain_text("customtools-mcp approve ")
