"""New text for a `|` or `>` block, with its header, its comment, its margin and its line breaks."""

import re
from difflib import SequenceMatcher

from customtools_mcp.definitions.tree import Text, typed

_BLOCK = re.compile(r"([^|>]*[|>])([-+1-9]*)([^\r\n]*)(?:\r?\n(.*))?", re.DOTALL)
_WORD = re.compile(r"\S+\s*|\s+")


def header_comment(written: str) -> str:
    block = _BLOCK.match(written)
    return block[3] if block and "#" in block[3] else ""


def rewritten(written: str, old: Text, new: Text, outer_margin: str, newline: str) -> str | None:
    """What takes the place of `written`, the source of `old`. None if no block can hold `new`."""
    block = _BLOCK.match(written)
    body = new.rstrip("\n")
    is_text = new.style or isinstance(typed(new), str)
    if not block or not is_text or not body.strip() or not re.sub("[\n\t]", "", body).isprintable():
        return None
    style, indicators, comment, old_body = block.groups("")

    ending = new[len(body) :]
    if ending != old[len(old.rstrip("\n")) :]:
        if len(ending) > 1:
            return None
        indicators = re.sub("[-+]", "", indicators) + ("" if ending else "-")

    stated_depth = indicators.strip("-+")
    first_line = re.search(r"^ +(?=[^ \r\n])", old_body, re.MULTILINE)
    if stated_depth:
        depth = int(stated_depth)
    else:
        depth = len(first_line[0]) - len(outer_margin) if first_line else 2
        if body.lstrip("\n")[0] in " \t":  # It would be taken for part of the margin.
            indicators += str(depth)

    if old.style == ">":
        body = _folded(body, old, old_body)
    margin = outer_margin + " " * depth
    lines = [margin + line if line else "" for line in body.split("\n")]
    return newline.join([style + indicators + comment, *lines])


def _folded(body: str, old: str, old_body: str) -> str:
    """The lines that YAML folds into `body`. They break after the same words as the old ones."""
    words = _WORD.findall(body)
    old_breaks = _breaks_in(old, old_body)
    matcher = SequenceMatcher(None, _WORD.findall(old), words, autojunk=False)
    breaks = set()
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        for index in old_breaks.intersection(range(start, end)):
            breaks.add(min(new_start + index - start, new_end - 1))

    folded = ""
    is_indented = body[0] in " \t"  # YAML folds no line that is, nor the breaks around it.
    for index, word in enumerate(words):
        text = word.rstrip()
        gap = word[len(text) :]
        is_between_words = bool(text) and index < len(words) - 1
        if "\n" in gap:
            before, line_breaks, after = re.split(r"(\n+)", gap, maxsplit=1)
            if is_between_words and not is_indented and not after:
                gap = before + line_breaks + "\n"
            is_indented = not gap.endswith("\n")
        elif gap == " " and index in breaks and is_between_words and not is_indented:
            gap = "\n"
        folded += text + gap
    return folded


def _breaks_in(text: str, source: str) -> set[int]:
    """The indexes of the words that end a line of the source, but for the last."""
    index = 0 if text[:1].isspace() else -1
    breaks = set()
    for line in source.split("\n"):
        index += len(line.split())
        breaks.add(index)
    return breaks - {index}
