"""One client's config file, in which one entry is ours and everything else is somebody else's."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from customtools_mcp.clients import jsonc, toml
from customtools_mcp.clients.entries import Entry
from customtools_mcp.clients.known import Client
from customtools_mcp.clients.receipts import discard_receipt, find_receipt, keep_receipt
from customtools_mcp.failures import Refusal
from customtools_mcp.state.files import locked, write_atomically
from customtools_mcp.state.folders import Folders

# Clients put this in front of each tool's name, and some allow only 64 characters for the two.
ENTRY_NAME = "customtools"


class Syntax(Protocol):
    def parse(self, text: str) -> Any: ...
    def put(self, text: str, path: Sequence[str], value: object) -> str: ...
    def remove(self, text: str, path: Sequence[str]) -> str: ...


SYNTAXES: dict[str, Syntax] = {".json": jsonc, ".toml": toml}


class Unreadable(Refusal):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path} was left alone: {cause}. Correct the file, then run this again")
        self.cause = cause


class Contents(NamedTuple):
    text: str
    encoding: str
    entry: dict[str, Any] | None
    # What the client reads from the file, less our entry.
    others: dict[str, Any]


class ConfigFile:
    def __init__(self, client: Client, project: Path | None = None) -> None:
        """The client's file for `project`, or without one the user's own."""
        self.path = _project_file(client, project) if project else client.user_file()
        self._target = Path(os.path.realpath(self.path))
        self._servers_key = client.servers_key
        self._keys = (client.servers_key, ENTRY_NAME)
        self._syntax = SYNTAXES[self.path.suffix]

    def snippet(self, entry: Entry) -> str:
        return self._syntax.put("", self._keys, entry.laid_over({}))

    def has_entry(self) -> bool:
        return self._read().entry is not None

    def install(self, entry: Entry) -> Literal["added", "updated", "unchanged"]:
        with locked(self._target, Folders.current()):
            found = self._read()
            if found.entry and "command" not in found.entry:
                raise Refusal(
                    f"{self.path} has a `{ENTRY_NAME}` entry that starts no program; "
                    "rename it, or remove it with --uninstall"
                )
            wanted = entry.laid_over(found.entry or {})
            if wanted == found.entry:
                return "unchanged"
            text = self._revise(found.text, self._keys, found.entry, wanted)
            if found.entry is None:
                keep_receipt(self._target, found.text, self._syntax.remove(text, self._keys))
            self._write(found, text, wanted)
            return "added" if found.entry is None else "updated"

    def uninstall(self) -> bool:
        """Whether there was an entry to remove."""
        with locked(self._target, Folders.current()):
            found = self._read()
            if found.entry is None:
                return False
            remainder = self._syntax.remove(found.text, self._keys)
            receipt = find_receipt(self._target, remainder)
            if receipt and receipt.created:
                self._target.unlink()
                with suppress(OSError):  # A folder that has gained other files stays.
                    for folder in receipt.created[1:]:
                        os.rmdir(folder)
            else:
                self._write(found, receipt.original(remainder) if receipt else remainder, None)
            discard_receipt(self._target)
            return True

    def _revise(self, text: str, keys: Sequence[str], old: object, new: object) -> str:
        """Touch only the values that differ, which spares the comments among the rest."""
        if not (isinstance(old, dict) and isinstance(new, dict)):
            return text if old == new else self._syntax.put(text, keys, new)
        for key in old.keys() - new.keys():
            text = self._syntax.remove(text, (*keys, key))
        for key, value in new.items():
            text = self._revise(text, (*keys, key), old.get(key), value)
        return text

    def _read(self) -> Contents:
        try:
            return self._interpret(self._target.read_bytes())
        except FileNotFoundError:
            return self._interpret(b"")
        except OSError as error:
            raise Unreadable(self.path, error.strerror or str(error)) from error
        except (ValueError, RecursionError) as error:
            raise Unreadable(self.path, f"it can't be parsed ({error})") from error

    def _interpret(self, raw: bytes) -> Contents:
        encoding = json.detect_encoding(raw)
        text = raw.decode(encoding)
        document = _table(self._syntax.parse(text), "the top level")
        servers = _table(document.setdefault(self._servers_key, {}), f"`{self._servers_key}`")
        if ENTRY_NAME not in servers:
            return Contents(text, encoding, None, document)
        entry = _table(servers.pop(ENTRY_NAME), f"`{ENTRY_NAME}`")
        _table(entry.get("env", {}), f"the `env` of `{ENTRY_NAME}`")
        return Contents(text, encoding, entry, document)

    def _write(self, found: Contents, text: str, entry: dict[str, Any] | None) -> None:
        """Only once the new text is seen to say what was meant."""
        with suppress(ValueError):
            raw = text.encode(found.encoding)
            edited = self._interpret(raw)
            if (edited.entry, edited.others) == (entry, found.others):
                write_atomically(self._target, raw)
                return
        raise Refusal(
            f"{self.path} was left alone: it can't be edited safely. Edit it by hand; --print shows the entry"
        )


def _project_file(client: Client, project: Path) -> Path:
    if client.project_file is None:
        raise Refusal(f"{client.title} has no project config; use --scope user with --workspace")
    path = project / client.project_file
    if os.path.realpath(path) == os.path.realpath(client.user_file()):
        raise Refusal(f"{path} is your own config, not a project's; run this in the project, or use --scope user")
    return path


def _table(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{place} should hold keys and values")
    return value
