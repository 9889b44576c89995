"""Which files hold the definitions, and what is in them right now."""

import errno
import os
import stat
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.failures import Refusal
from customtools_mcp.paths import without_waiting
from customtools_mcp.state.host import Host

SUFFIXES = (".yaml", ".yml", ".json")
MAX_FILE_BYTES = 20_000_000
PROJECT_FOLDER = ".customtools"
FIRST_FILE = "tools.yaml"  # In a folder of definitions.

Contents = dict[Path, bytes | OSError]
Reader = Callable[[Path], bytes | OSError]


class Sources(NamedTuple):
    """Absolute paths of files and folders, with symlinks left in so that they can be repointed."""

    paths: tuple[Path, ...]
    is_default: bool = False

    @classmethod
    def choose(cls, given: Sequence[Path], host: Host, *, must_exist: bool = True) -> "Sources":
        """Never the current directory: cloning a repository must not add tools."""
        from_environment = host.environ.get("CUSTOMTOOLS_CONFIG", "").split(os.pathsep)
        named = given or [Path(path) for path in from_environment if path]
        if not named:
            return cls((host.folders.default_definitions_file,), is_default=True)
        paths = tuple(dict.fromkeys(Path(host.cwd, path.expanduser()) for path in named))
        for path in paths:
            if must_exist and not path.exists():
                raise Refusal(f"{path} does not exist; `customtools-mcp init --config PATH` writes a starter file")
        return cls(paths)

    def files(self) -> list[Path]:
        """Every file in serving order, once each. One that was named but is absent is listed too."""
        found: dict[str, Path] = {}
        for path in self.paths:
            files = _files_in(path) if os.path.isdir(path) else [path]
            for file in files:
                found.setdefault(os.path.realpath(file), file)
        return list(found.values())

    def read(self, *, takes_pipes: bool = False) -> Contents:
        """Only a command that ends may wait for a pipe, and only for one that was named."""
        return {file: read_file(file, may_wait=takes_pipes and file in self.paths) for file in self.files()}

    def file_for_new_tools(self) -> Path:
        first = self.paths[0]
        is_a_new_folder = first.name == PROJECT_FOLDER and not first.exists()
        return first / FIRST_FILE if first.is_dir() or is_a_new_folder else first


def project_definitions(folder: Path) -> Path | None:
    """The definitions that a project keeps for itself. They are only served when `--config` names them."""
    definitions = folder / PROJECT_FOLDER
    return definitions if _files_in(definitions) else None


def beside(file: Path, path: str) -> str:
    """`path` as `file` means it. For a symlinked file, that is beside the real one, where its scripts are."""
    folder = os.path.dirname(os.path.realpath(file))
    return os.path.normpath(os.path.join(folder, os.path.expanduser(path)))


def is_definitions_name(name: str) -> bool:
    """Whether a file of this name in a config folder is read. Editors' lock and backup files start with a dot."""
    return name.lower().endswith(SUFFIXES) and not name.startswith(".")


def read_file(file: Path, *, may_wait: bool = False) -> bytes | OSError:
    """The file's bytes, or just enough of them to show that it is too large. An absent file is an empty one."""
    try:
        with open(file, "rb", opener=None if may_wait else without_waiting) as opened:
            status = os.fstat(opened.fileno())
            if not may_wait and not stat.S_ISREG(status.st_mode):
                return OSError(errno.EINVAL, "it is not a regular file", str(file))
            return opened.read(min(status.st_size or MAX_FILE_BYTES, MAX_FILE_BYTES) + 1)
    except FileNotFoundError:
        return b""
    except OSError as error:
        return error


def read_used_file(file: Path) -> bytes | OSError:
    """Read a file that `use` names. Unlike one that is served, it must exist."""
    try:
        os.stat(file)
    except OSError as error:
        return error
    return read_file(file)


def same_contents(one: Contents, other: Contents) -> bool:
    return _comparable(one) == _comparable(other)


def _comparable(contents: Contents) -> list[tuple[Path, object]]:
    comparable: list[tuple[Path, object]] = []
    for file, content in contents.items():
        comparable.append((file, content if isinstance(content, bytes) else content.errno))
    return comparable


def _files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*") if is_definitions_name(file.name) and not os.path.isdir(file))
