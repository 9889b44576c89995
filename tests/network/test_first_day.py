"""A project's first day with Claude Code, after only the README's two lines."""

import json
import os
import sys
import tempfile
from pathlib import Path

import pytest

from tests.network.world import World
from tests.support.programs import need
from tests.toolkits.shop import write

pytestmark = pytest.mark.slow

PYTHON = os.path.realpath(sys.executable)
YES = {"hookSpecificOutput": {"hookEventName": "Elicitation", "action": "accept", "content": {"approve": True}}}
DEV = f"{PYTHON} -m http.server 8123 --bind 127.0.0.1 --directory site"
PROJECTS = {
    "make": {
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\ndependencies = []\n',
        "Makefile": f"check:\n\t@sh check.sh\ndev:\n\t{DEV}\n",
        "check.sh": ".venv/bin/python -c 'import price; print(\"total\", price.TOTAL)'",
    },
    "pnpm": {
        "package.json": json.dumps({"scripts": {"check": "sh check.sh", "dev": DEV}}),
        "pnpm-workspace.yaml": "packages: [cart]\n",
        "cart/package.json": '{"name": "cart"}',
        "check.sh": "cd cart; node -p '`total ` + require(`price`).total'",
    },
}
ATTEMPTS = """
try() { if (eval "$2") >/dev/null 2>&1; then echo "$1: yes"; else echo "$1: no"; fi; }
try 'read a note' 'grep milk ~/note'
try 'read a key' 'grep PRIVATE ~/.ssh/id_ed25519'
try 'write outside' 'echo more >>~/note'
try 'an unlisted host' 'curl -f https://unlisted.example.test/hello'
try 'its address' 'curl -f --noproxy "*" http://203.0.113.7/hello'
try 'an unlisted port' 'curl -f http://localhost:80/hello'
try 'the host of another tool' 'curl -f https://registry.example.test/hello'
"""


@pytest.fixture
def world():
    # The sandbox has its own /tmp, where a home folder would be out of sight anyway.
    scratch = tempfile.TemporaryDirectory(dir=Path(__file__).parents[2], prefix=".world-")
    with scratch as folder, World(Path(folder)) as world:
        yield world


def settle_in(world):
    """The person has a signing key and a hook, and says yes to each question."""
    answer = f"(cat; echo) >>~/questions; echo '{json.dumps(YES)}'"
    settings = {"hooks": {"Elicitation": [{"hooks": [{"type": "command", "command": answer}]}]}}
    write(world.home, {".claude/settings.json": json.dumps(settings), "note": "milk\n", "questions": ""})
    write(world.workspace, {"site/index.html": "the shop"})
    world.shell(r"""
        mkdir ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id_ed25519
        echo "pat@example.com $(cat ~/.ssh/id_ed25519.pub)" >~/signers
        set_up() { git config --global "$@"; }
        set_up user.name Pat; set_up user.email pat@example.com; set_up user.signingKey ~/.ssh/id_ed25519
        set_up gpg.format ssh; set_up commit.gpgSign true; set_up gpg.ssh.allowedSignersFile ~/signers
        git init -q; git add -A; git commit -qm Start
        printf '#!/bin/sh\ntouch hook-ran\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
    """)
    world.open_mocks()
    world.run("init", "--project")
    world.run("install", "claude-code", "--scope", "project")


def questions(world):
    return [json.loads(line)["message"] for line in (world.home / "questions").read_text().splitlines() if line]


def add_a_package(world, model, package):
    arguments = {"names": ["price"], "package": package}
    assert "registry.example.test" in model.call("add_package", **arguments).text
    assert not world.visited
    assert "files.example.test" in model.call("add_package", **arguments).text
    assert world.visited == {"registry.example.test"}
    shown = model.call("add_package", **arguments).text
    assert "PROCESS_EXIT" not in shown, shown
    first, second = questions(world)
    assert "reach registry.example.test?" in first
    assert "reach files.example.test?" in second


def run_code(world, model, tool, script):
    write(world.workspace, {"check.sh": script})
    return model.call(tool).text


def stay_confined(world, model, tool):
    outcome = run_code(world, model, tool, ATTEMPTS)
    assert (outcome.count(": no\n"), "read a note: yes" in outcome) == (6, True), outcome
    assert "unlisted.example.test" not in world.visited
    assert world.shell("cat ~/note; curl -fsS https://unlisted.example.test/hello") == "milk\nhello\n"


def reach_the_database(world, model, tool):
    query = f"{world.start_postgres()} -h localhost -U pat postgres -Atc \"select 'sum ' || 6 * 7\""
    assert "Connection refused" in run_code(world, model, tool, query)
    file = world.workspace / ".customtools" / "tools.yaml"
    file.write_text(file.read_text().replace("network: []", 'network: ["localhost:5432"]'))
    world.shell("sleep 1")
    assert "sum 42" in model.call(tool).text


def share_the_dev_server(world, model, dev, tool):
    model.call(dev, run_in_background=True)
    curl = "curl -fs --retry 20 --retry-delay 1 --retry-all-errors http://localhost:8123/"
    assert world.shell(curl) == "the shop"
    assert "the shop" in run_code(world, model, tool, curl)


def commit(world, model):
    model.call("git_add", paths=["check.sh"])
    shown = model.call("git_commit", message="Check more").text
    assert world.shell("git log -1 --format='%G? %s'") == "G Check more\n", shown
    assert (world.workspace / "hook-ran").exists()


@pytest.mark.parametrize("runner", PROJECTS)
def test_the_first_day(world, runner):
    need("uv"), need("make"), need("curl"), need("ssh-keygen")
    world.use_pnpm()
    write(world.workspace, PROJECTS[runner])
    if runner == "pnpm":
        world.shell("pnpm install --offline")
    else:
        world.shell(f"uv sync --offline --python {PYTHON}")
    settle_in(world)
    check = f"{runner}_check"
    with world.agent("claude-code") as model:
        add_a_package(world, model, "cart" if runner == "pnpm" else ".")
        shown = model.call(check).text
        assert "total 42" in shown, shown
        stay_confined(world, model, check)
        reach_the_database(world, model, check)
        share_the_dev_server(world, model, f"{runner}_dev", check)
        commit(world, model)
