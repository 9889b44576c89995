"""Real installs, builds and git commands print and leave the same in the Linux sandbox as outside it."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.sandbox.packages import node_project, python_project
from tests.sandbox.twins import Twins
from tests.support.programs import need, need_git_with_reftable, need_node_package

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the gate"),
]

# An installer's threads race, so a fault may show in only one run of many.
INSTALLS = 20
PYTHON = os.path.realpath(sys.executable)
NEW_REPOSITORY = "git init -q -b main; echo start >README; git add -A; git commit -qm Start\n"


@pytest.fixture
def twins_with(project_class, tmp_path):
    """Makes twins that start with some files, and find programs in some folders."""
    with ExitStack() as stack:

        def twins_with(files, *programs):
            twins = stack.enter_context(Twins(project_class, tmp_path, programs=programs))
            twins.start_with(files)
            return twins

        yield twins_with


@pytest.fixture(scope="module")
def node():
    return Path(need("node")).resolve().parent


@pytest.fixture(scope="module")
def uv():
    return Path(need("uv")).resolve().parent


@pytest.fixture(scope="module")
def go():
    return Path(subprocess.check_output([need("go"), "env", "GOROOT"], text=True).strip(), "bin")


@pytest.fixture(scope="module")
def rust():
    """The toolchain itself, since rustup finds none from a scratch home."""
    need("cc")
    return Path(subprocess.check_output([need("rustc"), "--print", "sysroot"], text=True).strip(), "bin")


def test_npm_ci(twins_with, node):
    twins = twins_with(node_project(), node)
    options = "--offline --no-audit --no-fund --no-update-notifier --loglevel=warn >/dev/null"
    twins.compare(f"npm install --package-lock-only {options}; ls")
    assert twins.compare(f"npm ci {options}; node_modules/.bin/part7", times=INSTALLS) == "part7 ran\n"


def test_pnpm_install(twins_with, node):
    twins = twins_with(node_project(), node, need_node_package("pnpm").resolve().with_name(".bin"))
    script = "rm -rf node_modules; pnpm install --offline --reporter=silent; node_modules/.bin/part7"
    times_and_the_store = ["*/.modules.yaml", "*/.pnpm-store", "*/.pnpm-workspace-state*"]
    assert twins.compare(script, ignoring=times_and_the_store, times=INSTALLS) == "part7 ran\n"


UV_SYNC = f"rm -rf .venv; uv sync -q --offline --python {PYTHON}; .venv/bin/part7"
# These hold a time, or the hash of a script that holds the project's path.
UV_RECORDS = ["*.dist-info/uv_cache.json", "*.dist-info/RECORD", "*/__pycache__"]


def test_uv_sync(twins_with, uv):
    twins = twins_with(python_project(), uv)
    assert twins.compare(UV_SYNC, ignoring=UV_RECORDS, times=INSTALLS) == "part7 ran\n"


def test_uv_with_its_cache_in_the_workspace(twins_with, uv):
    twins = twins_with(python_project(), uv)
    script = f"export UV_CACHE_DIR=$PWD/.uv-cache; {UV_SYNC}; ls -A .uv-cache"
    assert "part7 ran" in twins.compare(script, ignoring=[*UV_RECORDS, ".uv-cache/*"], times=2)
    twins.compare("uv cache clean -q --cache-dir .uv-cache; ls -A", ignoring=UV_RECORDS)


SUITE = """
import pathlib, sqlite3, subprocess
import pytest

@pytest.mark.parametrize("number", range(20))
def test_files(number, tmp_path):
    script = pathlib.Path("reports", f"{number}.sh")
    script.parent.mkdir(exist_ok=True)
    script.write_text(f"#!/bin/sh\\necho {number}\\n")
    script.chmod(0o755)
    assert subprocess.check_output([script], text=True) == f"{number}\\n"
    database = sqlite3.connect(tmp_path / "shop.db")
    database.executescript("pragma journal_mode = wal; create table t (a); insert into t values (1)")
    assert database.execute("select a from t").fetchall() == [(1,)]
