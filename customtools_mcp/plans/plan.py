"""Exactly what a call will run. The preview, the approval's text and the approval's digest all derive from this."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from customtools_mcp.definitions.model import Tool
from customtools_mcp.plans.file_pieces import CredentialRef, Placeholder, PrivateFile
from customtools_mcp.policy.confinement import Policy
from customtools_mcp.policy.path_values import CheckedPath

# Stands in argv for the batch file, which gets its name only when the call starts.
BATCH_FILE = "<batch file>"
# The one `executable` that the server carries out itself.
FILE_TOOLS = "bundled:files"

Quoting = Callable[[Sequence[str]], str]


class Batch(NamedTuple):
    content: bytes
    folder: str | None  # Where its private folder is made; None for the system's temp folder.


class Invocation(NamedTuple):
    """What a mode makes of a tool and its argv pieces."""

    argv: tuple[str, ...]
    variables: Mapping[str, str] = {}
    batch: Batch | None = None
    quoting: Quoting | None = None  # Windows: how argv becomes a command line, where the usual way is wrong.
    script: str | None = None


class CredentialCommand(NamedTuple):
    """A program that prints a secret. It runs unconfined, whatever confines its tool."""

    argv: tuple[str, ...]
    path: str  # Its PATH, with no folder that the sandbox can write.


class Plan(NamedTuple):
    tool: Tool
    values: Mapping[str, object]  # The arguments as they were read, defaults included.
    invocation: Invocation
    cwd: str
    workspace: str
    stdin: bytes | None
    variables: Mapping[str, str]  # What the definition and the call set.
    env: Mapping[str, str]  # The child's whole environment, less its credentials.
    withheld: tuple[str, ...]
    policy: Policy | None  # None is unconfined.
    background: bool
    escalation: str | None = None  # Why a shell call wants more than its settings allow.
    files: tuple[PrivateFile, ...] = ()
    new_folders: tuple[str, ...] = ()  # To be made, where missing, just before the program starts.
    output_file: str | None = None  # Resolved before the program ran.
    needs_approval: bool = False  # By its definition. A wider sandbox, or none, needs it too.
    approval_preview: tuple[str, ...] | None = None  # The argv whose output the question shows.
    credential_commands: Mapping[str, CredentialCommand] = {}  # By the secret's name.
    paths: Mapping[str, CheckedPath] = {}  # Its `path` values, by their spelling in argv.

    @property
    def runs_in_server(self) -> bool:
        return self.tool.executable == FILE_TOOLS

    def argv_with(self, paths: Sequence[str]) -> tuple[str, ...]:
        """Return argv with the paths at which `files` were written."""
        argv = list(self.invocation.argv)
        positions = [index for index, element in enumerate(argv) if isinstance(element, Placeholder)]
        for position, file, path in zip(positions, self.files, paths, strict=True):
            argv[position] = file.prefix + path
        return tuple(argv)

    def facts(self) -> dict[str, Any]:
        batch, policy = self.invocation.batch, self.policy
        credentials = {each.env: str(CredentialRef(each.name)) for each in self.tool.credentials}
        commands = {name: list(each.argv) for name, each in self.credential_commands.items()}
        return {
            "tool": self.tool.name,
            "argv": list(self.invocation.argv),
            **_those_set(
                batchFile=batch and batch.content.decode(),
                files={file.label: file.redacted() for file in self.files},
            ),
            "cwd": self.cwd,
            "stdin": None if self.stdin is None else self.stdin.decode("utf-8", "surrogateescape"),
            "env": {**self.variables, **credentials},
            "withheld": list(self.withheld),
            "sandbox": policy.mode if policy else "danger-full-access",
            "network": policy.network if policy else True,
            "writable": list(policy.writable) if policy else [],
            "timeoutMs": None if self.background else self.tool.timeout_ms,
            **_those_set(
                hosts=policy and list(map(str, policy.hosts)),
                openLoopback=policy and policy.open_loopback,
                hide=list(self.tool.hide),
                reveal=list(self.tool.reveal),
                newFolders=list(self.new_folders),
                outputFile=self.output_file,
                interactive=self.tool.interactive,
                readyWhen=self.tool.ready_when,
                credentialCommands=commands,
                lock=self.tool.lock,
                needsApproval=self.needs_approval,
                approvalPreview=list(self.approval_preview or ()),
            ),
        }


def _those_set(**facts: object) -> dict[str, object]:
    return {key: value for key, value in facts.items() if value}
