"""Programs that some tests need."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest


def need(program):
    """The program's path. Without it the test skips, except in CI, which must have installed it."""
    return shutil.which(program) or missing(program)


def need_bubblewrap():
    """Some systems install it but deny it the namespaces that it needs."""
    bwrap = need("bwrap")
    if subprocess.run(
        [bwrap, "--unshare-all", "--ro-bind", "/", "/", bwrap, "--version"], capture_output=True
    ).returncode:
        missing("a bwrap that may create namespaces")
    return bwrap


def need_git_with_reftable():
    """The real path of a git of 2.45 or later. `.ci/install` calls its own `newer-git`."""
    git = shutil.which("newer-git") or need("git")
    usage = subprocess.run([git, "init", "-h"], capture_output=True, text=True)
    if "ref-format" not in usage.stdout + usage.stderr:
        missing("a git with reftable")
    return os.path.realpath(git)


def need_node_package(name):
    """The package's folder, among those that `.ci/run` installs."""
    need("node")
    folder = Path(os.environ.get("CUSTOMTOOLS_TEST_NODE_MODULES", "node_modules"), name)
    return folder if folder.is_dir() else missing(f"the npm package {name} (see docs/development.md)")


def missing(what):
    end = pytest.fail if os.environ.get("CUSTOMTOOLS_TEST_REQUIRE_PROGRAMS") else pytest.skip
    end(f"{what} is not installed")
