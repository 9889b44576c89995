"""An edited block of text keeps its header, its comment, its margin and its line breaks."""

import random

import pytest

from customtools_mcp.definitions.edits.drafts import Set, draft
from customtools_mcp.definitions.edits.splicing import splice
from customtools_mcp.definitions.reading import parse

INDICATORS = ["", "-", "+", "4", "4-", "-4", "+4", "2+"]
BODY = "      One two\n      three # four.\n\n      Five\n        indented six\n      seven.\n"


def document(header, body=BODY):
    return f"- name: a\n  description: {header}  # note\n{body}\n  # Next.\n  title: b\n"


def edited(text, change):
    parsed = parse(text)
    value = change(str(parsed.root[0]["description"]))
    return splice(text, parsed, draft(parsed.root, [Set((0, "description"), value)]))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("indicators", INDICATORS)
@pytest.mark.parametrize("style", "|>")
def test_a_changed_word_is_the_only_change(style, indicators, newline):
    text = document(style + indicators).replace("\n", newline)
    for word in ("One", "two", "three", "Five", "six", "seven"):
        assert edited(text, lambda old, word=word: old.replace(word, "new")) == text.replace(word, "new")


@pytest.mark.parametrize(
    ("header", "value", "new_header", "body"),
    [
        (">", "No end", ">-", "    No end\n"),
        ("|-", "An end\n", "|", "    An end\n"),
        (">-", "Two\nlines", ">-", "    Two\n\n    lines\n"),
        ("|-", " Indented\nfirst", "|-2", "     Indented\n    first\n"),
        (">-", "12", ">-", "    12\n"),
        (">-", "", '""', ""),
        ("|-", "A\abell", r'"A\u0007bell"', ""),
    ],
)
def test_the_header_changes_only_as_far_as_the_text_needs(header, value, new_header, body):
    assert edited(document(header, "    Old\n"), lambda _: value) == document(new_header, body)


def test_an_item_of_a_list_keeps_its_block():
    text = "args:\n- >-  # note\n  one\n  two\n- last\n"
    parsed = parse(text)
    assert splice(text, parsed, draft(parsed.root, [Set(("args", 0), "one 2")])) == text.replace("two", "2")


def test_any_text_is_saved_as_it_is_in_the_same_style():
    chance = random.Random(22)
    atoms = ["One", "two", "three", "#", ":", "- ", " ", " ", " ", "  ", "\n", "\n\n", "\t", "é"]
    for _ in range(500):
        header = chance.choice("|>") + chance.choice(INDICATORS)
        value = "".join(chance.choices(atoms, k=chance.randint(0, 12))) + chance.choice(["end", "end\n"])
        text = edited(document(header), lambda _, value=value: value)
        saved = parse(text).root[0]["description"]
        assert (saved, text.count("  # note\n"), text.count("# Next.")) == (value, 1, 1)
        if not (value.endswith("\n") and "+" in header):
            assert saved.style == header[0], value