"""


def test_pytest_with_xdist(twins_with):
    twins = twins_with({"test_shop.py": SUITE, "pytest.ini": ""})
    pytest_command = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q -p xdist -n 2 --basetemp=scratch"
    script = f"{pytest_command} | sed 's/ in [0-9.]*s.*//'"
    assert "20 passed" in twins.compare(script, ignoring=["__pycache__/*", "scratch/*/*"])


GO_MODULE = {
    ".gitignore": "bin\n",
    "go.mod": "module shop\n\ngo 1.21\n",
    "main.go": 'package main\n\nimport "shop/price"\n\nfunc main() { println(price.Total()) }\n',
    "price/price.go": "package price\n\nfunc Total() int { return 6 * 7 }\n",
}


def test_go_build(twins_with, go):
    twins = twins_with(GO_MODULE, go)
    twins.as_the_person(NEW_REPOSITORY)
    assert twins.compare("CGO_ENABLED=0 go build -trimpath -o bin/shop .; bin/shop", times=2) == "42\n"


CRATE = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
    "build.rs": 'fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/total", "42").unwrap() }\n',
    "src/main.rs": 'fn main() { println!("{}", include_str!(concat!(env!("OUT_DIR"), "/total"))) }\n',
}


def test_cargo_build(twins_with, rust):
    twins = twins_with(CRATE, rust)
    script = "touch src/main.rs; cargo build -q --offline; target/debug/shop"
    assert twins.compare(script, ignoring=["target/*"], times=2) == "42\n"


def test_cargo_new(twins_with, rust):
    twins = twins_with({}, rust)
    script = "cargo new -q shop; cd shop; cargo run -q --offline; git status --short"
    assert "Hello, world!" in twins.compare(script, ignoring=["shop/target/*"])


BROWSER = """
import { writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

const address = `127.0.0.1:${process.argv[2]}`;
const load = () => fetch(`http://${address}/main.js`).then((reply) => reply.text());
while (!(await load().catch(() => ""))) await setTimeout(50);

const socket = new WebSocket(`ws://${address}`, "vite-hmr");
const heard = (type) => new Promise((resolve) => {
  socket.addEventListener("message", ({ data }) => JSON.parse(data).type === type && resolve());
});
await heard("connected");
// The server may not be watching yet, so the edit is saved until it is noticed.
const saving = setInterval(() => writeFileSync("main.js", "import.meta.hot.accept(); alert('after')"), 200);
await heard("update");
clearInterval(saving);
console.log((await load()).match(/alert\\(.(\\w+)/)[1]);
process.exit();
"""
SITE = {
    "index.html": '<script type="module" src="/main.js"></script>',
    "main.js": "import.meta.hot.accept(); alert('before')",
    "package.json": "{}",
    "browser.mjs": BROWSER,
}


def test_a_dev_server_with_hot_reload(twins_with, node):
    twins = twins_with(SITE, node, need_node_package("vite").resolve().with_name(".bin"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    serve = f"vite --host 127.0.0.1 --port {port} --strictPort --logLevel error"
    browse = f"timeout 60 node browser.mjs {port}"
    assert twins.in_terminal(twins.free, f"{serve} & trap 'kill $!' EXIT; {browse}") == "after\n"
    twins.client.call("bash", command=serve, run_in_background=True)
    assert twins.in_sandbox(browse) == "after\n"
    twins.assert_alike(ignoring=["node_modules/.vite/*"])


GIT_WORK = """
git switch -qc topic; echo one >one; git add -A; git commit -qm One
echo topic >README; git commit -qam Topic; git commit -q --amend -m Amended
git switch -q main; echo main >README; git commit -qam Main; git tag -am Release v1
git switch -q topic; echo draft >draft; echo more >>one; git stash -qu
git rebase -q main >/dev/null 2>&1 || echo conflict
echo both >README; git add README; GIT_EDITOR=true git rebase --continue >/dev/null 2>&1
GIT_SEQUENCE_EDITOR="sed -i 2s/pick/fixup/" git rebase -qi main >/dev/null 2>&1
git stash pop -q; git gc -q; git fsck --no-dangling
git status --short --branch; git log --all --format='%H %s %D'
"""


@pytest.mark.parametrize("ref_format", ["files", "reftable"])
def test_commit_stash_and_rebase(twins_with, ref_format):
    programs = [Path(need_git_with_reftable()).parent] if ref_format == "reftable" else []
    twins = twins_with({}, *programs)
    twins.as_the_person(f"export GIT_DEFAULT_REF_FORMAT={ref_format}; {NEW_REPOSITORY}")
    assert (twins.confined.workspace / ".git/reftable").exists() == (ref_format == "reftable")
    assert twins.compare(GIT_WORK).startswith("conflict\n## topic\n M one\n?? draft\n")


CHORES = {
    "a worktree": """
        git worktree add -q trees/topic; cd trees/topic; echo one >one; git add -A; git commit -qm One
        git worktree list""",
    "removing a worktree": "git worktree add -q trees/topic; git worktree remove trees/topic; git worktree list",
    "removing a nested repository": f"mkdir nested; (cd nested; {NEW_REPOSITORY}); rm -r nested; ls -A",
    "a nested clone": "git clone -q . copy; git -C copy log --oneline",
    "a file named HEAD": "mkdir -p build/meta; git rev-parse HEAD >build/HEAD; cp build/HEAD build/meta; ls -R build",
    "a fixture's settings": f"""
        mkdir fixture; cd fixture; {NEW_REPOSITORY}
        git config commit.gpgsign false; git config gc.auto 0; git config user.name Fixture
        git commit -q --allow-empty -m Next; git log --format=%an""",
    "an archive": "tar czf /dev/stdout . | tar tzf - | grep -v '^./.git/' | sort",
}


@pytest.mark.parametrize("chore", CHORES)
def test_chores_near_protected_names(twins_with, chore):
    twins = twins_with({})
    twins.as_the_person(NEW_REPOSITORY)
    assert twins.compare(CHORES[chore])


def test_cloning_into_an_empty_workspace(twins_with):
    twins = twins_with({})
    twins.as_the_person(f"cd ../outside; {NEW_REPOSITORY}")
    assert twins.compare("git clone -q ../outside .; ls -A") == ".git\nREADME\n"
