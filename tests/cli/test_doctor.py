"""What `doctor` says of a sandbox that is partial or missing."""

import os
import sys

import pytest

from tests.support.programs import need, need_bubblewrap
from tests.support.project import python_tool

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these stand in for bubblewrap")


def finding_with(project, bwrap_source):
    fake = project.folder / "bin" / "bwrap"
    fake.parent.mkdir()
    fake.write_text(f"#!{need('bash')}\n{bwrap_source}\n")
    fake.chmod(0o755)
    findings = project.json("doctor", env={"PATH": f"{fake.parent}:{os.environ['PATH']}"})
    (finding,) = [each for each in findings if each["topic"] == "sandbox"]
    return finding


def test_a_sandbox_without_its_gate_is_called_partial(project):
    project.define()
    no_gate = '[[ $* == *--as-pid-1* ]] && { echo "no Landlock" >&2; exit 125; }'
    finding = finding_with(project, f'{no_gate}; exec {need_bubblewrap()} "$@"')
    assert finding["level"] == "warning"
    assert finding["text"].startswith("partial")
    assert "no Landlock" in finding["text"]


@pytest.mark.parametrize(("settings", "level"), [({}, "note"), ({"sandbox": {"network": False}}, "error")])
def test_a_broken_sandbox_is_an_error_only_if_a_tool_is_confined(project, settings, level):
    project.define(python_tool("pass"), **settings)
    assert finding_with(project, "exit 1")["level"] == level
