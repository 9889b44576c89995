"""Turning off a client's own shell tool, and putting its setting back as it was."""

import json
import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from customtools_mcp.clients import jsonc
from customtools_mcp.clients.config_file import SYNTAXES, UnreadableConfig, bytes_in, reading
from customtools_mcp.clients.known import KnownClient, ShellSetting
from customtools_mcp.clients.receipts import ReceiptFile
from customtools_mcp.clients.tables import follow, nested
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.host import Host
from customtools_mcp.state.writing import locked, write_atomically


class ShellSwitch:
    """One setting in one file. Only a receipt shows that a value there is ours to take back."""

    def __init__(self, setting: ShellSetting, path: Path, folders: Folders) -> None:
        self.path = path
        self.name = ".".join(setting.keys)
        self._keys = setting.keys
        self._off = setting.off
        self._folders = folders
        self._target = Path(os.path.realpath(path))
        self._syntax = SYNTAXES.get(path.suffix, jsonc)
        self._receipt = ReceiptFile(self._target, folders, suffix=".shell")

    @classmethod
    def of(
        cls,
        client: KnownClient,
        host: Host,
        entry_file: Path,
        project: Path | None,
    ) -> "ShellSwitch | None":
        setting = client.shell
        if setting is None or (project and not setting.works_in_projects):
            return None
        path = setting.file(host, project) if setting.file else entry_file
        return cls(setting, path, host.folders)

    def snippet(self) -> str:
        return self._with_shell_off("")

    def is_off(self) -> bool:
        try:
            with reading(self.path):
                text, _ = self._read()
                return self._with_shell_off(text) == text
        except UnreadableConfig:
            return False

    def turn_off(self) -> bool:
        """Whether that changed the file."""
        with locked(self._target, self._folders):
            with reading(self.path):
                text, encoding = self._read()
                if self._with_shell_off(text) == text:
                    return False
                earlier = self._receipt.find()
                if earlier:  # What is left of an earlier edit must not pass for the person's own.
                    text = self._undone(text, earlier.setting_before)
                keys, value = self._reach(text)
                before = nested(keys, value if keys == self._keys else {})
                edited = self._with_shell_off(text)
                remainder = self._undone(edited, before)
                if self._syntax.parse(remainder) != self._syntax.parse(text):
                    raise UnreadableConfig(self.path, f"`{self.name}` can't be edited safely")
            self._receipt.keep(text, remainder, before)
            write_atomically(self._target, edited.encode(encoding))
            return True

    def restore(self) -> bool:
        """Whether there was anything of ours to take back."""
        with locked(self._target, self._folders):
            receipt = self._receipt.find()
            if receipt is None:
                return False
            with reading(self.path):
                text, encoding = self._read()
                remainder = self._undone(text, receipt.setting_before)
            if remainder == text:
                self._receipt.discard()
                return False
            if not receipt.fits(remainder):
                write_atomically(self._target, remainder.encode(encoding))
            elif receipt.created:
                receipt.delete_created()
            else:
                write_atomically(self._target, receipt.original(remainder).encode(encoding))
            self._receipt.discard()
            return True

    def _read(self) -> tuple[str, str]:
        raw = bytes_in(self._target)
        encoding = json.detect_encoding(raw)
        return raw.decode(encoding), encoding

    def _with_shell_off(self, text: str) -> str:
        keys, value = self._reach(text)
        if keys != self._keys:
            if not isinstance(value, dict):
                place = f"`{'.'.join(keys)}`" if keys else "the top level"
                raise UnreadableConfig(self.path, f"{place} should hold keys and values")
            first, *inner = self._keys[len(keys) :]
            return self._syntax.put(text, (*keys, first), nested(inner, self._off))
        if not isinstance(self._off, list):
            self._check_that_no_later_rule_wins(text)
            return text if value == self._off else self._syntax.put(text, keys, self._off)
        if not isinstance(value, list):
            raise UnreadableConfig(self.path, f"`{self.name}` should be a list")
        for item in self._off:
            if item not in value:
                text = jsonc.add_item(text, keys, item)
        return text

    def _check_that_no_later_rule_wins(self, text: str) -> None:
        """In opencode a key may be a pattern, and the last one that matches decides."""
        *parents, name = self._keys
        _, table = follow(self._syntax.parse(text), parents)
        last = [key for key in table if fnmatchcase(name, key)][-1]
        if last != name and table[last] != self._off:
            raise UnreadableConfig(self.path, f"`{last}` comes after `{self.name}` and overrules it")

    def _undone(self, text: str, before: object) -> str:
        """The text less what was added to `before`, as far as that is still there."""
        keys, value = self._reach(text)
        if keys != self._keys:
            return text
        existed, theirs = follow(before, self._keys)
        if isinstance(self._off, list) and isinstance(value, list):
            for item in self._off:
                if item in value and item not in (theirs or []):
                    text = jsonc.remove_item(text, keys, value.index(item))
                    value.remove(item)
        elif value == self._off and existed == keys:
            text = self._syntax.put(text, keys, theirs)
        elif value == self._off:
            text = self._syntax.remove(text, keys)
        # The list and the tables that were made for the setting go, unless they have gained more.
        for depth in range(len(keys), len(existed), -1):
            if follow(self._syntax.parse(text), keys[:depth])[1] in ([], {}):
                text = self._syntax.remove(text, keys[:depth])
        return text

    def _reach(self, text: str) -> tuple[tuple[str, ...], Any]:
        return follow(self._syntax.parse(text), self._keys)
