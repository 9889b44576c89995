"""Reading a Makefile as text. Asking make would run its $(shell …) calls."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from customtools_mcp.projects.text import read_text

NAMES = ("GNUmakefile", "makefile", "Makefile")  # In the order that make tries them.

_ASSIGNMENT = re.compile(r"\s*(?:(?:export|override)\s+)*([\w.-]+)\s*(\?|\+|!|:{0,3})=\s*(.*)")
_RULE = re.compile(r"((?:\\:|[^#=:])+?)\s*&?(?<!\\)::?(?![:=])(.*)")
_DIRECTIVE = re.compile(r"\s*(?:vpath\s|\$[({](?:info|warning|error)\s)")
_INCLUDE = re.compile(r"\s*[-s]?include\s+([^#]*)")
_CONDITIONAL = re.compile(r"\s*(?:ifn?eq|ifn?def|else|endif)\b")
_DEFINE = re.compile(r"\s*(?:(?:export|override)\s+)*define\s")
_REFERENCE = re.compile(r"\$[({]([\w.-]+)[)}]")
_LONGEST_EXPANSION = 10_000


@dataclass
class Target:
    comment: str = ""
    is_in_the_help: bool = False  # By custom, `make help` lists the targets that have a ## comment.
    prerequisites: list[str] = field(default_factory=list)
    recipe: list[str] = field(default_factory=list)


@dataclass
class Makefile:
    targets: dict[str, Target] = field(default_factory=dict)
    defaults: dict[str, str] = field(default_factory=dict)  # Variables set with ?=, which invites another value.
    other_lines: list[str] = field(default_factory=list)  # All that is neither a recipe nor a comment.
    is_whole: bool = True  # Whether each included file was read.

    @property
    def phony(self) -> list[str]:
        return self.targets.get(".PHONY", Target()).prerequisites


def found_in(folder: Path) -> Path | None:
    present = {entry.name for entry in folder.iterdir()}  # As spelled, where the file system ignores case.
    return next((folder / name for name in NAMES if name in present), None)


def read(file: Path) -> Makefile:
    """A ValueError says why it can't be read."""
    reader = _Reader(file.resolve().parent)
    reader.read(file)
    return reader.makefile


class _Reader:
    def __init__(self, folder: Path) -> None:
        self.makefile = Makefile()
        self._folder = folder
        self._seen: set[Path] = set()
        self._values: dict[str, str] = {}
        self._comments: list[str] = []  # Those right above the present line.
        self._open_targets: list[Target] = []  # Those that a recipe line would belong to.
        self._in_define = False

    def read(self, file: Path) -> None:
        self._seen.add(file.resolve())
        for line in re.sub(r"\\\n\s*", " ", read_text(file)).split("\n"):
            self._take(line)

    def _take(self, line: str) -> None:
        if self._in_define or _DEFINE.match(line):
            self._in_define = not line.strip().startswith("endef")
            self.makefile.other_lines.append(line)
        elif line.startswith("\t") and self._open_targets:
            self._comments = []
            for target in self._open_targets:
                target.recipe.append(line.strip())
        elif line.lstrip().startswith("#"):
            self._comments.append(line.strip())
        elif not line.strip():
            self._comments = []
        else:
            self.makefile.other_lines.append(line.partition("#")[0])
            self._take_statement(line)

    def _take_statement(self, line: str) -> None:
        if _CONDITIONAL.match(line):
            return
        self._open_targets = []
        assignment = _ASSIGNMENT.match(line)
        include = _INCLUDE.match(line)
        rule = _RULE.match(line)
        if assignment:
            self._assign(*assignment.groups())
        elif include:
            self._include(include[1])
        elif rule and not _DIRECTIVE.match(line):
            self._add_rule(*rule.groups())
        if not line.startswith(".PHONY"):  # It often stands between a comment and its target.
            self._comments = []

    def _assign(self, name: str, operator: str, rest: str) -> None:
        value = rest.partition("#")[0].strip()
        if operator == "?":
            self.makefile.defaults.setdefault(name, value)
        if operator == "+":
            value = f"{self._values.get(name, '')} {value}"
        if operator != "!":
            self._values[name] = self._expanded(value)

    def _expanded(self, text: str) -> str:
        expanded = _REFERENCE.sub(lambda match: self._values.get(match[1], match[0]), text)
        return expanded if len(expanded) <= _LONGEST_EXPANSION else text

    def _include(self, names: str) -> None:
        for name in self._expanded(names).split():
            if "$" in name or Path(name).anchor or ".." in name or "**" in name:
                self.makefile.is_whole = False
                continue
            for file in sorted(map(Path.resolve, self._folder.glob(name))):
                if not file.is_relative_to(self._folder):
                    self.makefile.is_whole = False
                elif file.is_file() and file not in self._seen:
                    self.read(file)

    def _add_rule(self, names: str, rest: str) -> None:
        rest, _, remark = rest.partition("#")
        prerequisites, _, recipe = rest.partition(";")
        names = self._expanded(names).replace("\\:", ":")
        for name in [names] if "$" in names else names.split():
            target = self.makefile.targets.setdefault(name, Target())
            target.comment = remark.strip("#@ \t") or target.comment or self._comment_above(name)
            target.is_in_the_help |= remark.startswith("#")
            if "=" not in prerequisites:  # Or it sets a variable for this target.
                target.prerequisites += self._expanded(prerequisites).replace("\\:", ":").split()
            if recipe.strip():
                target.recipe.append(recipe.strip())
            self._open_targets.append(target)

    def _comment_above(self, name: str) -> str:
        lines = [line.strip("#-=*~ \t") for line in self._comments if not line.startswith("##@")]
        return " ".join(filter(None, lines)).removeprefix(f"{name}:").strip()
