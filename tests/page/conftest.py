import pytest

from customtools_mcp.definitions.sources import Sources
from customtools_mcp.page.editor import Editor
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host
from tests.page.ui import Ui
from tests.page.visitor import Visitor
from tests.support.browser import browser  # noqa: F401


@pytest.fixture
def ui(project):
    return Ui(project)


@pytest.fixture
def visit(browser, ui):  # noqa: F811
    """Opens the page. A script error, a missing text or a breach of the security policy fails the test."""
    visitors = []

    def open_page(*arguments, **context_options):
        visitors.append(Visitor(browser.new_context(**context_options), ui.start(*arguments)))
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.page.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []


@pytest.fixture
def editor(project):
    return Editor(Sources((project.config,)), Workspace(str(project.workspace)), Host.current())
