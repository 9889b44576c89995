"""Working out a policy's fence, so that a confined program can't widen itself."""

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress

from customtools_mcp.paths import ancestors, is_inside, steps_to
from customtools_mcp.policy import named_scripts, protected
from customtools_mcp.policy.confinement import EVERYWHERE, Policy
from customtools_mcp.policy.path_values import OffLimits
from customtools_mcp.policy.repositories import Repository, home_in
from customtools_mcp.sandbox import caches
from customtools_mcp.sandbox.fence import INSTALLATION, Fence, Launcher, Unenforceable
from customtools_mcp.sandbox.nested_paths import NestedPaths

_UNTESTED = Launcher()


def fence_for(
    policy: Policy,
    off_limits: OffLimits,
    environ: Mapping[str, str],
    survey: NestedPaths,
    launcher: Launcher = _UNTESTED,
) -> Fence:
    state = str(off_limits.folders.state)
    with suppress(OSError):
        off_limits.folders.private()
    draft = _Draft(policy, os.path.realpath(state), os.path.realpath(home_in(environ)))
    draft.hide(state, policy.hidden, policy.revealed)
    draft.guard_own_files(off_limits)
    if policy.mode.startswith("workspace-write"):
        draft.guard_what_is_run(environ)
        has_gate = sys.platform == "linux" and not launcher.partial_because
        draft.guard_what_is_nested(environ, survey, has_gate=has_gate)
    definitions = (os.path.dirname(os.path.realpath(file)) for file in off_limits.sources.files())
    return draft.fence((policy.workspace, *INSTALLATION, *definitions), launcher)


