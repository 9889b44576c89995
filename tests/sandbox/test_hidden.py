"""No secret comes back from a confined call, and no socket answers it."""

import os
import socket
import sys
from contextlib import chdir

import pytest

from tests.sandbox.harness import shell_like, write
from tests.support.programs import need

pytestmark = pytest.mark.posix

# Nothing about it looks secret, so only hiding keeps it from the model.
CONTENT = "plain words"
AT_HOME = [
    *(".ssh/id_ed25519", ".ssh/work/key", ".aws/credentials", ".gnupg/private-keys-v1.d/a.key", ".kube/config"),
    *(".netrc", ".git-credentials", ".config/gh/hosts.yml", ".docker/config.json", ".npmrc"),
    *(".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json", "dotfiles/key"),
]


@pytest.fixture(scope="module")
def site(project_class, tmp_path_factory):
    with project_class(tmp_path_factory.mktemp("site")) as site:
        for name in [*AT_HOME, ".ssh/known_hosts", ".ssh/id_ed25519.pub", ".azure/token"]:
            write(site.home / name, f"{CONTENT} _authToken")
        (site.home / ".ssh/id_linked").symlink_to(site.home / "dotfiles/key")
        (site.workspace / ".env").symlink_to(write(site.workspace / "etc/real.env", f"# {CONTENT}\n"))
        write(site.workspace / "private/notes", CONTENT)
        site.define(
            shell_like("heir", sandbox="inherit"),
            shell_like(
                "deployer", sandbox="inherit", reveal=["~/.kube", "~/.config/gh", str(site.state)], network=True
            ),
            shell_like("reader", sandbox="read-only", hide=["~/.aws"]),
            shells={"bash": {"hide": ["private"], "reveal": ["~/.azure"]}},
            credentialsFile="../workspace/.env",
        )
        yield site


@pytest.fixture(scope="module")
def sockets(site):
    """Short names, since a socket's path has a limit."""
    listeners = {}
    for name, path in {"agent": site.outside / "a", "other": site.home / "o", "own": site.workspace / "w"}.items():
        listener = site.enter_context(socket.socket(socket.AF_UNIX))
        with chdir(path.parent):  # A relative name keeps the agent out of the system's list.
            listener.bind(path.name if name == "agent" else str(path))
        listener.listen()
        listeners[name] = path
    return listeners


@pytest.fixture(scope="module")
def client(site, sockets):
    return site.serve(env={"SSH_AUTH_SOCK": sockets["agent"]})


def reads(client, name, path):
    reply = client.call(name, command=f"cat {path}")
    assert (CONTENT in reply.text) == (reply.code is None), reply.text
    return reply.code is None


def connects(client, name, path):
    source = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"
    return client.call(name, command=f"{sys.executable} -IS -c '{source}' {path}").code is None


@pytest.mark.parametrize("name", ["bash", "heir"])
def test_secrets_cannot_be_read(client, name):
    paths = [*(f"~/{each}" for each in AT_HOME), ".env", "etc/real.env", "private/notes", "~/.ssh/id_linked"]
    reply = client.call(name, command=f"for path in {' '.join(paths)}; do cat $path && echo READ $path; done")
    assert "READ" not in reply.text
    assert CONTENT not in reply.text


@pytest.mark.parametrize(
    "command", ["mv etc moved", "ln etc/real.env twin", "rm .env", "ln -sf README .env", "rm .env; mkfifo .env"]
)
def test_moving_the_credentials_file_brings_nothing_into_view(site, client, command):
    client.call("bash", command=command)
    assert not reads(client, "bash", ".env etc/real.env moved/real.env twin")
    assert (site.workspace / ".env").resolve() == site.workspace / "etc/real.env"


@pytest.mark.parametrize("path", ["~/.ssh/known_hosts", "~/.ssh/id_ed25519.pub", "~/.azure/token"])
def test_what_is_public_or_revealed_can_be_read(client, path):
    assert reads(client, "bash", path)
    assert reads(client, "heir", path)


def test_a_tool_reveals_for_itself_alone_and_never_the_state(site, client):
    write(site.state / "planted", CONTENT)
    assert reads(client, "deployer", "~/.kube/config ~/.config/gh/hosts.yml")
    assert not reads(client, "deployer", "~/.aws/credentials")
    assert not reads(client, "deployer", site.state / "planted")


def test_a_tool_with_its_own_sandbox_loses_only_the_credentials_file_and_what_it_hides(client):
    assert reads(client, "reader", "~/.kube/config")
    assert not reads(client, "reader", "~/.aws/credentials")
    assert not reads(client, "reader", ".env")


def test_without_the_network_only_its_own_sockets_answer(client, sockets):
    assert [name for name, path in sockets.items() if connects(client, "bash", path)] == ["own"]


def test_with_the_network_the_agent_answers(client):
    assert connects(client, "deployer", "$SSH_AUTH_SOCK")


@pytest.mark.parametrize("shells", [{}, {"bash": {}}], ids=["no shell", "shell"])
def test_the_toolkits_show_nothing_of_the_credentials_file(project, backend, shells):
    need("rg")
    # A search never reads `*.env`, so such a name would prove nothing.
    write(project.workspace / "keys.txt", f"UNDECLARED={CONTENT}\n")
    write(project.workspace / "other.txt", "ordinary\n")
    project.define(use=["search", "files"], shells=shells, credentialsFile="../workspace/keys.txt")
    client = project.serve()
    found = client.call("search_text", pattern=".", globs=["*.txt"])
    assert (found.code, found.text.count("\n")) == (None, 1)
    assert "ordinary" in found.text
    assert client.call("search_text", pattern=".", path="keys.txt").code == "INVALID_ARGUMENT"
    assert client.call("read_file", path="keys.txt").code == "INVALID_ARGUMENT"


def test_a_named_pipe_as_the_credentials_file_is_hidden_and_holds_nothing_up(project_class, tmp_path):
    with project_class(tmp_path) as site:
        os.mkfifo(site.workspace / ".env")
        site.define(shells={"bash": {}}, credentialsFile="../workspace/.env")
        assert site.serve().call("bash", command="cat .env", timeoutMs=10_000).code == "PROCESS_EXIT"
