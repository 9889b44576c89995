"""Running some of a Node project's tests: its own test command, with a selection added and no shell between."""

import glob
import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

# The option with which each runner selects tests by name.
_NAME_OPTIONS = {
    "vitest": "--testNamePattern",
    "jest": "--testNamePattern",
    "mocha": "--grep",
    "playwright": "--grep",
    "jasmine": "--filter",
    "ava": "--match",
    "node": "--test-name-pattern",
    "tsx": "--test-name-pattern",
    "bun": "--test-name-pattern",
}
# These run other things too, and run tests only with this word.
_TEST_WORDS = {"node": "--test", "tsx": "--test", "bun": "test", "playwright": "test"}
_TAKES_A_FILE = re.compile(r"-[rc]|--(?:require|import|loader|file|root|dir|.*config|.*reporter.*|.*[Ii]gnore.*)")


class RunnerCommand(NamedTuple):
    program: str
    args: list[str]
    variables: dict[str, str]


def can_select(scripts: Mapping[str, str]) -> bool:
    return any(_test_commands(scripts))


def selecting(scripts: Mapping[str, str], folder: Path, keyword: str | None, paths: list[str]) -> RunnerCommand:
    """A ValueError says why no selection can be made."""
    run = next(_test_commands(scripts), None)
    if run is None:
        raise ValueError(f"no test script runs one of {', '.join(_NAME_OPTIONS)}, so tests can't be selected")
    options, own_paths = _split_off_paths(run, folder)
    if keyword:
        options.append(f"{_NAME_OPTIONS[run.program]}={_as_pattern(keyword, run.program)}")
    selected = [_as_selector(folder, path, run.program) for path in paths or own_paths]
    return run._replace(args=[*options, *selected])


def _as_selector(folder: Path, path: str, runner: str) -> str:
    """Spell a path for a runner. Most read it as a pattern, in which a backslash is an escape."""
    whole = folder / path
    relative = Path(path).as_posix()
    if runner in ("jest", "playwright"):
        pattern = _escaped(whole.as_posix()) + ("/" if whole.is_dir() else "$")
        # On Windows, Jest turns the slashes round by itself.
        return pattern if runner == "jest" else pattern.replace("/", r"[\\/]")
    if runner in ("node", "tsx", "jasmine", "ava"):
        relative = re.sub(r"[][(){}*?]", _glob_for, relative)
    # Bun takes a bare path for a part of a name, and any runner takes `-a.js` for an option.
    return f"./{relative}" if runner == "bun" or relative.startswith("-") else relative


def _glob_for(character: re.Match[str]) -> str:
    # Braces are expanded first, even within brackets.
    return "?" if character[0] in "{}" else f"[{character[0]}]"


def _escaped(text: str) -> str:
    return re.sub(r"[][\\^$.*+?(){}|]", r"\\\g<0>", text)


def _as_pattern(keyword: str, runner: str) -> str:
    if runner == "ava":
        return f"*{keyword}*"
    return _escaped(keyword).replace("/", r"\/")


def _test_commands(scripts: Mapping[str, str]) -> Iterator[RunnerCommand]:
    names = [name for name in scripts if re.search("test|unit|spec|mocha|jest", name) and "watch" not in name]
    for name in sorted(names, key=lambda name: (name != "test", "unit" not in name)):
        for words in _simple_commands(scripts[name]):
            for place, word in enumerate(words):
                if word in _NAME_OPTIONS and _TEST_WORDS.get(word, word) in words[place:]:
                    settings = [each.split("=", 1) for each in words[:place] if re.match(r"\w+=", each)]
                    yield RunnerCommand(word, words[place + 1 :], dict(settings))


def _simple_commands(script: str) -> Iterator[list[str]]:
    for command in re.split(r"&&|\|\||[;|]", script):
        try:
            yield shlex.split(command)
        except ValueError:
            continue  # The separator was inside quotes.


def _split_off_paths(run: RunnerCommand, folder: Path) -> tuple[list[str], list[str]]:
    options: list[str] = []
    paths: list[str] = []
    for before, word in pairwise(["", *run.args]):
        is_subcommand = not before and word in ("run", _TEST_WORDS.get(run.program))
        is_an_option = is_subcommand or word.startswith("-") or _TAKES_A_FILE.fullmatch(before)
        matches = [] if is_an_option else sorted(glob.glob(word, root_dir=folder, recursive=True))
        if matches:
            paths += matches
        else:
            options.append(word)
    return options, paths
