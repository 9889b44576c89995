"""Which files decide what a tool runs. A simple reading: the program, its interpreter and its script."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.plans.programs import on_path, runnable, search_path
from customtools_mcp.plans.repositories import read_small
from customtools_mcp.plans.workspace import Workspace, is_within

# These run what they find in the working directory.
_RUNNERS = {
    *("make", "gmake", "just", "task", "rake", "cmake", "ninja", "bazel", "pre-commit", "mise"),
    *("npm", "npx", "pnpm", "yarn", "bun", "bunx", "eslint", "prettier", "jest", "vitest", "vite"),
    *("pytest", "tox", "nox", "mypy", "pylint", "uv", "poetry", "pdm", "hatch", "pipenv"),
    *("cargo", "go", "mvn", "gradle", "sbt", "dotnet", "bundle", "composer", "mix", "swift"),
    *("deno", "webpack", "next", "mocha", "playwright", "rails", "rspec", "phpunit", "coverage"),
    *("alembic", "flask", "django-admin", "uvicorn", "gunicorn", "sphinx-build", "mkdocs", "pip"),
    *("uvx", "terraform", "tofu", "pulumi", "ansible-playbook", "vagrant", "docker-compose"),
}
_SHELLS = {"sh", "bash", "dash", "ksh", "zsh", "fish", "pwsh", "powershell"}
_SHELLS |= {"source", ".", "call", "source_env", "source_env_if_exists"}
# With the variables that add to what each one loads.
_INTERPRETERS = {
    **dict.fromkeys(_SHELLS, ("BASH_ENV",)),
    **dict.fromkeys(("python", "pypy", "py"), ("PYTHONPATH",)),
    **dict.fromkeys(("node", "tsx", "ts-node"), ("NODE_PATH",)),
    **dict.fromkeys(("php", "lua", "rscript", "julia"), ()),
    "ruby": ("RUBYLIB",),
    "perl": ("PERL5LIB",),
    "java": ("CLASSPATH",),
}
# The option after which each of these takes a script.
_SCRIPT_OPTIONS = {
    **dict.fromkeys(("awk", "gawk", "mawk", "sed", "psql"), ("-f", "--file")),
    **dict.fromkeys(("sqlite", "duckdb"), ("-init",)),
    **dict.fromkeys(("node", "tsx"), ("-r", "--require", "--import", "--loader")),
    "gdb": ("-x",),
    "ruby": ("-r",),
    "mysql": (),
}
# Words after which a command is still to come.
_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{", "exec", "command"}
# These run a later word, and have options of their own.
_WRAPPERS = {
    *("env", "sudo", "doas", "nohup", "nice", "ionice", "time", "timeout", "xargs", "stdbuf"),
    *("setsid", "flock", "taskset", "chrt", "watch", "strace", "xvfb-run", "caffeinate"),
}
_NOT_YET_THE_COMMAND = re.compile(r"-.*|\w+=.*|[\d.]+[smh]|\d+", re.DOTALL)
_TOKEN = re.compile(
    r"""\#.*|(?P<end>[;&|()`\n])|(?P<input><(?![<&(]))|\d*[<>]+&?[ ]*[^\s;&|()]*"""
    r"""|(?P<word>(?:[^\s;&|()<>`'"\\]|\\[\s\S]|'[^']*'|"(?:[^"\\]|\\[\s\S])*")+)"""
)
_SUBSTITUTION = re.compile(r"(?:\$\(|`)([^()`]*)")
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_ISOLATING_OPTION = re.compile(r"-[A-Za-z]*[IP][A-Za-z]*")  # Python's.
_OWN_FOLDER = re.compile(r"\$\([^()]*(\$\{?0|BASH_SOURCE)[^()]*\)|\$\{0%/\*\}")
_HERE = "FOLDER_OF_THE_SCRIPT"
_SYSTEM_FOLDERS = ("/bin/", "/usr/", "/opt/", "/nix/", "/snap/")
_LONGEST_SOURCE = 16_000
_DEEPEST = 4
_MOST_WRAPPED_WORDS = 20
_NO_SCRIPT = "--version"  # With this, an interpreter loads nothing more.


