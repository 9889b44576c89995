"""What the file tools refuse on top of any `path` value's guards, as no sandbox is around them."""

import os

from customtools_mcp.failures import Refusal
from customtools_mcp.paths import ancestors, is_inside, is_within
from customtools_mcp.plans.plan import Plan
from customtools_mcp.policy.path_values import CheckedPath
from customtools_mcp.sandbox.fence import INSTALLATION

# What lies here is run by other tools, and no diff would show the change.
_INSTALLED_PACKAGES = {".venv", "venv", "node_modules"}
# Of the `.env` files, only those that are meant to be committed.
_PUBLIC_ENDINGS = (".example", ".sample", ".template", ".dist")


def checked(plan: Plan, path: str) -> CheckedPath:
    if path not in plan.paths:
        raise Refusal("`bundled:files` takes a path only from a parameter of type `path`")
    return plan.paths[path]


def to_change(plan: Plan, path: str) -> CheckedPath:
    found, policy = checked(plan, path), plan.policy
    if plan.tool.read_only:  # Its paths were checked only for reading.
        raise Refusal(f"{plan.tool.name} is declared `readOnly`")
    if not os.path.basename(path):
        raise Refusal("it names a folder; give a file in it, and the folder is made too")
    for real in set(found):
        if policy and not is_within(real, *map(os.path.realpath, policy.writable)):
            raise Refusal(f"the sandbox is {policy.mode}, and doesn't let this be written")
        if policy and is_inside(real, INSTALLATION):
            raise Refusal("it is part of this server")
        for folder in ancestors(real):
            if is_within(plan.cwd, folder):
                break
            if _holds_installed_packages(folder):
                raise Refusal("it is among the installed packages, which only a package manager should change")
    return found


def refuse_secrets(path: CheckedPath) -> None:
    for real in path:
        name = os.path.basename(real).lower()
        if (name == ".env" or name.startswith(".env.")) and not name.endswith(_PUBLIC_ENDINGS):
            raise Refusal("it is where a project keeps its secrets, so it is left to the user")


def _holds_installed_packages(folder: str) -> bool:
    name = os.path.basename(folder).lower()
    is_source = name == "venv" and os.path.exists(os.path.join(folder, "__init__.py"))
    return name in _INSTALLED_PACKAGES and not is_source
