"""Refuses `path` values inside the roots that name a secret, or something that is run later."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from customtools_mcp.definitions.sources import Sources, is_definitions_name
from customtools_mcp.paths import ancestors, folded, identity_of, is_within, steps_to
from customtools_mcp.policy import named_scripts, protected
from customtools_mcp.policy.hidden import Visibility
from customtools_mcp.policy.repositories import OWN_FILES, Repository

_HOW_TO_OPEN = "The user can open it by naming it in this parameter's `roots`"


class _Places:
    """A set of paths that also recognises their symlinks, hard links and other spellings."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._names: set[str] = set()
        self._identities: set[tuple[int, int] | None] = set()
        for path in paths:
            *links, target = steps_to(path)
            # Only a link to the path itself counts, not one to a folder above it.
            self._names |= {folded(link) for link in links if os.path.realpath(link) == target}
            self._names.add(folded(target))
            self._identities.add(identity_of(target))
        self._identities.discard(None)
        self._prefixes = tuple(self._names)

    def has(self, path: str) -> bool:
        if folded(path) in self._names:
            return True
        return bool(self._identities) and identity_of(path) in self._identities

    def holder_of(self, path: str) -> str | None:
        """Return the member that is this path, or else the nearest one that contains it."""
        if self.has(path):
            return path
        if not folded(path).startswith(self._prefixes):
            return None
        return next((folder for folder in ancestors(path) if folded(folder) in self._names), None)

    def touch(self, path: str) -> bool:
        return self.has(path) or self.lie_below(path)

    def lie_below(self, folder: str) -> bool:
        start = folded(folder).rstrip(os.sep) + os.sep
        return any(name != start and name.startswith(start) for name in self._names)


class Secrecy:
    """Refuses the paths that no value may name, even for reading."""

    def __init__(self, state: Path, credentials: Sequence[str], visibility: Visibility) -> None:
        self._state = _Places([str(state)])
        self._credentials = _Places(credentials)
        self._hidden = _Places(visibility.hidden)
        self._revealed = [os.path.realpath(path) for path in visibility.revealed]

    def check(self, path: str, roots: Sequence[str]) -> None:
        if self._state.holder_of(path):
            raise ValueError("must not name this server's state")
        secret = self._hidden.holder_of(path)
        if secret is None or _is_opened(path, secret, self._revealed):
            return
        if self._credentials.has(path):
            raise ValueError("must not name the credentials file")
        if not _is_opened(path, secret, roots):
            raise ValueError(f"must not name {secret}, which is hidden. The user can lift that with `reveal`")


