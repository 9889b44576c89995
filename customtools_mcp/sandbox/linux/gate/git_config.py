"""The git config that a confined program may give a repository of its own making."""

# What `git init`, `git clone` and test fixtures set. None of it makes git run or fetch anything.
_HARMLESS = {
    "branch": "remote merge rebase autosetupmerge",
    "commit": "gpgsign",
    "core": (
        "repositoryformatversion filemode bare logallrefupdates ignorecase symlinks "
        "precomposeunicode autocrlf eol safecrlf quotepath sparsecheckout sparsecheckoutcone"
    ),
    "extensions": "objectformat refstorage worktreeconfig relativeworktrees",
    "gc": "auto autodetach",
    "init": "defaultbranch",
    "lfs": "repositoryformatversion",
    "maintenance": "auto autodetach",
    "pull": "rebase ff",
    "remote": "url fetch tagopt mirror",
    "submodule": "url active",
    "tag": "gpgsign",
    "user": "name email",
}
# Git's reading of an escape or a lone CR may not be ours, and `ext::` runs a command.
_UNCLEAR = ("\\", "\r", "\0", "::")


def is_harmless(config: str) -> bool:
    """Whether each line is blank, a section's header or a harmless setting."""
    if any(text in config for text in _UNCLEAR):
        return False
    allowed: list[str] = []
    for line in config.lower().split("\n"):
        line = line.strip(" \t")  # noqa: PLW2901
        if line.startswith("[") and line.find("]") == len(line) - 1:
            allowed = _HARMLESS.get(line[1:-1].partition(" ")[0], "").split()
        elif line and line.partition("=")[0].strip(" \t") not in allowed:
            return False
    return True
