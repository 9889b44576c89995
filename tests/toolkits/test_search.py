"""A search finds text wherever it is, and shows it."""

import random

import pytest

from customtools_mcp.results.search_lines import SearchLines
from tests.toolkits.shop import Agent, write


@pytest.fixture
def agent(project):
    return Agent(project, "search", "files")


def found(agent, pattern, **arguments):
    text = agent.read("search_text", pattern=pattern, **arguments)
    return sorted(text.replace("\\", "/").splitlines())


def printed(line):
    """What ripgrep prints for a line that holds NEEDLE."""
    return b"a\0001:%d:%s\n" % (line.index(b"NEEDLE") + 1, line)


def test_a_match_far_into_a_line_shows_the_text_around_it(project, agent):
    write(project.workspace, {"a.js": "é " * 2000 + "before NEEDLE after" + " x" * 2000 + "\nnext\n"})
    context, match = found(agent, "NEEDLE", context=1)
    assert context == "a.js-2-next"
    assert match.startswith("a.js:1:[… 3906 characters omitted] é é")
    assert "before NEEDLE after" in match
    assert len(match) < 400


def test_a_long_line_is_cut_between_words_and_keeps_its_match():
    chance = random.Random(1)
    for _ in range(200):
        words = [chance.choice("aé字") * chance.randint(1, 150) + "." for _ in range(30)]
        words.insert(chance.randint(0, 30), "NEEDLE")
        line = " ".join(words).encode()
        shown = SearchLines().feed(printed(line)).decode().removeprefix("a:1:").split()
        assert "NEEDLE" in shown
        assert all(word in words for word in shown if set(word) & set("é字"))


def test_a_huge_line_reads_the_same_in_pieces_and_is_not_held_whole():
    chance = random.Random(2)
    for _ in range(60):
        before, after = ("aé 字😀"[: chance.randint(2, 5)] * chance.choice([0, 900, 60_000]) for _ in "12")
        output = printed(f"{before}NEEDLE{after}".encode()) * 2
        lines, shown, size = SearchLines(), b"", chance.randint(1000, 70_000)
        for start in range(0, len(output), size):
            shown += lines.feed(output[start : start + size])
            assert len(lines._held) <= 65_536
        assert shown == SearchLines().feed(output)


def test_files_as_people_save_them_give_the_same_match(project, agent):
    text = "first;\nlet a;\n"
    saved = {
        ".github/ci.yml": text.encode(),
        "bom": ("let a;\n").encode("utf-8-sig"),
        "crlf": text.replace("\n", "\r\n").encode(),
        "nul": b"\0" + text.encode(),
        "utf16": text.replace("\n", "\r\n").encode("utf-16"),
    }
    (project.workspace / ".github").mkdir()
    for name, data in saved.items():
        (project.workspace / name).write_bytes(data)
    assert found(agent, "^let a;$") == [f"{name}:{1 if name == 'bom' else 2}:let a;" for name in saved]
    assert found(agent, "^let a;$", files_only=True) == list(saved)
    assert found(agent, r"\r$", files_only=True) == ["crlf", "utf16"]
    assert found(agent, "first", globs=["nul"]) == ["nul:1:␀first;"]


def test_a_binary_file_is_named_once(project, agent):
    (project.workspace / "a.png").write_bytes(b"\x89\0NEEDLE\xff\n" * 50)
    assert found(agent, "NEEDLE") == ["a.png: binary file matches"]


def test_an_empty_result_says_what_was_left_out_and_a_bad_pattern_fails(project, agent):
    write(project.workspace, {".ignore": "built\n", "built/a.txt": "NEEDLE\n"})
    assert "Left out: ignored files" in agent.call("search_text", pattern="NEEDLE").notes
    assert "Left out: ignored files" in agent.call("find_files", globs=["*.txt"]).notes
    assert "NEEDLE" in agent.read("search_text", pattern="NEEDLE", path="built")
    assert agent.call("search_text", pattern="absent").code is None
    mistake = agent.call("search_text", pattern="(")
    assert (mistake.code, "unclosed group" in mistake.text) == ("PROCESS_EXIT", True)


def test_a_listed_name_opens(project, agent):
    names = ["Shot 9.41\u202fAM.txt", "a\u00a0b.txt", "cafe\u0301.txt", "-a.txt", "~b.txt", "[id].txt"]
    write(project.workspace, dict.fromkeys(names, "NEEDLE\n"))
    listed = agent.read("find_files").splitlines()
    assert len(listed) == len(names)
    for path in listed:
        assert "NEEDLE" in agent.read("read_file", path=path)
        assert agent.read("search_text", pattern="NEEDLE", path=path).endswith(":1:NEEDLE\n")
