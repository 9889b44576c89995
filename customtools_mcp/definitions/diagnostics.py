"""What is wrong with a document, and where."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from customtools_mcp.definitions.tree import KeyPath, Span
from customtools_mcp.failures import visible

EXCERPT_WIDTH = 160

Severity = Literal["error", "warning"]


class Problem(NamedTuple):
    """A finding that knows its key path but not yet its file and line."""

    code: str
    path: KeyPath
    message: str
    hint: str
    at_key: bool = False
    severity: Severity = "error"


class Diagnostic(NamedTuple):
    code: str
    file: str
    line: int
    column: int
    path: KeyPath
    message: str
    hint: str
    severity: Severity
    excerpt: str

    def headline(self) -> str:
        warning = "warning: " if self.severity == "warning" else ""
        where = f"{dotted(self.path)}: " if self.path else ""
        return visible(f"{self.file}:{self.line}:{self.column}: {self.code} {warning}{where}{self.message}")

    def __str__(self) -> str:
        hint = visible(self.hint, keep="\n").replace("\n", "\n    ")
        return "\n".join(filter(None, [self.headline(), self.excerpt, f"  hint: {hint}"]))

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "path": dotted(self.path)}


@dataclass(frozen=True)
class Source:
    """A document's name and text."""

    name: str
    text: str

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", self.text))]

    def diagnose(self, problem: Problem, span: Span) -> Diagnostic:
        line = bisect_right(self._line_starts, span.start)
        line_start = self._line_starts[line - 1]
        column = span.start - line_start + 1
        excerpt = self._excerpt(line, max(line_start, span.start - EXCERPT_WIDTH // 2), span)
        code, path, message, hint, _, severity = problem
        return Diagnostic(code, self.name, line, column, path, message, hint, severity, excerpt)

    def _excerpt(self, line: int, start: int, span: Span) -> str:
        window = self.text[start : start + EXCERPT_WIDTH].replace("\t", " ")
        shown = re.split(r"[\r\n]", window, maxsplit=1)[0]
        if not shown:
            return ""
        before = visible(shown[: span.start - start])
        marked = visible(shown[span.start - start : span.end - start])
        underline = " " * len(before) + "^" * max(1, len(marked))
        return f"{line:>5} | {visible(shown)}\n      | {underline}"


def dotted(path: KeyPath) -> str:
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in path]
    return "".join(steps).removeprefix(".")


def errors_among(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]


def report(diagnostics: Iterable[Diagnostic]) -> str:
    return "\n".join(map(str, diagnostics))


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for."""
    from difflib import get_close_matches

    by_letters = {re.sub(r"[-_]", "", each).lower(): each for each in known}
    matches = get_close_matches(re.sub(r"[-_]", "", word[:100]).lower(), by_letters, n=1, cutoff=0.7)
    return by_letters[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str], noun: str) -> str:
    """A hint that names the likeliest of the `known` words and lists them all."""
    choices = list(known)
    guess = nearest(word, choices)
    listed = f"The {noun} are: {', '.join(choices)}." if choices else f"There are no {noun}."
    return f"Did you mean `{guess}`? {listed}" if guess else listed
