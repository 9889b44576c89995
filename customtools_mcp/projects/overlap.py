"""Which tasks would only repeat a toolkit's tool."""

import re
from collections.abc import Collection

_USUAL_NAMES = {"test", "tests", "lint", "format", "fmt"}
_LAUNCHER = r"(?:(?:uv|poetry|pdm|pipenv) run )?(?:python3? -m )?"
# These change nothing in what is checked. Any other argument may, so its task is kept.
_IDLE_ARGUMENTS = r"(?: (?:\.|\./\.\.\.|-q|-v+|--quiet|--verbose))*"
_COMMANDS = {
    "pytest": "pytest",
    "ruff_check": "ruff check",
    "ruff_fix": "ruff check --fix",
    "ruff_format": "ruff format",
    "mypy": "mypy",
    "node_test": "(?:npm|pnpm|yarn) (?:run )?test|bun run test",
    "go_test": "go test",
    "go_vet": "go vet",
    "go_format": "go fmt|gofmt (?:-l )?-w",
    "cargo_test": "cargo test",
    "cargo_clippy": "cargo clippy",
    "cargo_format": "cargo fmt(?: --all)?",
}


def repeats_a_tool(name: str, commands: list[str], tools: Collection[str]) -> bool:
    """Whether these tools, between them, run each command of a test, lint or format task."""
    if name not in _USUAL_NAMES or not commands:
        return False
    known = "|".join(command for tool, command in _COMMANDS.items() if tool in tools)
    pattern = re.compile(f"{_LAUNCHER}(?:{known}){_IDLE_ARGUMENTS}")
    steps = [step.strip("@ \t") for line in commands for step in line.split("&&")]
    return bool(known) and all(map(pattern.fullmatch, steps))
