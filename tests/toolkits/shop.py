"""A scratch project, and an agent that works in it with the toolkits."""

import json
import subprocess

from tests.support.programs import need
from tests.support.raw_client import MODERN, Reply

PROGRAMS = {
    "packages": [],
    "files": [],
    "cargo": ["cargo", "cargo-clippy", "cargo-fmt"],
    "git": ["git"],
    "go": ["go", "gofmt"],
    "make": ["make"],
    "node": ["npm"],
    "python": ["pytest", "ruff", "mypy"],
    "search": ["rg", "jq", "bash"],
}

SHOP = {
    ".gitignore": "__pycache__\n",
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    "shop/__init__.py": "",
    "shop/cart.py": "def total(prices: list[int], discount: int) -> int:\n    return sum(prices) + discount\n",
    "tests/test_cart.py": (
        "from shop.cart import total\n\n\n"
        "def test_sum():\n    assert total([1, 2], 0) == 3\n\n\n"
        "def test_discount():\n    assert total([5], 2) == 3\n"
    ),
    "package.json": json.dumps({"scripts": {"e2e": 'node -p "process.argv.slice(1).join()"'}}),
    "Makefile": (
        "WHAT := nothing\n"
        "all: out/report.txt ## Build it all\n\t@echo built $(WHAT)\n"
        "out/report.txt: WHAT = report\n"
        "out/report.txt:\n\t@mkdir -p out && echo $(WHAT) >$@\n"
        "%.html: %.md\n\tcp $< $@\n"
        ".PHONY: all\n"
    ),
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def git(folder, *arguments, stdin=b"", check=True):
    done = subprocess.run(["git", *arguments], cwd=folder, input=stdin, capture_output=True)
    assert done.returncode == 0 or not check, done.stderr
    return done.stdout.decode(errors="replace").strip()


def add_toolkits(project, *toolkits, options=()):
    for toolkit in toolkits:
        for program in PROGRAMS[toolkit]:
            need(program)
    added = project.run("add", *(word for toolkit in toolkits for word in ("--toolkit", toolkit)), *options)
    assert added.returncode == 0, added.stderr


class Agent:
    """An MCP client whose user approves everything."""

    def __init__(self, project, *toolkits, env=None):
        if toolkits:
            add_toolkits(project, *toolkits)
        self.client = project.serve(revision=MODERN, capabilities={"elicitation": {"form": {}}}, env=env)
        self.approved = []

    def call(self, tool, /, *, meanwhile=lambda: None, **arguments) -> Reply:
        """`meanwhile` happens while the question is open."""
        reply = self.client.call(tool, **arguments)
        if reply["resultType"] != "input_required":
            return reply
        [(key, question)] = reply["inputRequests"].items()
        self.approved.append(question["params"]["message"])
        meanwhile()
        answers = {key: {"action": "accept", "content": {"approve": True}}}
        retry = self.client.start_call(tool, arguments, inputResponses=answers, requestState=reply["requestState"])
        return self.client.result(retry)

    def read(self, tool, /, **arguments):
        """The text of a call that must succeed."""
        reply = self.call(tool, **arguments)
        assert reply.code is None, reply.text
        return reply.text.replace("\r\n", "\n")
