"""One client's config file, in which one entry is ours and the rest is somebody else's."""

import json
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from customtools_mcp.clients import jsonc, toml, yaml
from customtools_mcp.clients.entries import ServerEntry
from customtools_mcp.clients.known import ENTRY_NAME, KnownClient
from customtools_mcp.clients.receipts import ReceiptFile
from customtools_mcp.failures import Refusal
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.host import Host
from customtools_mcp.state.writing import locked, write_atomically


class Syntax(Protocol):
    def parse(self, text: str) -> Any: ...
    def put(self, text: str, path: Sequence[str], value: object) -> str: ...
    def remove(self, text: str, path: Sequence[str]) -> str: ...


SYNTAXES: dict[str, Syntax] = {".json": jsonc, ".toml": toml, ".yaml": yaml}


class UnreadableConfig(Refusal):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path} was left alone: {cause}. Correct the file, then run this again")
        self.cause = cause


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns a failure to read or parse the file into an error that names it."""
    try:
        yield
    except OSError as error:
        raise UnreadableConfig(path, error.strerror or str(error)) from error
    except (ValueError, RecursionError) as error:
        raise UnreadableConfig(path, f"it can't be parsed ({error})") from error


def bytes_in(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


class Contents(NamedTuple):
    text: str
    encoding: str
    entry: dict[str, Any] | None
    # What the client reads from the file, less our entry.
    others: dict[str, Any]


class ConfigFile:
    def __init__(self, client: KnownClient, path: Path, folders: Folders) -> None:
        self.path = path
        self._client = client
        self._folders = folders
        self._target = Path(os.path.realpath(path))
        self._keys = (client.servers_key, ENTRY_NAME)
        self._syntax = SYNTAXES.get(path.suffix, jsonc)
        self._receipt = ReceiptFile(self._target, folders)

    @classmethod
    def of_user(cls, client: KnownClient, host: Host) -> "ConfigFile":
        return cls._among(client.user_files(host), client, host)

    @classmethod
    def of_project(cls, client: KnownClient, host: Host, project: Path) -> "ConfigFile":
        if not client.project_files:
            raise Refusal(f"{client.title} has no project config; use --scope user with --workspace")
        file = cls._among([project / name for name in client.project_files], client, host)
        if file._target == cls.of_user(client, host)._target:
            raise Refusal(
                f"{file.path} is your own config, not a project's; run this in the project, or use --scope user"
            )
        return file

    @classmethod
    def _among(cls, paths: Sequence[Path], client: KnownClient, host: Host) -> "ConfigFile":
        """The file that has the entry, or else the first that exists, or else the last."""
        files = [cls(client, path, host.folders) for path in paths]
        existing = [file for file in files if file.path.exists()]
        for file in existing:
            with suppress(UnreadableConfig):
                if file.has_entry():
                    return file
        return existing[0] if existing else files[-1]

    def snippet(self, entry: ServerEntry) -> str:
        return self._syntax.put("", self._keys, entry.laid_over({}))

    def has_entry(self) -> bool:
        return self._read().entry is not None

    def is_in_a_repository(self) -> bool:
        """As many people's dotfiles are, directly or through a link."""
        folders = [*self.path.parents, *self._target.parents]
        return any(os.path.lexists(folder / ".git") for folder in folders)

    def install(self, entry: ServerEntry) -> Literal["added", "updated", "unchanged"]:
        with locked(self._target, self._folders):
            found = self._read()
            self._check_that_it_fits(entry, found)
            wanted = entry.laid_over(found.entry or {})
            if wanted == found.entry:
                return "unchanged"
            text = self._revise(found.text, self._keys, found.entry, wanted)
            if found.entry is None:
                self._receipt.keep(found.text, self._syntax.remove(text, self._keys))
            if entry.holds_token and self._target.exists():
                self._target.chmod(self._target.stat().st_mode & stat.S_IRWXU)
            self._write(found, text, wanted)
            return "added" if found.entry is None else "updated"

    def uninstall(self) -> bool:
        """Whether there was an entry to remove."""
        with locked(self._target, self._folders):
            found = self._read()
            if found.entry is None:
                return False
            remainder = self._syntax.remove(found.text, self._keys)
            receipt = self._receipt.find()
            if receipt is None or not receipt.fits(remainder):
                self._write(found, remainder, None)
            elif receipt.created:
                receipt.delete_created()
            else:
                self._write(found, receipt.original(remainder), None)
            self._receipt.discard()
            return True

    def _check_that_it_fits(self, entry: ServerEntry, found: Contents) -> None:
        if found.entry and entry.main_key not in found.entry:
            is_stdio = entry.main_key == self._client.stdio.command
            difference = "starts no program" if is_stdio else "names no URL"
            raise Refusal(
                f"{self.path} has a `{ENTRY_NAME}` entry that {difference}; rename it, or remove it with --uninstall"
            )
        # Copilot CLI also takes servers at the top level, but only without `mcpServers`.
        if self.path.name == ".mcp.json" and any(map(_is_a_server, found.others.values())):
            raise Refusal(f"{self.path} has servers at its top level; put them under `mcpServers`")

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
        with reading(self.path):
            return self._interpret(bytes_in(self._target))

    def _interpret(self, raw: bytes) -> Contents:
        encoding = json.detect_encoding(raw)
        text = raw.decode(encoding)
        document = _table(self._syntax.parse(text), "the top level")
        servers_key = self._client.servers_key
        servers = _table(document.setdefault(servers_key, {}), f"`{servers_key}`")
        if ENTRY_NAME not in servers:
            return Contents(text, encoding, None, document)
        entry = _table(servers.pop(ENTRY_NAME), f"`{ENTRY_NAME}`")
        inner_tables = [self._client.stdio.env]
        if self._client.http:
            inner_tables.append(self._client.http.headers)
        for key in inner_tables:
            _table(entry.get(key, {}), f"the `{key}` of `{ENTRY_NAME}`")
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


def _is_a_server(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("command") or value.get("url"), str)


def _table(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{place} should hold keys and values")
    return value
