"""The package as users install it: outside the checkout, from a wheel or from a git URL."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import need
from tests.support.project import python_tool
from tests.support.raw_client import RawClient

ROOT = Path(__file__).parents[1]


def files_in(package):
    return {file.relative_to(package) for file in package.rglob("*.*") if "__pycache__" not in file.parts}


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_is_whole_and_serves_a_call(project, origin):
    source, target = project.folder / "source", project.folder / "installed"
    for name in ("customtools_mcp", "docs"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)

    def run(*argv):
        subprocess.run(argv, cwd=source, check=True)

    # The build back end and the dependencies are this environment's, so nothing is downloaded.
    here = ["--python", sys.executable, "--no-build-isolation"]
    if origin == "wheel":
        run(need("uv"), "build", "--wheel", *here)
        requirement = next((source / "dist").glob("*.whl"))
    else:
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
            run(need("git"), "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *step)
        requirement = f"git+{source.as_uri()}"
    run(need("uv"), "pip", "install", "--no-deps", "--target", target, *here, requirement)
    assert files_in(target / "customtools_mcp") == files_in(source / "customtools_mcp")

    project.define(python_tool("print('served', end='')"))
    env = project.environment(PYTHONPATH=str(target), PYTHONPYCACHEPREFIX="", PYTHONDONTWRITEBYTECODE="")
    command = shutil.which("customtools-mcp", path=os.fspath(target / "bin"))
    client = RawClient([command, "serve"], cwd=project.workspace, env=env)
    project.callback(client.close)
    client.open()
    assert client.call("probe").text == "served"
    assert list(target.rglob("handlers.*.pyc")), "the checkout served it, not the installed copy"
