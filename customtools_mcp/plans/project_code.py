"""Which files decide what a tool runs. A simple reading: the program, its interpreter and its script."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from customtools_mcp.plans.programs import on_path, search_path
from customtools_mcp.plans.repositories import read_small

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
_LONGEST_SOURCE = 16_000
_DEEPEST = 3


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
            self.source(read_small(path, 256)[2:].partition("\n")[0] + " --version")

    def _interpreter(self, name: str, arguments: Sequence[str]) -> None:
        is_python = name.startswith("py")
        is_isolated = is_python and any(re.fullmatch(r"-[A-Za-z]*[IP][A-Za-z]*", each) for each in arguments)
        for variable in _INTERPRETERS[name]:
            if self._env.get(variable) and not is_isolated:
                self.paths += map(self._absolute, self._env[variable].split(os.pathsep))
        for place, word in enumerate(arguments):
            if word == "--version":
                return
            if name in _SHELLS and re.fullmatch(r"-[a-z]*c", word):
                self.source(" ".join(arguments[place + 1 : place + 2]))
                return
            if (
                re.fullmatch(r"-[A-Za-z]?[cm]" if is_python else r"-[a-z]{0,2}e|--eval|-r", word)
                and name not in _SHELLS
            ):
                break
            if not word.startswith("-") and (re.search(r"[./\\$]", word) or os.path.isfile(self._absolute(word))):
                self._script(name, self._absolute(word))
                return
        if is_python and not is_isolated:  # With no script, it imports from the working directory first.
            self.paths.append(self._cwd)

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
            commands[-1].append(re.sub(r"""\$\([^()]*\)""", ".", word).replace('"', "").replace("'", ""))
    commands += [words for inner in substituted for words in _simple_commands(inner)]
    return [words for words in commands if words]