class _Draft:
    def __init__(self, policy: Policy, state: str, home: str) -> None:
        self._policy = policy
        self._home = home
        self._state = state
        named = [root for root in _trusted_roots(policy.writable) if not is_inside(root, [state])]
        self._repository = _own_repository(policy, home)
        git_folders = [os.path.realpath(self._repository.common_folder)] if self._repository else []
        self._writable = _outermost([*named, *git_folders])
        self._named = {*named, *policy.writable} - {policy.workspace, EVERYWHERE}
        self._watched: tuple[str, ...] = ()
        self._shallow: tuple[str, ...] = ()
        self._frozen: set[str] = set()
        self._reserved: set[str] = set()
        self._may_add_worktrees = True
        self._opened: set[str] = set()
        self._hidden: tuple[str, ...] = ()
        self._revealed: tuple[str, ...] = ()

    def fence(self, needed: tuple[str, ...], launcher: Launcher) -> Fence:
        frozen = [path for path in self._frozen if not self._is_covered(path)]
        closed = [*frozen, *self._hidden]
        return Fence(
            writable=self._writable,
            network=self._policy.network,
            frozen=tuple(sorted(frozen)),
            reserved=tuple(sorted(path for path in self._reserved if not is_inside(path, closed))),
            pinned=tuple(sorted(self._pins(closed))),
            hidden=self._hidden,
            revealed=self._revealed,
            opened=tuple(sorted(self._opened)),
            watched=self._watched,
            shallow=self._shallow,
            needed=needed,
            cache=self._cache(),
            home=self._home,
            repository=self._repository,
            may_add_worktrees=self._may_add_worktrees,
            policy=self._policy,
            launcher=launcher,
        )

    def _cache(self) -> str:
        # On Windows, a token that opens no folder is the stronger kind.
        if EVERYWHERE in self._writable or (sys.platform == "win32" and not self._writable):
            return ""
        return caches.folder_for(self._policy, self._state)

    def _pins(self, closed: list[str]) -> set[str]:
        pins = set()
        for path in (*self._frozen, *self._reserved, *self._hidden):
            for folder in ancestors(path):
                if folder in self._writable or not is_inside(folder, self._writable):
                    break
                if folder not in pins and not is_inside(folder, closed) and os.path.isdir(folder):
                    pins.add(folder)
        return pins

    def _is_covered(self, path: str) -> bool:
        """Whether a frozen folder above it has the last word already."""
        for folder in ancestors(path):
            if folder in self._opened or folder in self._writable:
                return False
            if folder in self._frozen:
                return True
        return False

    def hide(self, state: str, paths: Iterable[str], revealed: Iterable[str]) -> None:
        # A confined program may have planted a symlink, so what is reached through one that it can write stays shut.
        ways = [steps_to(path) for path in revealed if os.path.exists(path)]
        lifted = {way[-1] for way in ways if not any(map(self._could_be_planted, way[:-1]))}
        lifted = {path for path in lifted if not is_inside(path, [self._state])}
        hidden = {self._state} if os.path.isdir(state) else set()
        for path in paths:
            if not os.access(path, os.F_OK):
                continue
            *links, target = steps_to(path)
            if target not in lifted and target not in self._named:
                hidden.add(target)
                self._keep_links(links)
        self._revealed = tuple(sorted(lifted))
        self._hidden = tuple(sorted(hidden))

    def _could_be_planted(self, link: str) -> bool:
        return is_inside(link, self._policy.exposed)

    def guard_own_files(self, off_limits: OffLimits) -> None:
        if not self._writable:
            return
        config = off_limits.folders.config  # Other servers may read it, even if this one doesn't.
        if is_inside(os.path.realpath(config), self._writable):
            with suppress(OSError):
                config.mkdir(parents=True, exist_ok=True)
        for folder in (config, off_limits.folders.state):
            self._freeze_or_refuse(str(folder))
        for path in map(str, [*off_limits.sources.paths, *off_limits.sources.files()]):
            *links, target = steps_to(path)
            if not any(is_inside(step, [self._policy.workspace]) for step in (*links, target)):
                self._freeze_or_refuse(path)
            elif os.path.exists(target) and not self._holds_a_root(target):
                # If this guard slips, a change still waits for a person to accept it.
                self._freeze(target)
        for file in off_limits.credential_files:
            if os.path.exists(file):
                self._freeze(os.path.realpath(file))

    def _freeze_or_refuse(self, path: str) -> None:
        """For files whose changes are served without a question."""
        *links, target = steps_to(path)
        for link in links:
            if is_inside(link, self._writable) and not is_inside(link, self._frozen):
                raise Unenforceable(f"a confined program could repoint the symlink {link}")
        if _has_other_names(target, self._writable):
            raise Unenforceable(f"{target} has another hard link, through which a confined program could change it")
        if not is_inside(target, self._writable) or is_inside(target, self._frozen):
            return
        if not os.path.exists(target):
            raise Unenforceable(f"a confined program could create {target}")
        if self._holds_a_root(target):
            raise Unenforceable(f"{target} is both writable and a folder of definitions; name its files instead")
        if sys.platform == "win32":
            raise Unenforceable(f"Windows can't protect {target} inside a writable folder; move it elsewhere")
        self._freeze(target)

    def _freeze(self, path: str) -> None:
        if is_inside(path, self._writable):
            self._frozen.add(path)

    def guard_what_is_run(self, environ: Mapping[str, str]) -> None:
        self._opened = {root for root in self._named if self._is_opening(root)}
        self._watched = tuple(root for root in self._writable if root not in self._opened)
        self._shallow = tuple(root for root in self._watched if not self._is_project(root))
        workspace = self._policy.workspace
        repositories = {self._repository}
        for top in filter(None, {*self._watched, *self._named, workspace} - self._opened):
            for path in protected.with_their_links(protected.protected_in(top)):
                self._protect(path)
            repositories.add(Repository.at(top))
        for repository in filter(None, repositories):
            self._guard_repository(repository, environ)
        for path in named_scripts.run_by_settings(workspace):
            self._protect(path)
        for path in protected.with_their_links(protected.protected_in(self._home)):
            if os.path.islink(path):
                self._protect(path)
        for path in self._policy.programs:
            self._protect(path)
        for path in INSTALLATION:
            if is_inside(path, self._writable):
                self._protect(path)

    def guard_what_is_nested(self, environ: Mapping[str, str], survey: NestedPaths, *, has_gate: bool) -> None:
        """The gate knows nested names and repositories by itself, but not what they lead to."""
        for root in set(self._watched).difference(self._shallow):
            finds = survey.below(root)
            for path in protected.with_their_links(finds.names):
                if os.path.lexists(path) and (not has_gate or steps_to(path) != [path]):
                    self._protect(path)
            for repository in filter(None, map(Repository.at, set(finds.repositories) - {root})):
                if has_gate:
                    self._guard_named_files(repository, environ)
                else:
                    self._guard_repository(repository, environ)

    def _is_opening(self, root: str) -> bool:
        """Whether the root has a protected name, or lies below one in another writable folder."""
        folders = [root]
        for folder in ancestors(root):
            if folder in self._writable or not is_inside(folder, self._writable):
                break
            folders.append(folder)
        return protected.is_opening(root) or any(map(protected.has_protected_name, folders))

    def _is_project(self, root: str) -> bool:
        """A home or a cache is none: programs keep filling it with other people's projects."""
        if is_inside(self._home, [root]):
            return False
        is_git = any(os.path.lexists(os.path.join(root, name)) for name in (".git", "HEAD"))
        return is_git or is_inside(self._policy.workspace, [root])

    def _guard_repository(self, repository: Repository, environ: Mapping[str, str]) -> None:
        marker = os.path.join(repository.top, ".git")
        if os.path.isfile(marker):
            self._protect(marker)
        elif os.path.islink(marker):
            self._keep_links([marker])
        for path in repository.own_files():
            self._protect(path)
        self._guard_named_files(repository, environ)

    def _guard_named_files(self, repository: Repository, environ: Mapping[str, str]) -> None:
        for path in named_scripts.run_by_git(repository, environ):
            self._protect(path)
            is_in_git = is_inside(path, [repository.git_folder, repository.common_folder])
            if repository == self._repository and is_inside(path, [repository.top]) and not is_in_git:
                self._may_add_worktrees = False

    def _protect(self, path: str) -> None:
        *links, target = steps_to(path)
        if is_inside(path, self._opened) or is_inside(target, self._opened):
            return
        self._keep_links(links)
        if not is_inside(target, self._writable) or self._holds_a_root(target) or target in self._named:
            return
        for root in self._named:
            if is_inside(root, [target]) and steps_to(root) == [root]:
                self._opened.add(root)
        if os.path.lexists(target):
            self._frozen.add(target)
        else:
            self._reserved.add(target)

    def _keep_links(self, links: Iterable[str]) -> None:
        for link in links:
            if is_inside(link, self._writable) and EVERYWHERE not in self._writable:
                self._reserved.add(link)

    def _holds_a_root(self, folder: str) -> bool:
        return any(is_inside(root, [folder]) for root in (*self._writable, self._policy.workspace))


def _own_repository(policy: Policy, home: str) -> Repository | None:
    """Its git folder is writable along with the workspace, even where that lies outside."""
    if not (policy.writable and policy.mode.startswith("workspace-write")):
        return None
    repository = Repository.around(policy.workspace or policy.writable[0])
    if repository is None or not repository.is_genuine():
        return None
    is_of_dotfiles = is_inside(home, [repository.top])
    return None if is_of_dotfiles and repository.top != policy.workspace else repository


def _trusted_roots(roots: Iterable[str]) -> list[str]:
    ways = [steps_to(root) for root in roots if os.path.isdir(root)]
    ends = [way[-1] for way in ways]
    # A confined program may have planted a symlink, so a root reached through one that it can write is void.
    return [way[-1] for way in ways if not any(is_inside(link, ends) for link in way[:-1])]


def _outermost(folders: Iterable[str]) -> tuple[str, ...]:
    unique = set(folders)
    return tuple(sorted(folder for folder in unique if not is_inside(folder, unique - {folder})))


def _has_other_names(path: str, writable: Iterable[str]) -> bool:
    if not os.path.isfile(path):
        return False
    status = os.stat(path)
    return status.st_nlink > 1 and any(os.stat(root).st_dev == status.st_dev for root in writable)
