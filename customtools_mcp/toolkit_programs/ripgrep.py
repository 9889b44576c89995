"""ripgrep's arguments, such that a glob only narrows a search and no file of secrets is ever read."""

import os
import re
from collections.abc import Sequence

from customtools_mcp.paths import is_within

_GLOB = "--glob="
_NEVER = (".git", ".env", ".env.*", "*.env", ".envrc", ".dev.vars")
# No ignore file leaves these out where there is no git repository.
_GENERATED = (".hg", ".jj", ".svn", ".venv", ".tox", ".*_cache")
_CARRIAGE_RETURN = re.compile(r"\r|\\r|\\x0[dD]")
_NAMES_A_DOT_FILE = re.compile(r"(?:^|[/{,])\.[^/]")


def guarded(args: list[str], cwd: str, secrets: Sequence[str]) -> list[str]:
    end = args.index("--") if "--" in args else len(args)
    options = [option for option in args[:end] if not option.startswith(_GLOB)]
    globs = [option.removeprefix(_GLOB) for option in args[:end] if option.startswith(_GLOB)]
    wanted = [glob.removeprefix("./") for glob in globs if glob and not glob.startswith("!")]
    options += _selecting(wanted)
    # Of ripgrep's globs the last that matches wins, and those that ignore case come last of all.
    options += [_GLOB + glob for glob in globs if glob.startswith("!")]
    options.append("--hidden")
    if not any(map(_NAMES_A_DOT_FILE.search, wanted)):
        options += [f"{_GLOB}!{name}" for name in _GENERATED]
    is_elsewhere = any(map(os.path.isabs, args[-1:]))  # `roots` may open another folder.
    excluded = [*_NEVER, *_secrets_as_globs(secrets, cwd, anywhere=is_elsewhere)]
    return [*options, *(f"--iglob=!{glob}" for glob in excluded), *args[end:]]


def for_any_text(args: list[str]) -> list[str]:
    """Add the options that find text in any file, and that tell `SearchLines` where it is."""
    end = args.index("--") if "--" in args else len(args)
    options, operands = args[:end], args[end:]
    if "--line-number" not in options:
        return args
    options.append("--text")
    if "--files-with-matches" not in options:
        options += ["--null", "--column", "--max-columns=0"]
    # With this option `$` matches before a CRLF, but a pattern can't ask for the CR itself.
    pattern = "".join(operands[1:2])
    if "--fixed-strings" not in options and not _CARRIAGE_RETURN.search(pattern):
        options.append("--crlf")
    return [*options, *operands]


def _selecting(globs: list[str]) -> list[str]:
    """Return options that select these files.

    `--glob=*` would bring back all that .gitignore leaves out. A file type doesn't, so that is
    used wherever the globs match only names.
    """
    names = [glob.removeprefix("**/") for glob in globs]
    if not names or any(re.search("[/:]", name) for name in names):
        return [_GLOB + glob for glob in globs]
    return [*(f"--type-add=wanted:{name}" for name in names), "--type=wanted"]


def _secrets_as_globs(secrets: Sequence[str], cwd: str, *, anywhere: bool) -> list[str]:
    globs = [f"/{_literal(os.path.relpath(path, cwd))}" for path in secrets if is_within(path, cwd)]
    if anywhere:
        globs += [f"**/{_literal(os.path.splitdrive(path)[1])}" for path in secrets]
    return globs


def _literal(path: str) -> str:
    """A glob that matches this path. What a glob can't spell safely is matched by a wildcard."""
    return re.sub(r"[^A-Za-z0-9_./-]+", "*", path.replace(os.sep, "/").lstrip("/"))
