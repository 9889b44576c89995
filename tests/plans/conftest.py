import pytest

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host


@pytest.fixture
def planned(project):
    """Declares a tool, and gives a function from its arguments to a plan."""

    def declare(definition, *, config=None, workspace=None, **settings):
        project.define(definition, **settings)
        snapshot = Snapshot.load(Sources((config or project.config,)))
        planner = snapshot.planner(workspace or Workspace.choose(project.workspace, Host.current()), Host.current())
        name = definition["name"]
        return lambda **arguments: planner.plan(snapshot.entries[name].usable(name), arguments)

    return declare
