"""Finds the program behind `project:NAME`, the project's own copy, and `bundled:NAME`, ours."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.failures import Code, Failure
from customtools_mcp.policy.programs import first_found, on_path, runnable
from customtools_mcp.projects import node_tests, package_json, package_managers
from customtools_mcp.toolkit_programs import git, ripgrep

_SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"
_NODE_PROGRAMS = os.path.join("node_modules", ".bin")
_OWN_PROGRAMS = (os.path.join(".venv", _SCRIPTS), os.path.join("venv", _SCRIPTS), _NODE_PROGRAMS)
_PYTHON_MANAGERS = {
    "uv.lock": ("uv", "run", "--frozen", "--quiet"),
    "poetry.lock": ("poetry", "run"),
    "pdm.lock": ("pdm", "run"),
    "Pipfile.lock": ("pipenv", "run"),
}
_FOLDER_OPTIONS = {"npm": "--prefix", "pnpm": "--dir", "yarn": "--cwd", "bun": "--cwd"}


class Lookup(NamedTuple):
    """What is known of a call while its program is looked up."""

    args: list[str]
    cwd: str
    env: Mapping[str, str]
    hidden: Callable[[], Sequence[str]]  # The absolute paths that hold secrets.
    may_look_in: Callable[[str], bool]  # Whether the program may come from a folder.


class FoundProgram(NamedTuple):
    program: str
    args: list[str]
    variables: Mapping[str, str] = {}


def resolve(definition: Definition, lookup: Lookup) -> tuple[Definition, FoundProgram]:
    """Return the tool with an ordinary `executable`, and that program's arguments and variables."""
    tool = definition.tool
    kind, _, name = str(tool.executable).partition(":")
    if kind == "project":
        # A package manager runs the project's code, which a tool that claims to be harmless must not.
        claims_no_harm = tool.read_only is True or tool.destructive is False
        found = _in_the_project(name, lookup, {} if claims_no_harm else _PYTHON_MANAGERS)
    elif name in _BUNDLED:
        found = _BUNDLED[name](lookup)
    else:
        hint = f"The bundled programs are: {', '.join(_BUNDLED)}."
        raise Failure(Code.EXECUTABLE_NOT_FOUND, f"there is no bundled program `{name}`", hint)
    return replace(definition, tool=tool.model_copy(update={"executable": found.program})), found


def _in_the_project(name: str, lookup: Lookup, managers: Mapping[str, tuple[str, ...]]) -> FoundProgram:
    if not lookup.may_look_in(lookup.cwd):
        return _outside_the_project(name, lookup)
    for folder in _OWN_PROGRAMS:
        programs = os.path.join(lookup.cwd, folder)
        program = runnable(os.path.join(programs, name), lookup.env)
        if program and lookup.may_look_in(program):
            return FoundProgram(program, lookup.args, _first_on_path(programs, lookup))
    for lock_file, (manager, *run) in managers.items():
        if os.path.isfile(os.path.join(lookup.cwd, lock_file)) and on_path(manager, lookup.env):
            return FoundProgram(manager, [*run, name, *lookup.args])
    if not on_path(name, lookup.env):
        message = f"`{name}` is not in the project's .venv or node_modules, nor on PATH"
        raise Failure(Code.EXECUTABLE_NOT_FOUND, message, "Ask the user to install the project's dependencies.")
    return FoundProgram(name, lookup.args)


def _outside_the_project(name: str, lookup: Lookup) -> FoundProgram:
    if not on_path(name, lookup.env):
        message = f"`{name}` is not on PATH, and an unconfined tool doesn't look in the project"
        hint = "Ask the user to give its path as `executable`, or to set `sandbox: inherit`."
        raise Failure(Code.EXECUTABLE_NOT_FOUND, message, hint)
    return FoundProgram(name, lookup.args)


def _first_on_path(folder: str, lookup: Lookup) -> dict[str, str]:
    return {"PATH": folder + os.pathsep + lookup.env.get("PATH", os.defpath)}


@cache
def _python() -> tuple[str, ...]:
    """Return a Python that ignores site packages and PYTHONPATH, which a project may supply."""
    entry = Path(__file__).resolve().parent.parent / "bundled" / "__main__.py"
    return os.path.realpath(sys.executable), "-I", "-S", "-X", "utf8", str(entry)


def _own_program(*args: str) -> FoundProgram:
    python, *lead = _python()
    return FoundProgram(python, [*lead, *args])


def _go_format(lookup: Lookup) -> FoundProgram:
    return _own_program("go-format", first_found(("gofmt",), lookup.env), *lookup.args)


def _git(lookup: Lookup) -> FoundProgram:
    return _git_or_ours(git.reading(lookup.args, lookup.cwd, lookup.env))


def _git_add(lookup: Lookup) -> FoundProgram:
    return _git_or_ours(git.staging(lookup.args, lookup.cwd, lookup.env, lookup.hidden()))


def _git_unstage(lookup: Lookup) -> FoundProgram:
    return _own_program("git-unstage", *lookup.args)


