"""From a bug to a commit in Go, Rust and a pnpm monorepo, through a real client.

Each has only what `init --project` wrote, runs confined, and asks the person one question.
"""

import json
import re
from typing import NamedTuple

import pytest

from tests.network.test_first_day import YES, questions, world  # noqa: F401
from tests.support.programs import need
from tests.toolkits.shop import write
from tests.toolkits.toolchains import GO_SHOP, RUST_SHOP, path_with_rust

pytestmark = pytest.mark.slow


class Fix(NamedTuple):
    test_tool: str
    one_test: dict  # The arguments that pick the failing test.
    failed: str
    passed: str
    checks: tuple = ()
    bug: str = "price + discount"
    mended: str = "price - discount"


PNPM_SHOP = {
    ".gitignore": "node_modules\n",
    "package.json": '{"private": true}',
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    "packages/cart/package.json": json.dumps(
        {"name": "cart", "scripts": {"test": "node --test"}, "dependencies": {"price": "1.0.0"}}
    ),
    "packages/cart/cart.js": "exports.total = (price, discount) => price + discount\n",
    "packages/cart/cart.test.js": """
const assert = require('node:assert'), test = require('node:test'), {total} = require('./cart')
test('keeps the price', () => assert.equal(total(3, 0), 3))
test('takes the discount', () => assert.equal(total(require('price').total, 2), 40))
""",
}


def settle_in(desktop):
    """The person runs the README's two lines, and will say yes to each question."""
    need("rg")
    answer = f"(cat; echo) >>~/questions; echo '{json.dumps(YES)}'"
    settings = {"hooks": {"Elicitation": [{"hooks": [{"type": "command", "command": answer}]}]}}
    write(desktop.home, {".claude/settings.json": json.dumps(settings), "questions": ""})
    desktop.shell("""
        git config --global user.name Ada; git config --global user.email ada@example.com
        git init -q --initial-branch=main
    """)
    desktop.run("init", "--project")
    desktop.run("install", "claude-code", "--scope", "project")
    desktop.shell("git add -A; git commit -qm Start")


def finished(model, tool, **arguments):
    """A first build can take long enough to become a job."""
    shown = model.call(tool, **arguments).text
    job = re.search(r"\bjob ([0-9a-f]{20})", shown)
    while job and "running" in shown:
        shown = model.call("job_output", job_id=job[1], offset=0, wait_ms=30_000).text
    return shown


def fix_and_commit(desktop, fix):
    with desktop.agent("claude-code") as model:
        shown = finished(model, fix.test_tool, **fix.one_test)
        assert fix.failed in shown, shown
        found = model.call("search_text", pattern=fix.bug, literal=True).text
        path = found.partition(":")[0].removeprefix("./")
        assert fix.bug in model.call("read_file", path=path).text
        model.call("replace_text", path=path, old_text=fix.bug, new_text=fix.mended)
        shown = finished(model, fix.test_tool, **fix.one_test)
        assert fix.passed in shown, shown
        for tool in fix.checks:
            shown = finished(model, tool)
            assert not re.search(r"exit code: [^0]|\[[A-Z_]+\]", shown), shown
        model.call("git_add", paths=[path])
        shown = model.call("git_commit", message="Mend the bug").text
    assert desktop.shell("git show --format=%s --name-only") == f"Mend the bug\n\n{path}\n", shown
    assert desktop.shell("git status --short") == ""
    [question] = questions(desktop)
    assert "Mend the bug" in question


def download(desktop, command):
    """The person fetches the dependencies. After that, no call may reach a registry."""
    desktop.open_mocks()
    desktop.shell(command)
    assert desktop.visited
    desktop.visited.clear()


@pytest.mark.timeout(300)  # The sandbox has its own cache, so Go compiles its standard library.
def test_go(world):  # noqa: F811
    need("go"), need("gofmt")
    main = 'package main\n\nimport "example.test/price"\n\nfunc main() { println(price.Total) }\n'
    write(world.workspace, GO_SHOP | {"main.go": main})
    download(world, "go get example.test/price@v1.0.0")
    settle_in(world)
    checks = ("go_format", "go_build", "go_vet")
    fix_and_commit(world, Fix("go_test", {"keyword": "Discount"}, "--- FAIL", "ok ", checks))
    assert not world.visited


def test_rust(world):  # noqa: F811
    world.environment["PATH"] = path_with_rust()
    dependency = '[dependencies]\nprice = {version = "1", registry = "mock"}\n'
    write(world.workspace, RUST_SHOP | {"Cargo.toml": RUST_SHOP["Cargo.toml"] + dependency})
    download(world, "cargo fetch")
    settle_in(world)
    checks = ("cargo_format", "cargo_build", "cargo_clippy")
    fix = Fix("cargo_test", {"keyword": "discount"}, "1 failed", "1 passed; 0 failed", checks)
    fix_and_commit(world, fix)
    assert not world.visited


def test_a_pnpm_monorepo(world):  # noqa: F811
    world.use_pnpm()
    write(world.workspace, PNPM_SHOP)
    download(world, "pnpm install")
    settle_in(world)
    one_test = {"package": "packages/cart", "keyword": "discount"}
    fix_and_commit(world, Fix("node_test", one_test, "fail 1", "fail 0"))
    assert not world.visited
