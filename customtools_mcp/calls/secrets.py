"""Resolving credentials, at each call, and knowing which values to hide."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import anyio

from customtools_mcp.calls.outside import UNLOCK_SECONDS
from customtools_mcp.calls.project_secrets import ProjectSecrets
from customtools_mcp.calls.secret_commands import SecretCommands
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.values import brief
from customtools_mcp.definitions.variables import looks_secret
from customtools_mcp.failures import Code, Failure, Refusal
from customtools_mcp.plans.environment import spelled
from customtools_mcp.plans.plan import Plan
from customtools_mcp.results.redaction.recognition import Findings
from customtools_mcp.results.redaction.redactor import Secrets, label
from customtools_mcp.state.credentials import CredentialsFile, Dotenv, from_keyring
from customtools_mcp.state.host import Host

_MARKER = re.compile(r"\[redacted:([^][\n]+)\]")


class _AllSecrets(Secrets):
    """The user's secrets, and those in the project's dotenv files."""

    def __init__(self, users: Findings, projects: Findings, refs: set[str]) -> None:
        super().__init__(projects.values | users.values, projects.phrases | users.phrases)
        self.users = Secrets(users.values, users.phrases)
        self.names = {*refs, *users.values.values(), *projects.values.values()}
        for shown in (*users.phrases.values(), *projects.phrases.values()):
            self.names.update(_MARKER.findall(shown))


def refuse_markers(arguments: Mapping[str, object], secrets: Secrets) -> None:
    """Refuse an argument that holds a secret's marker, which would be stored in its place."""
    names = secrets.names if isinstance(secrets, _AllSecrets) else set()
    for parameter, value in arguments.items():
        for text in _texts_in(value):
            for name in _MARKER.findall(text):
                if name in names:
                    raise _holds_marker(parameter, name)


def for_the_person(secrets: Secrets) -> Secrets:
    """Return what to hide in a question and in the history.

    The model can write a dotenv file, so its values could mask the very words that matter there.
    """
    return secrets.users if isinstance(secrets, _AllSecrets) else secrets


class Vault:
    """One connection's secrets. An old secret is still a secret, so the user's are never forgotten."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.project = ProjectSecrets()
        self._environ = environ
        self._refs: set[str] = set()
        self._files: dict[str, CredentialsFile] = {}
        self._taken_in: dict[str, Dotenv] = {}  # The latest reading of each file.
        self._commands = SecretCommands()
        self._findings = Findings()
        self._secrets: dict[frozenset[tuple[str, str]], Secrets] = {}  # By what a call adds.
        for name, value in environ.items():
            if looks_secret(name, value):
                self._findings.add_variable(name, value)

    def learn(self, refs: Iterable[str], files: list[str]) -> None:
        self._refs = set(refs)
        self._files = {path: self._files.get(path) or CredentialsFile(path) for path in files}
        self._taken_in.clear()
        for ref in self._refs:
            self._findings.add_ref(ref)
            self._findings.add_declared(ref, self._environ.get(spelled(ref), ""))
        self._secrets.clear()

    def secrets(self, own: Mapping[str, str] = {}) -> Secrets:
        """What to hide in a call: its own credentials by ref, and all that it might come across."""
        for file in self._files.values():
            with suppress(Refusal):  # The tools that need this file say so.
                self._take_in(file, file.read())
        if self.project.refresh():
            self._secrets.clear()
        known = self._findings
        added = frozenset((value, ref) for ref, value in own.items() if known.values.get(value) != ref)
        if added not in self._secrets:
            users = Findings(known.values | dict(added), known.phrases.copy())
            self._secrets[added] = _AllSecrets(users, self.project.findings, self._refs)
        return self._secrets[added]

    async def resolve(self, definition: Definition, plan: Plan, host: Host) -> dict[str, str]:
        """The tool's credentials, by ref."""
        values = {ref: self._environ.get(spelled(ref), "") for ref in definition.tool.credential_refs}
        seconds = min(UNLOCK_SECONDS, definition.tool.timeout_ms / 1000)
        for name, command in plan.credential_commands.items():
            values[name] = await self._commands.answer(name, command, host, seconds)
        entries: Mapping[str, str] = {}
        problems = []
        if definition.credentials_file and not all(values.values()):
            file = self._file(definition.credentials_file)
            try:
                dotenv = await file.fetch(seconds)
                entries = self._take_in(file, dotenv)
            except Refusal as refusal:
                problems.append(str(refusal))
        for ref, value in values.items():
            values[ref] = value or entries.get(ref) or await _from_keyring(ref, problems)
            if not values[ref] or "\0" in values[ref]:
                raise _unavailable(ref, definition, problems)
        self._remember(values)
        return values

    def peek(self, definition: Definition) -> dict[str, str]:
        """Those of the tool's credentials that can be had, for hiding them in a preview."""
        entries: Mapping[str, str] = {}
        if definition.credentials_file:
            with suppress(Refusal):
                entries = self._file(definition.credentials_file).read().entries
        values = {}
        printed = {each.name for each in definition.tool.credentials if each.command}
        for ref in definition.tool.credential_refs:
            if ref in printed:
                continue
            with suppress(Refusal):
                values[ref] = self._environ.get(spelled(ref)) or entries.get(ref) or from_keyring(ref) or ""
        self._remember(values)
        return values

    def _file(self, path: str) -> CredentialsFile:
        return self._files.get(path) or CredentialsFile(path)

    def _take_in(self, file: CredentialsFile, dotenv: Dotenv) -> Mapping[str, str]:
        if self._taken_in.get(file.path) is not dotenv:
            self._taken_in[file.path] = dotenv
            self._findings.add_dotenv(dotenv.text, dotenv.entries, self._refs)
            self._secrets.clear()
        return dotenv.entries

    def _remember(self, values: Mapping[str, str]) -> None:
        before = len(self._findings)
        for ref, value in values.items():
            if value not in self._findings.values:
                self._findings.add_declared(ref, value)
        if len(self._findings) > before:
            self._secrets.clear()


def _texts_in(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, str):
            yield each
        elif isinstance(each, dict):
            waiting += [*each, *each.values()]
        elif isinstance(each, list):
            waiting += each


def _holds_marker(parameter: str, name: str) -> Failure:
    message = f"{brief(parameter)} holds {label(name)}, which only stands for a secret; nothing ran"
    hint = "Leave that text where it is and edit around it, or have the code read the variable."
    return Failure(Code.INVALID_ARGUMENT, message, hint)


async def _from_keyring(ref: str, problems: list[str]) -> str:
    try:
        with anyio.move_on_after(UNLOCK_SECONDS):
            return await anyio.to_thread.run_sync(from_keyring, ref, abandon_on_cancel=True) or ""
    except Refusal as refusal:
        problems.append(str(refusal))
    return ""


def _unavailable(ref: str, definition: Definition, problems: list[str]) -> Failure:
    places = ", ".join(filter(None, ["the server's environment", definition.credentials_file]))
    message = f"{ref} was not found in {places} or the system keyring"
    if problems:
        message += f" ({'; '.join(problems)})"
    hint = f"Ask the user to run `customtools-mcp credential set {ref}`, or to put it in the `credentialsFile`."
    return Failure(Code.CREDENTIAL_UNAVAILABLE, message, hint)