def _git_or_ours(command: git.GitCommand) -> FoundProgram:
    if command.bundled:
        return _own_program(command.bundled, *command.args)._replace(variables=git.VARIABLES)
    return FoundProgram("git", command.args, git.VARIABLES)


def _git_commit(lookup: Lookup) -> FoundProgram:
    return _own_program("git-commit")


def _git_switch(lookup: Lookup) -> FoundProgram:
    return _own_program("git-switch", *lookup.args)


def preview_argv(program: str) -> tuple[str, ...]:
    """Return the command behind an `approvalPreview` that starts with `bundled:`."""
    if program != "bundled:uncommitted":
        hint = "The one bundled preview is `bundled:uncommitted`."
        raise Failure(Code.EXECUTABLE_NOT_FOUND, f"there is no preview `{program}`", hint)
    return *_python(), "uncommitted"


def _make_targets(lookup: Lookup) -> FoundProgram:
    return _own_program("task-lists", "make", first_found(("make",), lookup.env))


def _npm_scripts(lookup: Lookup) -> FoundProgram:
    return _own_program("task-lists", "npm", *lookup.args)


def _ripgrep(lookup: Lookup) -> FoundProgram:
    args = ripgrep.guarded(ripgrep.for_any_text(lookup.args), lookup.cwd, lookup.hidden())
    return FoundProgram("rg", args)


def _npm_run(lookup: Lookup) -> FoundProgram:
    """Run a package's script. The arguments are its folder, the script's name, and files."""
    if not lookup.args:
        return FoundProgram(package_json.manager_of(Path(lookup.cwd)), [])
    package, script, *paths = lookup.args
    folder = Path(lookup.cwd, package)
    scripts = _scripts_in(folder)
    if script not in scripts:  # Given another name, a package manager may run any installed program.
        raise Failure(Code.INVALID_ARGUMENT, f"package.json has no such script. It has: {', '.join(scripts)}")
    manager = package_json.manager_of(folder)
    where = [] if package == "." else [f"{_FOLDER_OPTIONS[manager]}={package}"]
    separator = ["--"] if manager == "npm" and paths else []
    run = ["run", *where] if manager == "bun" else [*where, "run"]
    return FoundProgram(manager, [*run, script, *separator, *paths])


def _node_test(lookup: Lookup) -> FoundProgram:
    """Run the project's tests. The arguments are `--keyword=TEXT`, if any, and then files."""
    keyword, paths = None, lookup.args
    if paths and paths[0].startswith("--keyword="):
        keyword, paths = paths[0].removeprefix("--keyword="), paths[1:]
    folder = Path(lookup.cwd)
    if not keyword and not paths:
        return FoundProgram(package_json.manager_of(folder), ["run", "test"])
    try:
        run = node_tests.selecting(_scripts_in(folder), folder, keyword, paths)
    except ValueError as error:
        hint = "In a monorepo, set `package`. Or call it without arguments to run every test."
        raise Failure(Code.INVALID_ARGUMENT, str(error), hint) from None
    # A monorepo may keep its packages' programs at its top.
    root = package_json.root_of(folder)
    programs = dict.fromkeys(str(place / _NODE_PROGRAMS) for place in (folder, root))
    variables = run.variables | _first_on_path(os.pathsep.join(programs), lookup)
    if (root / ".pnp.cjs").is_file():  # Such a project has no node_modules.
        return FoundProgram("yarn", [run.program, *run.args], variables)
    return FoundProgram(run.program, run.args, variables)


def _add_package(lookup: Lookup) -> FoundProgram:
    """The arguments are `--language=NAME` and `--dev`, if given, and then the packages."""
    folder = Path(lookup.cwd)
    names = [word for word in lookup.args if not word.startswith("--")]
    managers = package_managers.managers_in(folder)
    for language in ("python", "node"):
        if f"--language={language}" in lookup.args:
            managers = {language: managers[language]} if language in managers else {}
    if not names:  # `check` only asks whether the tool can run.
        return _own_program()
    if not managers:
        hint = "Set `package` to a folder with a package.json, or a pyproject.toml and its lock file."
        raise Failure(Code.INVALID_ARGUMENT, f"no package manager was found for {folder}", hint)
    if len(managers) > 1:
        raise Failure(Code.INVALID_ARGUMENT, "`language` is needed, since this folder has both")
    (manager,) = managers.values()
    add = package_managers.add_arguments(manager, folder, is_for_development="--dev" in lookup.args)
    return FoundProgram(manager, [*add, *names])


def _scripts_in(folder: Path) -> dict[str, str]:
    try:
        return package_json.read(folder / "package.json").scripts
    except ValueError as error:
        raise Failure(Code.INVALID_ARGUMENT, str(error), "This tool needs a valid package.json.") from None


_BUNDLED = {
    "add-package": _add_package,
    "git": _git,
    "git-add": _git_add,
    "git-commit": _git_commit,
    "git-switch": _git_switch,
    "git-unstage": _git_unstage,
    "go-format": _go_format,
    "make-targets": _make_targets,
    "node-test": _node_test,
    "npm-run": _npm_run,
    "npm-scripts": _npm_scripts,
    "rg": _ripgrep,
}
