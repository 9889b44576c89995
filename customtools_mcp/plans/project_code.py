"""Which files decide what a tool runs. A simple reading: the program, its interpreter and its script."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.plans.programs import on_path, search_path
from customtools_mcp.plans.repositories import read_small
from customtools_mcp.plans.workspace import Workspace, is_within

# These run what they find in the working directory.
_RUNNERS = {
    *("make", "gmake", "just", "task", "rake", "cmake", "ninja", "bazel", "pre-commit", "mise"),
    *("npm", "npx", "pnpm", "yarn", "bun", "bunx", "eslint", "prettier", "jest", "vitest", "vite"),
    *("pytest", "tox", "nox", "mypy", "pylint", "uv", "poetry", "pdm", "hatch", "pipenv"),
    *("cargo", "go", "mvn", "gradle", "sbt", "dotnet", "bundle", "composer", "mix", "swift"),
}
_SHELLS = {"sh", "bash", "dash", "ksh", "zsh", "fish", "source", ".", "pwsh", "powershell", "call"}
# With the variables that add to what each one loads.
_INTERPRETERS = {
    **dict.fromkeys(_SHELLS, ("BASH_ENV",)),
    **dict.fromkeys(("python", "pypy", "py"), ("PYTHONPATH",)),
    **dict.fromkeys(("node", "deno", "tsx", "ts-node"), ("NODE_PATH",)),
    **dict.fromkeys(("php", "lua", "rscript", "julia"), ()),
    "ruby": ("RUBYLIB",),
    "perl": ("PERL5LIB",),
    "java": ("CLASSPATH",),
}
# Words after which a command is still to come.
_PREFIXES = {
    *("if", "then", "elif", "else", "while", "until", "do", "!", "{", "time", "exec", "command"),
    *("env", "sudo", "nohup", "nice", "timeout", "xargs", "stdbuf", "setsid"),
}
_NOT_YET_THE_COMMAND = re.compile(r"-.*|\w+=.*|[\d.]+[smh]|\d+", re.DOTALL)
_TOKEN = re.compile(
    r"""\#.*|(?P<end>[;&|()`\n])|\d*[<>]+&?[ ]*[^\s;&|()]*"""
    r"""|(?P<word>(?:[^\s;&|()<>`'"\\]|\\[\s\S]|'[^']*'|"(?:[^"\\]|\\[\s\S])*")+)"""
)
_SUBSTITUTION = re.compile(r"(?:\$\(|`)([^()`]*)")
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_ISOLATING_OPTION = re.compile(r"-[A-Za-z]*[IP][A-Za-z]*")  # Python's.
_LONGEST_SOURCE = 16_000
_DEEPEST = 3
_NO_SCRIPT = "--version"  # With this, an interpreter loads nothing more.


def read(definition: Definition, argv: Sequence[str], cwd: str, env: Mapping[str, str]) -> "Reading":
    tool = definition.tool
    if tool.mode == "cmd":  # It looks in the working directory first.
        env = {**env, "PATH": os.pathsep.join([cwd, env.get("PATH", "")])}
    reading = Reading(cwd, env)
    if tool.script:
        reading.paths.append(definition.beside_file(tool.script))
    if tool.approval_preview:  # It runs under the same policy, before anyone is asked.
        program, *arguments = tool.approval_preview
        reading.command([_located(program, definition), *arguments])
    if tool.command is None:
        reading.command(argv)
    else:
        reading.command(argv[:1])
        reading.source(tool.command if tool.mode == "bash" else tool.command.replace("\\", "/"))
    return reading


def fixed_files(definition: Definition, workspace: Workspace, environ: Mapping[str, str]) -> list[str]:
    """What every call of a tool runs, and where in the workspace a namesake would be found first."""
    settings, tool = definition.settings, definition.tool
    env = {**environ, **settings.env, **tool.env}
    in_front = map(workspace.resolve, settings.path)
    env["PATH"] = os.pathsep.join([*in_front, env.get("PATH", os.defpath)])
    reading = read(definition, _fixed_argv(definition), workspace.resolve(tool.folder), env)
    if any(map(os.path.isdir, reading.paths)):
        return []  # It runs whatever the project holds, and that is its purpose.
    return reading.paths + [path for path in reading.looked_up if is_within(path, workspace.path)]


def _fixed_argv(definition: Definition) -> list[str]:
    tool = definition.tool
    shell = "pwsh" if tool.mode == "powershell" else tool.mode
    argv = [_located(tool.executable or tool.interpreter or shell, definition)]
    if tool.script:
        argv.append(definition.beside_file(tool.script))
    for piece in tool.args:
        if piece.literal is None:
            break
        argv.append(piece.literal)
    return argv