class Protection:
    """Refuses the paths that no value may name if the program might write to them."""

    def __init__(
        self,
        directory: str,
        workspace: str,
        sources: Sources,
        credentials: Sequence[str],
        environ: Mapping[str, str],
        programs: Sequence[str],
    ) -> None:
        self._directory = directory
        self._workspace = workspace
        self._environ = environ
        self._definitions = _Places(map(str, sources.files()))
        self._config_folders = _Places(str(path) for path in sources.paths if path.is_dir())
        self._credentials = _Places(credentials)
        self._programs = _Places(programs)
        self._by_folder: dict[str, _Places] = {}
        self._by_repository: dict[Repository | None, _Places] = {}
        self._earlier: list[str] = []  # The call's other values.
        self._packages: list[str] = []  # Those of them that are folders among dependencies.
        self._destinations: list[str] = []  # Those of them that are folders above something protected.

    def check(self, path: str, roots: Sequence[str]) -> None:
        parent, name = os.path.split(path)
        would_be_served = is_definitions_name(name) and self._config_folders.has(parent)
        if would_be_served or self._definitions.has(path):
            raise ValueError("must not name a definitions file")
        is_root = path in roots
        if self._config_folders.has(path) and path != self._directory:
            raise ValueError("must not name a folder of definitions")
        if self._credentials.lie_below(path) and not is_root:
            raise ValueError("must not name a folder that holds the credentials file")
        self._refuse_protected(path, roots)

        places = self._places_for(path)
        # A folder that holds a tool's script may be read or formatted, but not made anew.
        is_new_holder = self._programs.lie_below(path) and not os.path.isdir(path)
        is_holder = places.lie_below(path) or protected.holds_protected_names(path)
        if (is_holder or is_new_holder) and not is_root:
            raise ValueError(f"must not name {path}, which holds something that is run later. Name what is in it")
        self._refuse_copying_over(path, places, roots)
        self._refuse_unpacking(path)

    def _refuse_protected(self, path: str, roots: Sequence[str]) -> None:
        found = [self._programs.holder_of(path), self._places_for(path).holder_of(path)]
        for each in filter(None, [*found, *self._by_name(path)]):
            if not _is_opened(path, each, roots) and not is_within(self._workspace, each):
                raise ValueError(f"must not name {each}, which decides what is run later. {_HOW_TO_OPEN}")

    def _refuse_copying_over(self, path: str, places: _Places, roots: Sequence[str]) -> None:
        """Refuse a pair like `cp sub/build.sh .`, which writes a path that neither value names."""
        pairs = [(path, folder) for folder in self._destinations]
        if places.lie_below(path) or self._programs.lie_below(path):
            pairs += [(source, path) for source in self._earlier]
            self._destinations.append(path)
        self._earlier.append(path)
        for source, folder in pairs:
            if is_within(folder, source):
                continue
            for name in [os.path.basename(source), *_names_in(source)]:
                copy = os.path.join(folder, name)
                is_hit = self._programs.touch(copy) or places.touch(copy)
                if is_hit and copy != source and copy not in roots:
                    raise ValueError(f"could overwrite {copy}, which decides what is run later")

    def _refuse_unpacking(self, path: str) -> None:
        """Refuse to move a protected name out of a dependency, where a sandbox may write one."""
        if protected.is_in_dependencies(path, self._workspace):
            self._packages.append(path)
        while self._packages and len(self._earlier) > 1:
            for folder, _, _ in os.walk(self._packages.pop()):
                for found in protected.protected_in(folder):
                    raise ValueError(f"could carry {found} to where it would decide what is run later")

    def _by_name(self, path: str) -> Iterator[str]:
        for each in (path, *ancestors(path)):
            if is_within(self._workspace, each):
                return
            parent, name = os.path.split(each)
            is_git = folded(name) == ".git" or _would_configure_git(parent, folded(name))
            if is_git or protected.has_protected_name(each):
                yield each

    def _places_for(self, path: str) -> _Places:
        """Return the protected paths near this one that symlinks or a repository point to."""
        folder = path if path == self._directory else os.path.dirname(path)
        if folder not in self._by_folder:
            repository = Repository.around(folder)
            if repository not in self._by_repository:
                self._by_repository[repository] = _Places(self._protected_near(repository))
            self._by_folder[folder] = self._by_repository[repository]
        return self._by_folder[folder]

    def _protected_near(self, repository: Repository | None) -> Iterator[str]:
        folders = {self._workspace, self._directory, os.path.expanduser("~")}
        yield from named_scripts.run_by_settings(self._workspace)
        if repository:
            folders.add(repository.top)
            yield from repository.own_files()
            yield from named_scripts.run_by_git(repository, self._environ)
        for folder in folders:
            linked = protected.with_their_links(protected.protected_in(folder))
            yield from filter(os.path.islink, linked)


def _would_configure_git(folder: str, name: str) -> bool:
    """Git takes any folder with a HEAD for a repository, whatever it is called."""
    if name in OWN_FILES:
        return os.path.lexists(os.path.join(folder, "HEAD"))
    return name == "head" and any(os.path.lexists(os.path.join(folder, each)) for each in OWN_FILES)


def _is_opened(path: str, closed: str, named: Iterable[str]) -> bool:
    """Whether a named root opens the path. It must lie in the closed path, or be a `.git`."""
    for root in named:
        if is_within(path, root) and (is_within(root, closed) or os.path.basename(root) == ".git"):
            return True
    return False


def _names_in(folder: str) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []
