"""A tool, and the part of it that a free-form shell has too."""

from contextlib import suppress
from functools import cache
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field
from pydantic.functional_validators import model_validator

from customtools_mcp.definitions.hosts import HostRule
from customtools_mcp.definitions.model.base import (
    Count,
    Guard,
    Model,
    Pattern,
    Timeout,
    Variable,
    Variables,
    Word,
    Words,
    key,
    one_or_many,
    or_mapping,
)
from customtools_mcp.definitions.model.example import Example
from customtools_mcp.definitions.model.network import Network
from customtools_mcp.definitions.model.output import Output
from customtools_mcp.definitions.model.parameter import Parameter
from customtools_mcp.definitions.model.piece import Piece

Mode: TypeAlias = Literal["executable", "script", "bash", "powershell", "cmd"]
SandboxMode: TypeAlias = Literal["read-only", "workspace-write", "workspace-write-partial", "danger-full-access"]
SandboxSetting: TypeAlias = Literal[SandboxMode, "inherit"]

SANDBOX_MODES: tuple[SandboxMode, ...] = ("read-only", "workspace-write", "danger-full-access")  # Narrowest first.
TOOL_NAME = r"^[a-z][a-z0-9_]{0,40}$"
PARAMETER_NAME = r"^[A-Za-z_][A-Za-z0-9_.-]{0,63}$"
LOCK_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"


def _without_default(schema: dict[str, Any]) -> None:
    del schema["default"]


class Credential(Model):
    """A secret that the program gets and the model never sees."""

    env: Variable = key(..., "The variable that the program gets it in.")
    ref: Variable | None = key(
        None, "Its name in the server's environment, the `credentialsFile` or the system keyring."
    )
    command: tuple[Word, ...] = key(
        (), "In place of `ref`: a program that prints it, and its arguments. It runs unconfined."
    )

    @property
    def name(self) -> str:
        """What the secret is known by. One from a command goes by its variable."""
        return self.ref or self.env


class Choice(Model):
    """A setting that the model picks."""

    arg: str = key(..., "The `path` parameter that names it.")


class Condition(Model):
    """The calls that need approval."""

    when: dict[str, Words] = key(
        ..., "A value, or a list of values, by parameter. A call that matches any one asks.", min_length=1
    )


Folder: TypeAlias = Annotated[Word | Choice, or_mapping(Choice)]
Approval: TypeAlias = Annotated[Literal["inherit", "always"] | Condition, or_mapping(Condition)]


class Execution(Model):
    """What a declared tool and a free-form shell have in common."""

    executable: Word | None = key(None, "The program: a name on PATH, or a path. In the shell modes it pins the shell.")
    cwd: Word = key(".", "The folder to run in: the workspace, a folder relative to it, or an absolute path.")
    approval: Annotated[Literal["inherit", "always"], Guard.APPROVAL] = key(
        "inherit", "`always` asks a person before each run; `inherit` leaves that to the client."
    )
    timeout_ms: Timeout = key(120_000, "How long it may run, counted from the spawn.")
    grace_ms: int = key(2000, "The wait between asking it to stop and killing it.", ge=0, le=60_000)
    max_output_bytes: int = key(
        30_000,
        "The most output that a result shows; the rest is kept for `job_output`. 1000000 for JSON and binary output.",
        ge=1,
        le=10_000_000,
    )
    max_spill_bytes: Count = key(64_000_000, "The most output kept from one stream; 0 keeps only what a result shows.")
    # Leaving it out is not the same as stating any one mode: see `stated_sandbox`.
    sandbox: Annotated[SandboxSetting, Guard.CONFINEMENT] = key(
        "danger-full-access",
        "Where it may write: nowhere, in the workspace, anywhere, or where the server's sandbox may (`inherit`). "
        "If not stated, `inherit` when its file states `sandbox` or a confined shell is on, else anywhere.",
        json_schema_extra=_without_default,
    )
    network: Annotated[Network, Guard.CONFINEMENT] = key(
        True, "`false` cuts it off from the network, and a list leaves it only those hosts."
    )
    open_loopback: Annotated[bool, Guard.CONFINEMENT] = key(
        False, "On macOS: let it reach every port on localhost, your own services included."
    )
    writable_roots: Annotated[Words, Guard.CONFINEMENT] = key(
        (), "With `workspace-write`: more folders that it may write in."
    )
    hide: Annotated[Words, Guard.CONFINEMENT] = key((), "In a sandbox: more paths that it can't read.")
    reveal: Annotated[Words, Guard.CONFINEMENT] = key((), "In a sandbox: hidden paths that it may read after all.")
    interactive: bool = key(False, "Run it as a job on a terminal, which the model types into with `job_input`.")

    @property
    def stated_sandbox(self) -> SandboxSetting | None:
        return self.sandbox if "sandbox" in self.model_fields_set else None

    @property
    def has_whole_network(self) -> bool:
        return self.network is True

    @property
    def hosts(self) -> tuple[HostRule, ...]:
        """What it may reach when it lacks the whole network."""
        if isinstance(self.network, bool):
            return ()
        return tuple(map(HostRule.parse, self.network))


