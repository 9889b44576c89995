"""The keys at the top of a file."""

from typing import Annotated, Any, Literal

from customtools_mcp.definitions.model.base import (
    Guard,
    Model,
    Variable,
    Variables,
    Word,
    Words,
    key,
)
from customtools_mcp.definitions.model.network import Network
from customtools_mcp.definitions.model.tool import SandboxMode


class Toolkit(Model):
    """How a toolkit, or another file, is used."""

    only: Words | None = key(None, "The tools to serve. All of them by default.")
    tools: dict[str, dict[str, Any]] = key({}, "Keys to set on its tools, by the tool's name.")


class FileSettings(Model):
    """Settings for the tools of one file."""

    env: dict[Variable, Word] = key({}, "Fixed environment variables for this file's tools.")
    pass_env: Annotated[Variables, Guard.CREDENTIALS] = key(
        (), "Variables that this file's tools inherit even though they look secret."
    )
    path: Words = key((), "Folders to put in front of PATH, relative to the workspace.")
    credentials_file: Annotated[Word | None, Guard.CREDENTIALS] = key(
        None, "A dotenv file of credentials, relative to this file."
    )
    instructions: str | None = key(None, "What the model should know about this file's tools.")


class SandboxSettings(Model):
    """The server's one sandbox. The shells start from it, and tools inherit it."""

    mode: SandboxMode = key("workspace-write", "Where programs may write: nowhere, in the workspace, or anywhere.")
    network: Network = key(
        False,
        "Whether they reach the network, or a list of the hosts that they reach. "
        "True under `danger-full-access`, and on Windows.",
    )
    open_loopback: bool = key(False, "On macOS: let them reach every port on localhost, your own services included.")
    writable_roots: Words = key((), "With `workspace-write`: more folders that they may write in.")
    hide: Words = key((), "More paths that they can't read.")
    reveal: Words = key((), "Hidden paths that they may read after all.")


class ServerSettings(Model):
    """Settings for the whole server. Each may stand in one file only."""

    sandbox: Annotated[SandboxSettings | None, Guard.CONFINEMENT] = key(
        None, "The sandbox of the shells, and of this file's tools that state no mode."
    )
    max_concurrent: int = key(32, "The most calls that run at once.", ge=1, le=1024)
    approval_via: Annotated[Literal["client", "terminal"], Guard.APPROVAL] = key(
        "client", "`terminal` always uses `customtools-mcp approve`, for clients that decline without asking."
    )
    authoring: bool = key(True, "Offer the tools with which the model drafts definitions for you to add.")
    defer_loading: bool = key(False, "List a search tool and a call tool in place of the declared ones.")
    history: bool = key(True, "Record each call's tool, arguments, code and duration.")
