"""Resolving credentials, at each call, and knowing which values to hide."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import anyio

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.failures import Code, Failure, Refusal
from customtools_mcp.results.redaction import NO_SECRETS, Secrets
from customtools_mcp.state.credentials import from_keyring, read_dotenv

# A shorter value, such as a user name, would garble the output of tools that have nothing to do with it.
_SHORTEST_HIDDEN_EVERYWHERE = 8
_KEYRING_SECONDS = 60  # It may be asking the user to unlock it.


class Vault:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._refs: set[str] = set()
        self._files: list[str] = []
        self._seen: dict[str, str] = {}  # Every value met so far, with its ref: an old secret is still a secret.

    def learn(self, refs: Iterable[str], files: list[str]) -> None:
        self._refs, self._files = set(refs), files
        self._remember({ref: self._environ.get(ref) for ref in self._refs})

    def secrets(self, own: Mapping[str, str] = {}) -> Secrets:
        """What to hide in a call: its own credentials by ref, and those of other tools, which it might come across."""
        for file in self._files:
            with suppress(Refusal):  # The tools that need this file say so.
                self._remember({ref: value for ref, value in read_dotenv(file).items() if ref in self._refs})
        if not (self._seen or own):
            return NO_SECRETS
        return Secrets(self._seen | {value: ref for ref, value in own.items()})

    async def resolve(self, definition: Definition) -> dict[str, str]:
        """The tool's credentials, by ref."""
        values = {each.ref: await _resolve(each.ref, definition, self._environ) for each in definition.tool.credentials}
        self._remember(values)
        return values

    def peek(self, definition: Definition) -> dict[str, str]:
        """Those of the tool's credentials that can be had, for hiding them in a preview."""
        values = {}
        for credential in definition.tool.credentials:
            with suppress(Refusal):
                values[credential.ref] = (
                    _at_hand(credential.ref, definition, self._environ) or from_keyring(credential.ref) or ""
                )
        self._remember(values)
        return values

    def _remember(self, values: Mapping[str, str | None]) -> None:
        self._seen |= {
            value: ref for ref, value in values.items() if value and len(value) >= _SHORTEST_HIDDEN_EVERYWHERE
        }


def _at_hand(ref: str, definition: Definition, environ: Mapping[str, str]) -> str | None:
    return environ.get(ref) or (read_dotenv(file).get(ref) if (file := definition.credentials_file) else None)


async def _resolve(ref: str, definition: Definition, environ: Mapping[str, str]) -> str:
    problem = ""
    try:
        value = _at_hand(ref, definition, environ)
        if not value:
            with anyio.move_on_after(_KEYRING_SECONDS):
                value = await anyio.to_thread.run_sync(from_keyring, ref, abandon_on_cancel=True)
        if value and "\0" not in value:
            return value
    except Refusal as refusal:
        problem = f" ({refusal})"
    places = (
        ", ".join(filter(None, ["the server's environment", definition.credentials_file])) + " or the system keyring"
    )
    hint = f"Ask the user to run `customtools-mcp credential set {ref}`, or to put it in the `credentialsFile`."
    raise Failure(Code.CREDENTIAL_UNAVAILABLE, f"{ref} was not found in {places}{problem}", hint)