def _located(program: str, definition: Definition) -> str:
    return definition.beside_file(program) if os.path.dirname(program) else program


class Reading:
    """Gathers absolute paths. A folder among them means that anything in it may be run."""

    def __init__(self, cwd: str, env: Mapping[str, str]) -> None:
        self.paths: list[str] = []
        self.looked_up: list[str] = []  # Where a file would be found on PATH, if there were one.
        self._cwd = cwd
        self._env = env
        self._depth = 0

    def command(self, argv: Sequence[str]) -> None:
        word, *arguments = argv
        name = re.sub(r"[\d.]*(\.(exe|cmd|bat))?$", "", os.path.basename(word).lower()) or word
        if name in _PREFIXES:
            self._after_prefixes(arguments)
        elif name == "cd" and arguments:
            self._cwd = self._absolute(arguments[-1])
        elif name in _RUNNERS:
            self.paths.append(self._cwd)
        elif name in _INTERPRETERS:
            self._interpreter(name, arguments)
        self._program(word, is_known=name in _INTERPRETERS or name in _RUNNERS)

    def source(self, text: str) -> None:
        if self._depth < _DEEPEST:
            self._depth += 1
            for words in _simple_commands(text[:_LONGEST_SOURCE]):
                self._after_prefixes(words)
            self._depth -= 1

    def _after_prefixes(self, words: Sequence[str]) -> None:
        for place, word in enumerate(words):
            if word and word not in _PREFIXES and not _NOT_YET_THE_COMMAND.fullmatch(word):
                self.command(words[place:])
                return

    def _program(self, word: str, *, is_known: bool) -> None:
        if os.path.dirname(word):
            path = self._absolute(word)
            if not (word.startswith(("./", "../")) or os.path.isabs(word) or os.path.isfile(path)):
                return  # More likely a line of a here-document.
        else:
            self.looked_up += [os.path.join(folder, word) for folder in search_path(self._env)]
            path = on_path(word, self._env) or ""
        if not path or path in self.paths:
            return
        self.paths.append(path)
        if not is_known and read_small(path, 2) == "#!":
            first_line = read_small(path, 256)[2:].partition("\n")[0]
            self.source(f"{first_line} {_NO_SCRIPT}")

    def _interpreter(self, name: str, arguments: Sequence[str]) -> None:
        is_python = name.startswith("py")
        is_isolated = is_python and any(map(_ISOLATING_OPTION.fullmatch, arguments))
        for variable in _INTERPRETERS[name]:
            if self._env.get(variable) and not is_isolated:
                self.paths += map(self._absolute, self._env[variable].split(os.pathsep))
        for place, word in enumerate(arguments):
            if word == _NO_SCRIPT:
                return
            if name in _SHELLS and re.fullmatch(r"-[a-z]*c", word):
                self.source(" ".join(arguments[place + 1 : place + 2]))
                return
            if (
                re.fullmatch(r"-[A-Za-z]?[cm]" if is_python else r"-[a-z]{0,2}e|--eval|-r", word)
                and name not in _SHELLS
            ):
                break
            if not word.startswith("-") and self._may_be_a_file(word):
                self._script(name, self._absolute(word))
                return
        # With no script, Python imports from the working directory first.
        if is_python and not is_isolated:
            self.paths.append(self._cwd)

    def _may_be_a_file(self, word: str) -> bool:
        """As against an option's value, such as the one in `-X utf8`."""
        return any(sign in word for sign in "./\\$") or os.path.isfile(self._absolute(word))

    def _script(self, interpreter: str, path: str) -> None:
        self.paths.append(path)
        if interpreter in _SHELLS:
            self.source(read_small(path, _LONGEST_SOURCE))

    def _absolute(self, word: str) -> str:
        """A variable whose value isn't known is taken for the working directory."""
        known = {**self._env, "PWD": self._cwd} if "$" in word else {}
        expanded = _VARIABLE.sub(lambda match: known.get(match[1], "."), word.replace("\0", ""))
        return os.path.normpath(os.path.join(self._cwd, os.path.expanduser(expanded)))


@lru_cache(maxsize=256)
def _simple_commands(source: str) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    substituted = []
    for token in _TOKEN.finditer(source.replace("\0", "")):
        word = token["word"]
        if token["end"]:
            commands.append([])
        elif word:
            if not word.startswith("'"):
                substituted += _SUBSTITUTION.findall(word)
            plain = re.sub(r"\$\([^()]*\)", ".", word)
            commands[-1].append(plain.replace('"', "").replace("'", ""))
    commands += [words for inner in substituted for words in _simple_commands(inner)]
    return [words for words in commands if words]
