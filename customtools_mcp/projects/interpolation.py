"""Whether a task's shell commands use a value only as an argument. This is a cautious reading, not a parser."""

import re

# Stands for the value in a command.
VALUE = "\ue000"

_SEPARATOR = re.compile(r"[;&|`\n(]|(?<!\S)[{!](?!\S)")
_ASSIGNMENT = re.compile(r"\w+=")
_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do"}
# Whatever follows one of these may be code, or name a program.
_EVALUATORS = re.compile(
    r"""eval|let|trap|for|set|export|declare|local|read|alias|\[\[
      | -[a-z]?[ce]|--eval|--command|.*exec
      | awk|gawk|sed|jq|sqlite3|psql|mysql|cmd|pwsh|powershell|just|make
      | ssh|sudo|doas|su|chroot|tmux|screen
      | env|cross-env|dotenv|xargs|find|parallel|concurrently|watch|entr|nodemon
      | timeout|nice|flock|hyperfine|[sl]trace|gdb|lldb""",
    re.VERBOSE,
)
# These run a command only where the line also has one of the words below, or `exec`.
_CONTAINER_TOOLS = {"docker", "docker-compose", "podman", "kubectl"}
_STARTS_A_CONTAINER = {"run", "create", "debug"}
# The first word after one of these names a program, a script or a package.
_LAUNCHERS = re.compile(
    r"""(?:ba|z|da|k|fi)?sh|source|\.|command|time|nohup|setsid|stdbuf|valgrind|xvfb-run
      | run|x|dlx|npx|bunx|uvx|pipx|yarn|pnpm|install|add
      | python[\d.]*|py|node|deno|bun|tsx|ruby|perl|php|lua|java""",
    re.VERBOSE,
)
_NAMES_CODE = re.compile(r"(?i)(?:.*[_-])?(?:cmd|command|script|code|expr|program|shell|bin|exe)s?")


def names_code(name: str) -> bool:
    return bool(_NAMES_CODE.fullmatch(name))


def is_only_an_argument(commands: str) -> bool:
    if VALUE not in commands:
        return True
    commands = commands.replace("\\\n", " ")
    if "<<" in commands:  # A here-document may be any program's source.
        return False
    lines = [line.lstrip("@-+ \t") for line in commands.split("\n") if VALUE in line]
    return all(map(_line_is_safe, lines))


def _line_is_safe(line: str) -> bool:
    if "((" in line:  # Arithmetic evaluates what it is given.
        return False
    after_the_value = line.partition(VALUE)[2]
    for piped_into in after_the_value.split("|")[1:]:
        if not _takes_an_argument(piped_into.split()[:1] or ["true"]):
            return False
    words: list[str] = []
    for command in _SEPARATOR.split(line):
        if VALUE in command and any(_EVALUATORS.fullmatch(_bare(word)) for word in words):
            return False  # The separator may be inside quotes, as in `sh -c "a; b VALUE"`.
        words = [*words, *command.split()] if _has_open_quote(" ".join(words) + command) else []
        if VALUE in command and not _command_is_safe(command.split()):
            return False
    return True


def _has_open_quote(text: str) -> bool:
    return text.count('"') % 2 == 1 or text.count("'") % 2 == 1


def _command_is_safe(words: list[str]) -> bool:
    while words and (words[0] in _KEYWORDS or _ASSIGNMENT.match(words[0])):
        if VALUE in words.pop(0):
            return False  # What becomes of the variable is out of sight.
    return all(_takes_an_argument(words[:place]) for place, word in enumerate(words) if VALUE in word)


def _takes_an_argument(before: list[str]) -> bool:
    words = [_bare(word) for word in before]
    operands = [word for word in words if not word.startswith("-")]
    if not operands or any(_EVALUATORS.fullmatch(word) for word in words):
        return False
    if _CONTAINER_TOOLS.intersection(words):
        if operands[-1] in _CONTAINER_TOOLS or operands[-1] == "compose":  # It picks the subcommand.
            return False
        if _STARTS_A_CONTAINER.intersection(words):
            return False
    is_unknown_program = len(operands) == 1 and "$" in operands[0]
    return not is_unknown_program and not _LAUNCHERS.fullmatch(operands[-1])


def _bare(word: str) -> str:
    word = word.strip("\"'")
    return word if "$" in word else word.rpartition("/")[2]
