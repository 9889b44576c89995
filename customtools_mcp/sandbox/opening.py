"""Opening single protected files for one call, once a person has seen what they will hold."""

from collections.abc import Iterator, Sequence

from customtools_mcp.paths import ancestors, entries_of, is_inside
from customtools_mcp.policy import protected
from customtools_mcp.sandbox.fence import Fence


def is_protected(fence: Fence, file: str) -> bool:
    """Whether the fence would keep a program from making, replacing or removing this file."""
    if is_inside(file, fence.opened):
        return False
    exact = [*fence.frozen, *fence.reserved]
    if is_inside(file, exact) or any(is_inside(path, [file]) for path in exact):
        return True
    for root in fence.watched:
        for path in (file, *ancestors(file)):
            if path == root or not is_inside(path, [root]):
                break
            is_named = protected.has_protected_name(path)
            # A symlink named `.github` would give protected names to what it leads to.
            is_shared = path == file and protected.holds_protected_names(path)
            if (is_named or is_shared) and not protected.is_in_dependencies(path, root):
                return True
    return False


def with_opened(fence: Fence, files: Sequence[str]) -> Fence:
    """A mount can't be replaced or removed, so none may stay on these files or on a folder above them."""
    frozen: list[str] = []
    for path in fence.frozen:
        frozen += _all_but(files, path)
    return fence._replace(
        opened=tuple(sorted({*fence.opened, *files})),
        frozen=tuple(sorted(frozen)),
        pinned=tuple(path for path in fence.pinned if not _leads_to(path, files)),
        reserved=tuple(path for path in fence.reserved if not _leads_to(path, files)),
    )


def _all_but(files: Sequence[str], path: str) -> Iterator[str]:
    """The parts of a frozen path that stay frozen."""
    if not _leads_to(path, files):
        yield path
    elif path not in files:
        for entry in entries_of(path):
            if not entry.is_symlink():
                yield from _all_but(files, entry.path)


def _leads_to(path: str, files: Sequence[str]) -> bool:
    return any(is_inside(file, [path]) for file in files)
