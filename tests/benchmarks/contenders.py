"""The servers that are compared: how each is installed, configured and started. All keep their default settings."""

import subprocess
import sys
import sysconfig
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.benchmarks.transports import LOOPBACK, HttpWithSse, StreamableHttp, Transport

Document = dict[str, Any]
Descriptions = Mapping[str, str]

ECHO = ("/bin/echo",)


@dataclass(frozen=True)
class Contender:
    name: str
    version: str | None  # On PyPI. Ours is the one installed beside this Python.
    command: Sequence[str]
    # Declares a tool for each description. All run one program, with the parameter `text` as its last argument.
    document: Callable[[Descriptions, Sequence[str]], Document]
    http_options: Sequence[str] = ()
    http_transport: Callable[[int, str], Transport] = StreamableHttp

    def argv(self, peers_folder: Path) -> list[str]:
        scripts = self._install(peers_folder / self.name) if self.version else Path(sysconfig.get_path("scripts"))
        return [str(scripts / self.command[0]), *self.command[1:]]

    def _install(self, environment: Path) -> Path:
        if not environment.exists():
            requirement = f"{self.name}=={self.version}"
            subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, environment], check=True)
            subprocess.run(["uv", "pip", "install", "--quiet", "--python", environment, requirement], check=True)
        return environment / "bin"


def tool(name: str, program: Sequence[str] = ECHO, **keys: Any) -> Document:
    """One of our definitions, which passes the parameter `text` to `program` unless `keys` say otherwise."""
    return {
        "name": name,
        "description": f"Run {program[0]}.",
        "executable": program[0],
        "concurrency": "parallel",
        "parameters": {"text": _text_parameter()},
        "args": [*program[1:], {"arg": "text"}],
    } | keys


def snippet(name: str, source: str, **keys: Any) -> Document:
    """One of our definitions, which runs fixed shell source."""
    return tool(name, ["/bin/sh"], parameters={}, args=["-c", source]) | keys


def our_document(descriptions: Descriptions, program: Sequence[str] = ECHO) -> Document:
    return {"tools": [tool(name, program, description=description) for name, description in descriptions.items()]}


def _climax_document(descriptions: Descriptions, program: Sequence[str]) -> Document:
    tools = [
        {"name": name, "description": description, "args": [{"name": "text", "positional": True} | _text_parameter()]}
        for name, description in descriptions.items()
    ]
    return {"name": "benchmarks", "command": " ".join(program), "tools": tools}


def _cli_wrap_document(descriptions: Descriptions, program: Sequence[str]) -> Document:
    tools = [
        {"name": name, "description": description, "argv": [*program, "{text}"], "params": {"text": _text_parameter()}}
        for name, description in descriptions.items()
    ]
    return {"server": {"name": "benchmarks"}, "tools": tools}


def _text_parameter() -> Document:
    return {"type": "string", "required": True, "description": "What to pass to the program"}


OURS = Contender("customtools-mcp", None, ["customtools-mcp", "serve"], our_document, ["--http", LOOPBACK + ":{port}"])
SHARED = Contender(
    "customtools-mcp --shared",
    None,
    # As `install --shared` writes it.
    ["python", "-P", "-c", "from customtools_mcp.__main__ import main; main()", "serve", "--shared"],
    our_document,
)
CLIMAX = Contender(
    "climax-mcp",
    "0.5.0",
    ["climax", "run", "--classic"],
    _climax_document,
    # Its Streamable HTTP answers every request with status 500: it never starts its session manager.
    ["--transport", "sse", "--host", LOOPBACK, "--port", "{port}"],
    HttpWithSse,
)
CLI_WRAP = Contender("cli-wrap-mcp", "0.2.1", ["cli-wrap-mcp"], _cli_wrap_document)
PEERS = (CLIMAX, CLI_WRAP)
EVERYONE = (OURS, *PEERS)
