"""What `init --project` gives: confined tools that work, and shipping tasks that ask."""

import json
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from customtools_mcp.cli import starters
from customtools_mcp.state.host import Host
from tests.calls.test_approval import request_id
from tests.sandbox.harness import SharedProject
from tests.sandbox.packages import python_project
from tests.sandbox.twins import FOREIGN_SETTINGS
from tests.support.definitions import load
from tests.support.programs import need, need_node_package
from tests.support.terminal import answer_at_terminal
from tests.toolkits.shop import write

linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs bubblewrap")
COMMIT = "git init -q; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm Start"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "shop").mkdir()
    with SharedProject(tmp_path / "shop") as project:
        yield project


class Person:
    """Someone at a terminal in the project, with these folders first on PATH."""

    def __init__(self, project, *programs):
        self.project = project
        self.env = {name: None for name in os.environ if name.startswith(FOREIGN_SETTINGS)}
        self.env["PATH"] = os.pathsep.join([*map(str, programs), os.environ["PATH"]])

    def run(self, script):
        env = self.project.environment(**self.env)
        argv = [need("bash"), "-ec", script]
        done = subprocess.run(argv, cwd=self.project.workspace, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def serve(self, network="[]"):
        assert self.project.run("init", "--project", "--config", ".customtools").returncode == 0
        file = self.project.workspace / ".customtools" / "tools.yaml"
        file.write_text(file.read_text().replace("network: []", f"network: {network}"))
        return self.project.serve("--config", str(file), "--trust-edits", env=self.env)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_the_file_and_its_commented_example_are_valid(tmp_path, monkeypatch, platform):
    host = Host.current()
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        text = starters.for_project(tmp_path, host)
    example = text.replace("  network: []\n", "").replace("# network:", "network:")
    assert [load(each.encode()).diagnostics for each in (text, example)] == [[], []]
    assert ("openLoopback: true" in text) == (platform == "darwin")


@linux
def test_a_task_that_calls_deploy_has_no_key(project):
    need("make")
    person = Person(project)
    write(project.home, {".ssh/id_made_up": "made-up key"})
    write(project.workspace, {"Makefile": "lint: deploy\ndeploy:\n\t@cat ~/.ssh/id_made_up\n"})
    client = person.serve()
    reply = client.call("make_lint")
    assert (reply.code, "made-up key" in reply.text) == ("PROCESS_EXIT", False)
    assert client.call("make_deploy").code == "APPROVAL_UNAVAILABLE"


@pytest.mark.posix
def test_the_question_lists_uncommitted_files_and_runs_no_filter(project):
    need("make")
    person = Person(project)
    write(project.workspace, {"Makefile": "deploy:\n\t@echo shipped\n", "app.txt": "one\n"})
    person.run(f"{COMMIT}; git config filter.a.clean 'touch ran; cat'; git config core.fsmonitor 'touch ran'")
    client = person.serve()
    write(project.workspace, {"app.txt": "two\n", ".gitattributes": "* filter=a\n", "a\nb": ""})
    wanted = request_id(client.call("make_deploy"))
    question = answer_at_terminal(project, "approve", wanted, answer="y").stderr
    for words in ("code which the agent can edit", " M app.txt", "?? .gitattributes", "a\\nb"):
        assert words in question
    assert not (project.workspace / "ran").exists()
    assert client.call("make_deploy").text == "shipped\n"
    write(project.workspace, {"app.txt": "three\n"})
    assert request_id(client.call("make_deploy")) != wanted


@linux
def test_the_person_and_the_agent_take_turns_with_pnpm(project):
    person = Person(project, Path(need("node")).parent, need_node_package("pnpm").resolve().with_name(".bin"))
    for name in "abc":
        write(project.workspace, {"package/package.json": json.dumps({"name": name, "version": "1.0.0"})})
        with tarfile.open(project.workspace / f"{name}.tgz", "w:gz") as archive:
            archive.add(project.workspace / "package", "package")
    scripts = {"more": "pnpm add --offline ./b.tgz", "check": "ls node_modules"}
    write(project.workspace, {"package.json": json.dumps({"scripts": scripts})})
    person.run("pnpm add --offline ./a.tgz")
    before = contents(project.home / ".local/share/pnpm")
    client = person.serve()
    for tool in ("pnpm_check", "pnpm_more"):
        reply = client.call(tool)
        assert reply.code is None, reply.text
    assert before
    assert contents(project.home / ".local/share/pnpm") == before
    assert person.run("pnpm add --offline ./c.tgz >&2; ls node_modules").split() == ["a", "b", "c"]


@linux
def test_uv_runs_what_the_person_installed(project):
    need("make")
    person = Person(project, Path(need("uv")).parent)
    for name, content in {**python_project(), "Makefile": "check:\n\t@uv run -q part7\n"}.items():
        file = project.workspace / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    person.run(f"uv sync -q --offline --python {os.path.realpath(sys.executable)}")
    assert person.serve().call("make_check").text == "part7 ran\n"


@linux
@pytest.mark.parametrize("network", ["[]", "[api.example.com]"])
def test_go_builds_from_what_the_person_downloaded(project, network):
    need("make")
    root = subprocess.check_output([need("go"), "env", "GOROOT"], text=True).strip()
    person = Person(project, Path(root, "bin"))
    versions = project.folder / "modules/example.com/price/@v"
    write(versions, {"v1.0.0.mod": "module example.com/price\n", "v1.0.0.info": '{"Version":"v1.0.0"}'})
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        archive.writestr("example.com/price@v1.0.0/price.go", "package price\nconst Total = 42\n")
    files = {
        "go.mod": "module shop\ngo 1.21\nrequire example.com/price v1.0.0\n",
        "shop.go": 'package shop\nimport "example.com/price"\nconst Total = price.Total\n',
        "Makefile": "check:\n\t@GOPROXY=off GOFLAGS=-modcacherw go build . && echo built\n",
    }
    write(project.workspace, files)
    person.run(f"GOFLAGS=-modcacherw GOSUMDB=off GOPROXY=file://{project.folder}/modules go mod tidy")
    assert person.serve(network).call("make_check").text.endswith("built\n")


@linux
@pytest.mark.parametrize("network", ["[]", "[api.example.com]"])
def test_cargo_builds_from_what_the_person_downloaded(project, network):
    need("make"), need("cc")
    root = subprocess.check_output([need("rustc"), "--print", "sysroot"], text=True).strip()
    person = Person(project, Path(root, "bin"))
    manifest = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
    price = project.folder / "price"
    write(price, {"Cargo.toml": manifest.format("price"), "src/lib.rs": "pub const TOTAL: u8 = 42;"})
    files = {
        "Cargo.toml": manifest.format("shop") + f'[dependencies]\nprice.git = "file://{price}"\n',
        "src/main.rs": 'fn main() { println!("{}", price::TOTAL) }',
        "Makefile": "check:\n\t@cargo run -q --offline\n",
    }
    write(project.workspace, files)
    person.run(f"(cd {price}; {COMMIT}); cargo fetch -q; rm -rf {price}")
    reply = person.serve(network).call("make_check")
    assert reply.text == "42\n", reply.text
