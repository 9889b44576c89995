"""A command line is read as a shell reads it."""

import os
import random
import subprocess

import pytest

from customtools_mcp.definitions.command_lines import advice_on, read_command_line
from customtools_mcp.failures import Refusal
from tests.support.programs import need

posix_only = pytest.mark.skipif(os.name == "nt", reason="a backslash parts folders on Windows")

ATOMS = [*"ab#=é-,:  \t", "\\\n", *("\\" + each for each in "a '\"\\$`#|*")]
QUOTED_ATOMS = [*ATOMS, *"|*;&\n"]
VALUE = 'it\'s $a "b" *'


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("./run.sh {target}", ["./run.sh", {"arg": "target"}]),
        ("rg -n '{pattern}' src", ["rg", "-n", {"arg": "pattern"}, "src"]),
        (r'curl -d "{\"q\": 1}" {url}', ["curl", "-d", '{"q": 1}', {"arg": "url"}]),
        pytest.param(r"ls my\ dir \{a\}", ["ls", "my dir", "{a}"], marks=posix_only),
        ("ls -l \\\r\n  -a # it's {all} | of them\r\n", ["ls", "-l", "-a"]),
        ("curl http://localhost/#top ''", ["curl", "http://localhost/#top", ""]),
        ("grep '<br>' -g '*.{{ ext }}'", ["grep", "<br>", "-g", {"arg": "ext", "prefix": "*."}]),
        (r"C:\bin\rg.exe src\{dir} '\d'", [r"C:\bin\rg.exe", {"arg": "dir", "prefix": "src\\"}, r"\d"]),
        (r'"C:\Program Files\x.exe" "\\host\share"', [r"C:\Program Files\x.exe", r"\\host\share"]),
        (r'.\run.exe "{\"q\": 1}" out\ -v', [r".\run.exe", '{"q": 1}', "out\\", "-v"]),
    ],
)
def test_a_line_is_split_into_what_it_means(line, words):
    command = read_command_line(line)
    assert [command.program, *command.pieces] == words


@pytest.mark.parametrize("line", ["a | b", "a >b", "a *.py", 'a "$B"', "a ~/b", "A=1 b", "a # b\nc", "a $'b'"])
def test_what_only_a_shell_does_stays_source(line):
    assert read_command_line(line).source == line


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("rg 'a b", "`'` is never closed"),
        ('rg "a b', '`"` is never closed'),
        pytest.param("rg a \\", "ends in a backslash", marks=posix_only),
        ("{program} a", "name of a program"),
        ("# a b", "name of a program"),
        ("rg a\0b", "NUL"),
    ],
)
def test_a_line_that_cannot_be_read_says_why(line, cause):
    with pytest.raises(Refusal, match=cause):
        read_command_line(line)


def test_advice_is_yaml_for_the_same_words():
    advice = advice_on("rg -n 'a, b' --glob={files}", "{program} [{pieces}]")
    assert advice == "rg [-n, 'a, b', {arg: files, prefix: --glob=}]"


def random_arguments(chance):
    def some(atoms):
        return "".join(chance.choices([*atoms, "{v}"], k=chance.randint(0, 4)))

    def stretch():
        bare = some(ATOMS).replace("#", "\\ #").replace("\\\\ #", "\\#")
        single = some([*QUOTED_ATOMS, '"']).replace("'", "")
        double = some([*QUOTED_ATOMS, "'"])
        return chance.choice([bare, f"'{single}'", f'"{double}"'])

    return "".join(stretch() for _ in range(chance.randint(1, 6))) + chance.choice(["", " # it's", "\n"])


def filled(piece):
    if isinstance(piece, str):
        return piece
    if "concat" in piece:
        return "".join(map(filled, piece["concat"]))
    return piece.get("prefix", "") + VALUE + piece.get("suffix", "")


def printed_by_bash(lines):
    script = "show() { printf '%s\\0' \"$@\"; printf '\\1'; }\n" + "\n".join(lines)
    done = subprocess.run([need("bash"), "+B", "-s", VALUE], input=script.encode(), capture_output=True, check=True)
    return [each.split("\0")[:-1] for each in done.stdout.decode().split("\1")[:-1]]


@posix_only
def test_random_lines_give_the_words_that_bash_gives():
    chance = random.Random(22)
    lines = [f"show first {random_arguments(chance)}" for _ in range(1500)]
    lines = [line for line in lines if "a:\\" not in line and "b:\\" not in line]  # Windows paths.
    lines = [line for line in lines if "${v}" not in line]  # That spelling is never a value.
    expected = []
    for words in printed_by_bash(lines):
        expected.append([word.replace("{v}", VALUE) for word in words])
    assert len(expected) == len(lines) > 1000

    as_source = printed_by_bash([read_command_line(f"A=1 {line}").source for line in lines])
    for line, words, words_of_source in zip(lines, expected, as_source, strict=True):
        assert list(map(filled, read_command_line(line).pieces)) == words, line
        assert words_of_source == words, line
