from tests.support.project import python_tool


def test_status_shows_what_waits_to_be_accepted_unless_edits_are_trusted(project):
    project.config = project.workspace / "tools.yaml"
    project.define(python_tool("print('one')"))
    asking = project.serve()
    assert asking.call("probe").code is None
    assert project.serve("--trust-edits").call("probe").code is None
    assert [server["waiting"] for server in project.json("status")] == [[], []]

    project.define(python_tool("print('two')"))
    waiting = [[change["subject"] for change in server["waiting"]] for server in project.json("status")]
    assert waiting == [["tool probe"], []]
    line = f"tool probe in {project.config} has changed, and waits for `customtools-mcp trust`"
    assert project.run("status").stdout.count(line) == 1
