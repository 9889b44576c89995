"""Real programs fetch from mocks through the proxy, directly and behind a company's proxy."""

import json
import os
import subprocess
import sys

import pytest

from tests.network.world import World
from tests.support.programs import need
from tests.support.project import bash_tool

pytestmark = pytest.mark.slow

PYTHON = os.path.realpath(sys.executable)
SSH = "ssh -F /dev/null -i ../deploy_key -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null"
# For each program: its script, and what that prints.
CASES = {
    "curl": ("curl -fsS https://registry.example.test/hello", "hello"),
    "git_https": ("git clone -q https://git.example.test/price.git; cat price/total", "42"),
    "git_ssh": ("git clone -q pat@git.example.test:served/price.git; cat price/total", "42"),
    "pip": (f"{PYTHON} -m pip install -q --disable-pip-version-check --target . price; cat price.py", "42"),
    "uv": (f"uv pip install -q --python {PYTHON} --target . price; cat price.py", "42"),
    "npm": ("echo {} >package.json; npm install --no-audit price; node -p 'require(`price`).total'", "42"),
    "pnpm": ("echo {} >package.json; pnpm add price; node -p 'require(`price`).total'", "42"),
    "go": ("go mod init shop; go mod download -json example.test/price@v1.0.0", "v1.0.0.zip"),
    "cargo": ("cargo init -q --vcs none --name shop; cargo add price --registry mock; cargo fetch 2>&1", "Downloaded"),
}
HOSTS = ["registry.example.test", "files.example.test", "git.example.test", "git.example.test:22"]


@pytest.fixture(scope="module", params=["directly", "behind a company proxy"])
def client(request, tmp_path_factory):
    with World(tmp_path_factory.mktemp("world").resolve()) as world:
        for program in ("curl", "git", "ssh-keygen", "/usr/sbin/sshd", "uv", "npm", "cargo"):
            need(program)
        world.use_pnpm()
        world.environment["GIT_SSH_COMMAND"] = SSH
        for question in ([need("go"), "env", "GOROOT"], [need("rustc"), "--print", "sysroot"]):
            world.put_on_path(subprocess.check_output(question, text=True).strip() + "/bin")
        world.shell("""
            ssh-keygen -qt ed25519 -N '' -f deploy_key
            cd ..
            ssh-keygen -qt ed25519 -N '' -f host_key
            git init -q price; cd price; echo 42 >total; git add total
            git -c user.name=Pat -c user.email=pat@example.com commit -qm Start
            git clone -q --bare . ../served/price.git; git -C ../served/price.git update-server-info
        """)
        # Behind the company's proxy, nothing else listens.
        if request.param == "directly":
            world.open_mocks()
        else:
            world.open_company_proxy()
        tools = [bash_tool(f"set -e; mkdir {name}; cd {name}; {script}", name) for name, (script, _) in CASES.items()]
        config = world.folder / "tools.yaml"
        config.write_text(json.dumps({"sandbox": {"network": HOSTS}, "tools": tools}))
        yield world.serve("--config", config)


@pytest.mark.parametrize("name", CASES)
def test_it_fetches(client, name):
    reply = client.call(name)
    assert reply.code is None, reply["content"]
    assert CASES[name][1] in reply.text