class Identity(Model):
    name: str = key(..., "What the model calls it: lower-case letters, digits and `_`.", pattern=TOOL_NAME)
    description: str = key(..., "What it does. The model reads this.", min_length=1)
    when_to_use: str | None = key(None, "When the model should choose it.")
    title: str | None = key(None, "A name for people.")
    enabled: Annotated[bool, Guard.ENABLED] = key(
        True, "`false` hides it from clients; `preview` and `test` still work."
    )
    mode: Mode = key("executable", "What kind of thing runs.")


class Tool(Execution, Identity):
    """One program, with declared arguments, in one directory."""

    cwd: Folder = key(  # type: ignore[assignment]
        ".", "The folder to run in, absolute or relative to the workspace. With `{arg: NAME}` the model picks it."
    )
    approval: Approval = key(  # type: ignore[assignment]
        "inherit",
        "`always` asks a person before each run, and `{when: {NAME: VALUES}}` for those values; "
        "`inherit` leaves asking to the client.",
    )
    approval_preview: Annotated[Words, Guard.APPROVAL] = key(
        (), "A fixed program and its arguments, whose output is shown in the question."
    )
    needs: Words = key((), "Programs that must be installed for the tool to be listed.")
    interpreter: Word | None = key(None, "In mode `script`: the program that runs the script.")
    script: Word | None = key(None, "In mode `script`: the script, relative to the definitions file.")
    command: Word | None = key(None, "In the shell modes: the fixed source to run. Values never become part of it.")
    parameters: dict[Annotated[str, Field(pattern=PARAMETER_NAME)], Parameter] = key(
        {}, "The values that the model supplies, by name."
    )
    args: tuple[Piece, ...] = key((), "The pieces of the command line, in order.")
    env: dict[Variable, Word] = key({}, "Fixed environment variables.")
    pass_env: Annotated[Variables, Guard.CREDENTIALS] = key((), "Variables to inherit even though they look secret.")
    credentials: Annotated[tuple[Credential, ...], Guard.CREDENTIALS] = key(
        (), "Secrets to hand to the program and redact from its output."
    )
    concurrency: Literal["exclusive", "parallel"] = key("exclusive", "Whether its calls queue up or run side by side.")
    lock: Annotated[str, Field(pattern=LOCK_NAME)] | None = key(
        None, "A name. Calls of all the tools that share it run one at a time."
    )
    success_codes: Annotated[tuple[int, ...], BeforeValidator(one_or_many)] = key(
        (0,), "The exit codes that mean success.", min_length=1
    )
    output: Output = Field(default_factory=cache(Output.model_construct), description="How stdout becomes the result.")
    encoding_defaults: bool = key(True, "Make Python and Java programs use UTF-8, unless you set otherwise.")
    read_only: bool | None = key(None, "Tells clients that it changes nothing. Only `sandbox` enforces that.")
    destructive: bool | None = key(None, "Tells clients that it may destroy data.")
    idempotent: bool | None = key(None, "Tells clients that repeating a call has no further effect.")
    open_world: bool | None = key(None, "Tells clients that it reaches outside systems.")
    background: bool | Literal["always"] = key(False, "`true` lets the model run it as a job; `always` makes it one.")
    detach_after_ms: Count | None = key(None, "A call still running by then returns a job id and runs on.")
    ready_when: Pattern | None = key(None, "A regular expression. Starting the job returns once its output matches.")
    keep_children: bool = key(False, "Leave what it started running when it exits normally.")
    examples: tuple[Example, ...] = key((), "Sample calls, which double as smoke tests.")

    @model_validator(mode="after")
    def _take_choices_from_maps(self) -> Self:
        for piece in self.args:
            if not piece.map or piece.arg not in self.parameters:
                continue
            parameter = self.parameters[piece.arg]
            if not parameter.enum:
                with suppress(ValueError):  # A rule reports the key, with its place.
                    self.parameters[piece.arg] = parameter.limited_to(piece.map)
        return self

    @property
    def folder(self) -> str:
        """The fixed `cwd`, or the workspace if the model picks a folder in it."""
        return self.cwd if isinstance(self.cwd, str) else "."

    @property
    def credential_refs(self) -> tuple[str, ...]:
        """Each secret that a call needs, for a variable or for a `file` piece."""
        refs = [credential.name for credential in self.credentials]
        for piece in self.args:
            if piece.file:
                refs += [part.credential for part in piece.file if part.credential]
        return tuple(dict.fromkeys(refs))

    @property
    def is_always_job(self) -> bool:
        """`readyWhen` makes a job by itself, unless `background: true` leaves that to the model."""
        if self.background == "always" or self.interactive:
            return True
        return self.ready_when is not None and not self.background

    @property
    def can_become_job(self) -> bool:
        return bool(self.background) or self.is_always_job or self.detach_after_ms is not None

    @property
    def defaults_to_utf8(self) -> bool:
        return self.encoding_defaults and self.output.encoding == "utf-8"

    @property
    def output_limit(self) -> int:
        is_default = "max_output_bytes" not in self.model_fields_set
        return 1_000_000 if is_default and self.output.must_be_whole else self.max_output_bytes
