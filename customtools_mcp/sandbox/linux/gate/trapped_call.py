"""Making a trapped system call on its caller's behalf. Each string is read from the caller once."""

import errno
import os
import stat
import sys

# ruff: noqa: E402
assert sys.platform == "linux"

from customtools_mcp.sandbox.linux.gate import git_config
from customtools_mcp.sandbox.linux.gate.calling_thread import (
    WORKING_DIRECTORY,
    CallingThread,
    FolderEntry,
    LeftToKernel,
)
from customtools_mcp.sandbox.linux.gate.kernel import SeccompListener, checked, copy_descriptor, libc
from customtools_mcp.sandbox.linux.gate.rules import Rules

_REMOVE_FOLDER, _FOLLOW_SYMLINK, _EMPTY_PATH = 0x200, 0x400, 0x1000
_NO_REPLACE, _EXCHANGE = 1, 2
_UNIX_FAMILY = (1).to_bytes(2, sys.byteorder)
_LONGEST_ADDRESS = 110
_MOST_SYMLINKS = 40
_LARGEST_CONFIG = 100_000


class Refused(Exception):
    """Its argument is the protected path."""


class MustWait(Exception):
    """Its arguments are those of `open_existing`, for a named pipe, which waits for its reader."""


class TrappedCall:
    """Each public method is a system call, and returns what that would."""

    def __init__(self, listener: SeccompListener, key: int, caller: CallingThread, rules: Rules) -> None:
        self._listener = listener
        self._key = key
        self._caller = caller
        self._rules = rules

    def open(self, folder: int, address: int, flags: int, mode: int) -> int:
        flags, mode = flags & 0x7FFFFFFF, mode & 0o7777
        if flags & os.O_PATH:
            raise LeftToKernel
        path = self._path(folder, address)
        if flags & os.O_TMPFILE == os.O_TMPFILE:
            entry = self._new_entry(path + "/#")
            return self._hand_over(os.open(".", flags, mode, dir_fd=entry.folder), flags)
        for _ in range(_MOST_SYMLINKS):
            if not flags & os.O_CREAT or (not flags & os.O_EXCL and os.access(path, os.F_OK)):
                return self._open_found(path, flags)
            entry = self._caller.entry(path)
            try:
                return self._create(entry, flags, mode)
            except FileExistsError:
                if flags & os.O_EXCL:
                    raise
            if flags & os.O_NOFOLLOW or not os.path.islink(entry.path):
                return self._open_found(path, flags)
            path = os.path.join(os.path.dirname(entry.path), os.readlink(entry.path))
        raise OSError(errno.ELOOP, "")

    def creat(self, folder: int, address: int, mode: int) -> int:
        return self.open(folder, address, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, mode)

    def open_existing(self, path: str, flags: int) -> int:
        return self._hand_over(os.open(path, flags & ~os.O_NOFOLLOW), flags)

    def truncate(self, folder: int, address: int, size: int) -> int:
        found = self._caller.hold(self._path(folder, address), os.O_PATH)
        os.truncate(self._writable(found), size)
        return 0

    def mkdir(self, folder: int, address: int, mode: int) -> int:
        entry = self._caller.entry(self._path(folder, address))
        is_for_git = self._rules.is_new_git_file(entry.path, "/.git", "/.git/hooks")
        if not (is_for_git or self._rules.is_opened_below(entry.path)):
            self._check_new(entry)
        self._caller.adopt_umask()
        os.mkdir(entry.name, mode & 0o7777, dir_fd=entry.folder)
        return 0

    def mknod(self, folder: int, address: int, mode: int, device: int) -> int:
        entry = self._new_entry(self._path(folder, address))
        os.mknod(entry.name, mode & 0xFFFF, device & 0xFFFFFFFF, dir_fd=entry.folder)
        return 0

    def bind(self, socket: int, address: int, size: int) -> int:
        whole = self._caller.memory(address, min(size & 0xFFFFFFFF, _LONGEST_ADDRESS))
        path = os.fsdecode(whole[2:].partition(b"\0")[0])
        if not (whole.startswith(_UNIX_FAMILY) and path):
            raise LeftToKernel
        try:
            entry = self._new_entry(self._caller.path(WORKING_DIRECTORY, path))
        except FileExistsError:
            raise OSError(errno.EADDRINUSE, "") from None
        # A socket remembers its path as it was spelled, so the kernel has to look that up again.
        # One that has a symlink or `..` in it could lead elsewhere by then.
        start = self._caller.hold(self._caller.descriptor(WORKING_DIRECTORY), os.O_PATH)
        spelled = os.path.join(os.readlink(f"/proc/self/fd/{start}"), path.removeprefix("./"))
        if spelled != entry.path:
            whole = _UNIX_FAMILY + os.fsencode(entry.path)
        if len(whole) > _LONGEST_ADDRESS:
            start, whole = entry.folder, _UNIX_FAMILY + os.fsencode(entry.name)
        copy = copy_descriptor(int(self._caller.status(b"Tgid")), socket & 0x7FFFFFFF)
        try:
            os.chdir(start)
            return checked(libc.bind(copy, whole, len(whole)))
        finally:
            os.chdir("/")
            os.close(copy)

    def unlink(self, folder: int, address: int, flags: int = 0) -> int:
        entry = self._caller.entry(self._path(folder, address))
        is_emptied = flags & _REMOVE_FOLDER and self._rules.is_opened_below(entry.path)
        if self._rules.keeps(entry.path) and not is_emptied:
            os.lstat(entry.path)  # Removing what isn't there is no refusal.
            raise Refused(entry.path)
        return checked(libc.unlinkat(entry.folder, os.fsencode(entry.name), flags & 0xFFFF))

    def rmdir(self, folder: int, address: int) -> int:
        return self.unlink(folder, address, _REMOVE_FOLDER)

    def symlink(self, text_address: int, folder: int, address: int) -> int:
        text = self._caller.text(text_address)
        entry = self._caller.entry(self._path(folder, address))
        self._check_new(entry)
        self._check_symlink(entry.path, text)
        os.symlink(text, entry.name, dir_fd=entry.folder)
        return 0

    def link(self, old_folder: int, old_address: int, folder: int, address: int, flags: int = 0) -> int:
        old_text = self._caller.text(old_address)
        if flags & _EMPTY_PATH and not old_text:
            old = self._caller.hold(self._caller.descriptor(old_folder), os.O_PATH)
        else:
            following = 0 if flags & _FOLLOW_SYMLINK else os.O_NOFOLLOW
            old = self._caller.hold(self._caller.path(old_folder, old_text), os.O_PATH | following)
        entry = self._caller.entry(self._path(folder, address))
        source = self._writable(old)
        self._check_new(entry)
        if stat.S_ISLNK(os.fstat(old).st_mode):
            self._check_symlink(entry.path, os.readlink("", dir_fd=old))
        name = os.fsencode(entry.name)
        return checked(libc.linkat(WORKING_DIRECTORY, source.encode(), entry.folder, name, _FOLLOW_SYMLINK))

    def rename(self, old_folder: int, old_address: int, folder: int, address: int, flags: int = 0) -> int:
        old = self._caller.entry(self._path(old_folder, old_address))
        new = self._caller.entry(self._path(folder, address))
        if not flags and self._rules.is_new_git_file(new.path, "/.git/config"):
            return self._configure(old, new)
        if flags & _NO_REPLACE:  # `mv` tries this first.
            self._check_new(new)
        self._check_move(old.path, new.path)
        if flags & _EXCHANGE:
            self._check_move(new.path, old.path)
        old_name, name = os.fsencode(old.name), os.fsencode(new.name)
        return checked(libc.renameat2(old.folder, old_name, new.folder, name, flags & 0xFFFF))

    def _path(self, folder: int, address: int) -> str:
        return self._caller.path(folder, self._caller.text(address))

    def _hand_over(self, descriptor: int, flags: int) -> int:
        try:
            return self._listener.hand_over(self._key, descriptor, flags)
        finally:
            # Left open, it would make the caller's exec fail, and its flock outlive its close.
            os.close(descriptor)

    def _writable(self, descriptor: int) -> str:
        """A name for an open file that can't come to mean another."""
        path = self._caller.real_path(descriptor)
        if self._rules.protects(path):
            raise Refused(path)
        return f"/proc/self/fd/{descriptor}"

    def _open_found(self, path: str, flags: int) -> int:
        found = self._caller.hold(path, os.O_PATH | flags & os.O_NOFOLLOW)
        status = os.fstat(found)
        try:
            steady_name = self._writable(found)
        except Refused as refused:
            if status.st_size or not self._is_marker(refused.args[0], flags):
                raise
            return self._hand_over(os.open(os.devnull, os.O_RDONLY), flags)
        if stat.S_ISFIFO(status.st_mode):
            raise MustWait(steady_name, flags)
        return self.open_existing(steady_name, flags)

    def _new_entry(self, path: str) -> FolderEntry:
        entry = self._caller.entry(path)
        self._check_new(entry)
        self._caller.adopt_umask()
        return entry

    def _check_new(self, entry: FolderEntry) -> None:
        if self._rules.protects(entry.path):
            if os.path.lexists(entry.path):  # `mkdir -p` and its like take this for success.
                raise OSError(errno.EEXIST, "")
            raise Refused(entry.path)

    def _check_symlink(self, path: str, text: str) -> None:
        if self._rules.refuses_symlink(path, text):
            raise Refused(path)

    def _check_move(self, source: str, target: str) -> None:
        """A folder may move if all that is in it may."""
        moves = [(source, target)]
        while moves:
            source, target = moves.pop()
            mode = os.lstat(source).st_mode
            for path in (source, target):
                if self._rules.protects(path):
                    raise Refused(path)
            if stat.S_ISLNK(mode):
                self._check_symlink(target, os.readlink(source))
            elif stat.S_ISDIR(mode) and self._rules.changes_meaning(source, target):
                if self._rules.refuses_repository(source, target):
                    raise Refused(target)
                moves += [(f"{source}/{name}", f"{target}/{name}") for name in os.listdir(source)]

    def _create(self, entry: FolderEntry, flags: int, mode: int) -> int:
        self._caller.adopt_umask()
        content = self._content_for_git(entry.path, flags)
        if content is None:
            if not self._is_sample_hook(entry.path):
                self._check_new(entry)
            return self._hand_over(os.open(entry.name, flags | os.O_EXCL, mode, dir_fd=entry.folder), flags)
        self._write(entry, content, os.O_EXCL)
        # Git goes on to write what is there already. An empty file can't be given other content.
        return self._hand_over(os.open(os.devnull, os.O_WRONLY if content else os.O_RDONLY), flags)

    def _is_sample_hook(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return name.endswith(".sample") and self._rules.is_new_git_file(folder, "/.git/hooks")

    def _content_for_git(self, path: str, flags: int) -> str | None:
        """What a new file of git's may hold, for those that the gate writes itself."""
        if not path.endswith(("/.git", "/config", "/commondir")):
            return None
        worktrees = self._rules.worktrees
        if path.endswith("/commondir"):
            is_worktree = os.path.dirname(os.path.dirname(path)) == worktrees
            return "../..\n" if is_worktree and not self._rules.keeps(path) else None
        if not self._rules.is_new_git_file(path, "/.git", "/.git/config"):
            return None
        if path.endswith("/config"):
            return ""  # libgit2 starts with an empty one.
        for folder in _folders_in(worktrees):
            if _small_text(f"{folder}/gitdir") == path + "\n":
                return f"gitdir: {folder}\n"
        return "" if self._is_marker(path, flags) else None

    def _is_marker(self, path: str, flags: int) -> bool:
        """uv opens an empty `.git` in its cache at each start, and writes nothing to it."""
        return not flags & (os.O_TRUNC | os.O_APPEND) and self._rules.is_new_git_file(path, "/.git")

    def _configure(self, old: FolderEntry, new: FolderEntry) -> int:
        """The config is a copy, since the caller may still have the original open."""
        self._check_move(old.path, old.path)
        config = _small_text(old.path)
        if config is None or not git_config.is_harmless(config):
            raise Refused(new.path)
        self._write(new, config, os.O_TRUNC)
        os.chmod(new.name, stat.S_IMODE(os.lstat(old.path).st_mode), dir_fd=new.folder)
        os.unlink(old.name, dir_fd=old.folder)
        return 0

    def _write(self, entry: FolderEntry, content: str, flags: int) -> None:
        flags |= os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
        with open(os.open(entry.name, flags, 0o666, dir_fd=entry.folder), "wb") as file:
            file.write(os.fsencode(content))


def _folders_in(folder: str | None) -> list[str]:
    if folder is None or not os.path.isdir(folder):
        return []
    return [entry.path for entry in os.scandir(folder)]


def _small_text(path: str) -> str | None:
    """A small regular file's text."""
    if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_CONFIG:
        return None
    with open(path, "rb") as file:
        return os.fsdecode(file.read(_LARGEST_CONFIG))
