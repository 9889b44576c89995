import subprocess

import pytest

from customtools_mcp.definitions.sources import Sources
from customtools_mcp.page.desk import Desk
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.state.host import Host
from tests.page.visitor import Visitor
from tests.support.browser import browser  # noqa: F401
from tests.support.project import COMMAND


@pytest.fixture
def start_page(project):
    """Runs `ui`, and gives the link that it prints."""

    def start(*arguments):
        project.config.touch()
        argv = [*COMMAND, "ui", "--no-open", *map(str, arguments)]
        options = {"cwd": project.workspace, "env": project.environment(), "stdout": subprocess.PIPE, "text": True}
        process = project.enter_context(subprocess.Popen(argv, **options))
        project.callback(process.terminate)
        return process.stdout.readline().strip()

    return start


@pytest.fixture
def visit(browser, start_page):  # noqa: F811
    """Opens the page. Any script error or breach of the content security policy fails the test."""
    visitors = []

    def open_page(*arguments, **context_options):
        visitors.append(Visitor(browser.new_context(**context_options), start_page(*arguments)))
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.page.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []


@pytest.fixture
def desk(project):
    return Desk(Sources((project.config,)), Workspace(str(project.workspace)), Host.current())
