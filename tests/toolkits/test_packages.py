"""Which command `add_package` runs. tests/network adds real packages with it."""

import json
from pathlib import Path

import pytest


def planned(project, files, **arguments):
    programs = project.folder / "programs"
    programs.mkdir()
    for name in ("uv", "poetry", "npm", "pnpm"):
        (programs / name).touch(0o755)
    for name in files:
        (project.workspace / name).parent.mkdir(exist_ok=True)
        (project.workspace / name).write_text("{}" if name.endswith(".json") else "")
    project.save("use: [packages]")
    return project.run("preview", "add_package", json.dumps(arguments), "--json", env={"PATH": str(programs)})


@pytest.mark.posix
@pytest.mark.parametrize(
    ("files", "arguments", "command"),
    [
        (["pyproject.toml", "uv.lock"], {"names": ["a>=1", "b[c]"]}, "uv add a>=1 b[c]"),
        (["pyproject.toml", "poetry.lock"], {"names": ["a"], "dev": True}, "poetry add --group=dev a"),
        (["uv.lock", "x/pyproject.toml"], {"names": ["a"], "package": "x"}, "uv add a"),
        (["package.json"], {"names": ["@a/b@^1"], "dev": True}, "npm add --save-dev @a/b@^1"),
        (["package.json", "pnpm-lock.yaml", "pnpm-workspace.yaml"], {"names": ["a"]}, "pnpm add --workspace-root a"),
        (["package.json", "pyproject.toml", "uv.lock"], {"names": ["a"], "language": "node"}, "npm add a"),
    ],
)
def test_the_folders_own_manager_adds_the_package(project, files, arguments, command):
    done = planned(project, files, **arguments)
    program, *rest = json.loads(done.stdout)["argv"]
    assert " ".join([Path(program).name, *rest]) == command


@pytest.mark.parametrize(
    ("files", "cause"),
    [([], "no package manager"), (["package.json", "pyproject.toml", "uv.lock"], "`language` is needed")],
)
def test_it_does_not_guess_a_manager(project, files, cause):
    done = planned(project, files, names=["a"])
    assert cause in done.stdout + done.stderr
