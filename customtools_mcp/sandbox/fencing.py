"""Working out a policy's fence, so that a confined program can't widen itself."""

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress

import customtools_mcp
from customtools_mcp.plans import named_scripts, protected
from customtools_mcp.plans.paths import OffLimits
from customtools_mcp.plans.policy import EVERYWHERE, Policy
from customtools_mcp.plans.protected import ancestors, steps_to
from customtools_mcp.plans.repositories import Repository
from customtools_mcp.sandbox.fence import Fence, Unenforceable, is_inside
from customtools_mcp.sandbox.finds import Surveyor

# What the server, and the programs that it brings, are made of.
_INSTALLATION = set(map(os.path.realpath, (sys.prefix, sys.base_prefix, *customtools_mcp.__path__)))


def fence_for(policy: Policy, off_limits: OffLimits, environ: Mapping[str, str], survey: Surveyor) -> Fence:
    state = str(off_limits.folders.state)
    with suppress(OSError):
        off_limits.folders.private()
    draft = _Draft(policy, os.path.realpath(state))
    draft.hide(state, policy.hidden, policy.revealed)
    draft.guard_own_files(off_limits)
    if policy.mode.startswith("workspace-write"):
        draft.guard_what_is_run(environ, survey)
    definitions = (os.path.dirname(os.path.realpath(file)) for file in off_limits.sources.files())
    return draft.fence(needed=(policy.workspace, *_INSTALLATION, *definitions))


class _Draft:
    def __init__(self, policy: Policy, state: str) -> None:
        self._policy = policy
        self._state = state
        named = [root for root in _trusted_roots(policy.writable) if not is_inside(root, [state])]
        self._repository = _own_repository(policy)
        git_folders = [os.path.realpath(self._repository.common_folder)] if self._repository else []
        self._writable = _outermost([*named, *git_folders])
        self._named = {*named, *policy.writable} - {policy.workspace, EVERYWHERE}
        self._watched: tuple[str, ...] = ()
        self._shallow: tuple[str, ...] = ()
        self._frozen: set[str] = set()
        self._anchored: set[str] = set()  # Known by their path alone, so the folders above are pinned.
        self._absent: set[str] = set()
        self._opened: set[str] = set()
        self._links: dict[str, str] = {}
        self._hidden: tuple[str, ...] = ()
        self._revealed: tuple[str, ...] = ()

    def fence(self, needed: tuple[str, ...]) -> Fence:
        frozen = [path for path in self._frozen if not self._is_covered(path)]
        closed = [*frozen, *self._hidden]
        return Fence(
            writable=self._writable,
            network=self._policy.network,
            frozen=tuple(sorted(frozen)),
            pinned=tuple(sorted(self._pins(closed))),
            hidden=self._hidden,
            revealed=self._revealed,
            opened=tuple(sorted(self._opened)),
            watched=self._watched,
            shallow=self._shallow,
            absent=tuple(sorted(path for path in self._absent if not is_inside(path, closed))),
            links=tuple(sorted(link for link in self._links.items() if not is_inside(link[0], closed))),
            needed=needed,
            repository=self._repository,
            name=os.urandom(8).hex(),
            state=self._state,
            policy=self._policy,
        )

    def _pins(self, closed: list[str]) -> set[str]:
        pins = set()
        for path in self._anchored:
            for folder in ancestors(path):
                if folder in self._writable or not is_inside(folder, self._writable):
                    break
                if not is_inside(folder, closed) and os.path.isdir(folder):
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
            *links, target = steps_to(path)
            if os.path.exists(target) and target not in lifted and target not in self._named:
                hidden.add(target)
                self._keep_links(links)
        self._anchored |= hidden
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
            self._anchored.add(path)

    def guard_what_is_run(self, environ: Mapping[str, str], survey: Surveyor) -> None:
        self._opened = {root for root in self._named if protected.is_opening(root)}
        self._watched = tuple(root for root in self._writable if root not in self._opened)
        self._shallow = tuple(root for root in self._watched if not self._is_project(root))
        repositories = {self._repository}
        for root in self._watched:
            finds = survey(root, root not in self._shallow)
            for path in protected.with_their_links([*finds.names, *finds.git_files()]):
                self._protect(path, is_anchored=False)
            for marker in finds.markers:
                repositories.add(Repository.at(os.path.dirname(marker)))
                if os.path.islink(marker):
                    self._keep_links([marker])
                elif not os.path.isdir(marker):
                    self._protect(marker, is_anchored=False)
        for repository in filter(None, repositories):
            self._guard_repository(repository, environ)
        for path in named_scripts.run_by_settings(self._policy.workspace):
            self._protect(path)
        at_home = protected.with_their_links(protected.protected_in(os.path.expanduser("~")))
        installation = (path for path in _INSTALLATION if is_inside(path, self._writable))
        for path in [*filter(os.path.islink, at_home), *self._policy.programs, *installation]:
            self._protect(path)

    def _is_project(self, root: str) -> bool:
        """A home or a cache is huge, and other programs keep filling it with other people's projects."""
        if is_inside(os.path.realpath(os.path.expanduser("~")), [root]):
            return False
        is_git = any(os.path.lexists(os.path.join(root, name)) for name in (".git", "HEAD"))
        return is_git or is_inside(self._policy.workspace, [root])

    def _guard_repository(self, repository: Repository, environ: Mapping[str, str]) -> None:
        is_pointed_at = repository.git_folder != os.path.join(repository.top, ".git")
        if is_pointed_at or repository == self._repository:
            for path in filter(os.path.lexists, repository.own_files()):
                self._protect(path)
        for path in named_scripts.run_by_git(repository, environ):
            self._protect(path)

    def _protect(self, path: str, *, is_anchored: bool = True) -> None:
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
            self._absent.add(target)
        if is_anchored or links:
            self._anchored.add(target)

    def _keep_links(self, links: Iterable[str]) -> None:
        for link in links:
            if is_inside(link, self._writable) and EVERYWHERE not in self._writable:
                self._links[link] = os.readlink(link)
                self._anchored.add(link)

    def _holds_a_root(self, folder: str) -> bool:
        return any(is_inside(root, [folder]) for root in (*self._writable, self._policy.workspace))


def _own_repository(policy: Policy) -> Repository | None:
    """Its git folder is writable along with the workspace, even where that lies outside."""
    if not (policy.writable and policy.mode.startswith("workspace-write")):
        return None
    repository = Repository.around(policy.workspace or policy.writable[0])
    if repository is None or not repository.is_genuine():
        return None
    is_of_dotfiles = is_inside(os.path.realpath(os.path.expanduser("~")), [repository.top])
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