def read(definition: Definition, argv: Sequence[str], cwd: str, env: Mapping[str, str]) -> "Reading":
    tool = definition.tool
    if tool.mode == "cmd":  # It looks in the working directory first.
        env = {**env, "PATH": os.pathsep.join([cwd, env.get("PATH", "")])}
    reading = Reading(cwd, env)
    if tool.approval_preview:  # It runs under the same policy, before anyone is asked.
        program, *arguments = tool.approval_preview
        reading.command([_located(program, definition), *arguments])
    if tool.command is None:
        reading.command(argv)
    else:
        reading.command([argv[0], _NO_SCRIPT])
        reading.source(tool.command if tool.mode == "bash" else tool.command.replace("\\", "/"))
    if tool.script:
        reading.paths.append(definition.beside_file(tool.script))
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
        self._assigned: dict[str, str] = {}  # By the source itself.
        self._depth = 0

    def command(self, argv: Sequence[str]) -> None:
        word, *arguments = argv
        word = _VARIABLE.sub(lambda match: self._assigned.get(match[1], match[0]), word)
        name = _name_of(word)
        if name in _WRAPPERS:
            self._wrapped(arguments)
        elif name == "cd" and arguments:
            self._cwd = self._absolute(arguments[-1])
        elif name in _RUNNERS or (name == "docker" and arguments[:1] in (["compose"], ["build"])):
            self.paths.append(self._cwd)
        elif name in _INTERPRETERS:
            self._interpreter(name, arguments)
        if name in _SCRIPT_OPTIONS or name in _INTERPRETERS:
            for script in _values_of((*_SCRIPT_OPTIONS.get(name, ()), "<"), arguments):
                self._script(name, script)
        self._program(word, is_known=name in _INTERPRETERS or name in _RUNNERS)

    def source(self, text: str) -> None:
        if self._depth < _DEEPEST:
            self._depth += 1
            for words in _simple_commands(text[:_LONGEST_SOURCE]):
                self._after_prefixes(words)
            self._depth -= 1

    def _after_prefixes(self, words: Sequence[str]) -> None:
        for place, word in enumerate(words):
            name, equals, value = word.partition("=")
            if word == "for" and len(words) > place + 3:
                self._assigned[words[place + 1]] = words[place + 3]
            elif equals:
                self._assigned[name] = value
            if word and word not in _KEYWORDS and not _NOT_YET_THE_COMMAND.fullmatch(word):
                self.command(words[place:])
                return

    def _wrapped(self, words: Sequence[str]) -> None:
        """Which word is the command isn't known, so each that looks like one is read."""
        self._after_prefixes(words)
        for place, word in enumerate(words[:_MOST_WRAPPED_WORDS]):
            is_known = _name_of(word) in _INTERPRETERS or _name_of(word) in _RUNNERS
            is_program = os.path.dirname(word) and runnable(self._absolute(word), self._env)
            if (is_known and word != ".") or is_program:
                self.command(words[place:])
                return

    def _program(self, word: str, *, is_known: bool) -> None:
        if os.path.dirname(word):
            path = self._absolute(word)
            if "*" in path:
                path = next(glob.iglob(path), path)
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
            is_shell_script = not _SHELLS.isdisjoint(map(_name_of, first_line.split()))
            if is_shell_script and not path.startswith(_SYSTEM_FOLDERS):
                self._body(path)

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
            if re.fullmatch(r"-[A-Za-z]?[cm]" if is_python else r"-[a-z]{0,2}e|--eval", word) and name not in _SHELLS:
                break
            if not word.startswith("-") and self._may_be_a_file(word):
                self._script(name, word)
                return
        # With no script, Python imports from the working directory first, and node looks there for
        # tests. A shell reads its input, which may well come from there.
        is_inline = any(word in ("-e", "--eval", "-p") for word in arguments)
        is_piped = name in _SHELLS and all(word.startswith("-") for word in arguments)
        if (is_python and not is_isolated) or (name == "node" and not is_inline) or is_piped:
            self.paths.append(self._cwd)

    def _may_be_a_file(self, word: str) -> bool:
        """As against an option's value, such as the one in `-X utf8`."""
        return any(sign in word for sign in "./\\$") or os.path.isfile(self._absolute(word))

    def _script(self, interpreter: str, word: str) -> None:
        path = self._absolute(word)
        # In a script, "$DIR/lib.sh" is most often a file of its own.
        is_guess = _HERE in self._env and word.startswith("$") and "/" in word
        if path in self.paths or (is_guess and not os.path.isfile(path)):
            return
        self.paths.append(path)
        if interpreter in _SHELLS:
            self._body(path)

    def _body(self, script: str) -> None:
        outer = self._cwd, self._env
        self._env = {**self._env, _HERE: os.path.dirname(script)}
        self.source(read_small(script, _LONGEST_SOURCE))
        self._cwd, self._env = outer

    def _absolute(self, word: str) -> str:
        """A variable whose value isn't known is taken for the working directory."""
        known = {**self._env, "PWD": self._cwd} if "$" in word else {}
        expanded = _VARIABLE.sub(lambda match: known.get(match[1], "."), word.replace("\0", ""))
        return os.path.normpath(os.path.join(self._cwd, os.path.expanduser(expanded)))


def _name_of(program: str) -> str:
    """Without its folder, version and ending."""
    return re.sub(r"[\d.]*(\.(exe|cmd|bat))?$", "", os.path.basename(program).lower()) or program


def _values_of(options: Sequence[str], arguments: Sequence[str]) -> Iterator[str]:
    for place, word in enumerate(arguments):
        option, equals, value = word.partition("=")
        if option in options:
            yield from [value] if equals else arguments[place + 1 : place + 2]


@lru_cache(maxsize=256)
def _simple_commands(source: str) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    substituted = []
    for token in _TOKEN.finditer(source.replace("\0", "")):
        word = token["word"]
        if token["end"]:
            commands.append([])
        elif token["input"]:
            commands[-1].append("<")
        elif word:
            if not word.startswith("'"):
                substituted += _SUBSTITUTION.findall(word)
            plain = re.sub(r"\$\([^()]*\)", ".", _OWN_FOLDER.sub(f"${{{_HERE}}}", word))
            commands[-1].append(plain.replace('"', "").replace("'", ""))
    commands += [words for inner in substituted for words in _simple_commands(inner)]
    return [words for words in commands if words]
