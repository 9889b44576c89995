"""The `files` toolkit's program. The server has confined each path before this starts."""

import os
import sys

from customtools_mcp.bundled.text_files import TextFile, encoding_of, line_end_of, with_line_ends

# Under a result's default limit, so that a long file is cut at its end and not in its middle.
MOST_BYTES = 28_000
MOST_LINES = 1900
LONGEST_LINE = 2000
# What lies here is run by other tools, and no diff would show the change.
INSTALLED_PACKAGES = {".venv", "venv", "node_modules"}
# Of the `.env` files, only those that are meant to be committed.
PUBLIC_ENDINGS = (".example", ".sample", ".template", ".dist")


def main(action: str, *arguments: str) -> None:
    if action == "read":
        read(*arguments)
    elif action == "list":
        list_directory(*arguments)
    elif action == "write":
        write(arguments[0], sys.stdin.buffer.read().decode())
    else:
        import json

        replace(**json.load(sys.stdin.buffer))


def read(path: str, start_line: str, end_line: str | None = None) -> None:
    _refuse_secrets(path)
    first, last = int(start_line), int(end_line or sys.maxsize)
    if last < first:
        sys.exit(f"end_line {last} is before start_line {first}")
    encoding = encoding_of(path)
    shown: list[str] = []
    number = size = 0
    with open(path, encoding=encoding.codec) as file:
        for number, line in enumerate(file, start=1):
            if number < first:
                continue
            if number > last:
                break
            row = _numbered(number, line)
            size += len(row.encode()) + 1
            if size > MOST_BYTES or len(shown) == MOST_LINES:
                shown.append(f"[There is more: read on with start_line={number}]")
                break
            shown.append(row)
    if number == 0:
        shown.append("[The file is empty]")
    elif not shown:
        sys.exit(f"start_line {first} is past the end: the last line of {path} is {number}")
    if encoding.codec == "latin-1":
        shown.append("[The file is not UTF-8, and is shown as Latin-1]")
    _say("\n".join(shown))


def _numbered(number: int, line: str) -> str:
    text = line.removesuffix("\n")
    if number == 1:
        text = text.removeprefix("\ufeff")
    if len(text) > LONGEST_LINE:
        text = f"{text[:LONGEST_LINE]}[{len(text) - LONGEST_LINE} more characters]"
    return f"{number}\t{text}"


def list_directory(path: str) -> None:
    with os.scandir(path) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    _say("\n".join(map(_described, entries)) or "[The folder is empty]")


def _described(entry: os.DirEntry[str]) -> str:
    name = entry.name if entry.name.isprintable() else ascii(entry.name)
    if entry.is_symlink():
        return f"{name}\tlink"
    if entry.is_dir():
        return f"{name}/"
    return f"{name}\t{entry.stat().st_size}"


def write(path: str, content: str) -> None:
    _refuse_installed_packages(path)
    if not os.path.basename(path):
        sys.exit(f"{path} names a folder; give a file in it, and the folder is made too")
    if not os.path.exists(path):
        TextFile(path).save(content)
        _say(f"Created {path}")
        return
    _refuse_secrets(path)
    file = TextFile.load(path)
    _refuse_stand_ins(content, file)
    line_end = line_end_of(file.text)
    file.save(with_line_ends(content, line_end) if line_end else content)
    _say(f"Wrote {path}")


def replace(path: str, old_text: str, new_text: str, replace_all: bool = False) -> None:
    import re

    _refuse_installed_packages(path)
    _refuse_secrets(path)
    file = TextFile.load(path)
    _refuse_stand_ins(new_text, file)
    wanted = with_line_ends(old_text, "\n").split("\n")
    pattern = re.compile(r"(?:\r\n|\r(?!\n)|\n)".join(map(re.escape, wanted)))
    starts = [match.start() for match in pattern.finditer(file.text)]
    if not starts:
        sys.exit(f"old_text is not in {path}. Copy it exactly, with its indentation and without line numbers.")
    lines = ", ".join(str(_line_at(file.text, start)) for start in starts[:10])
    if not replace_all and pattern.search(file.text, starts[0] + 1):
        sys.exit(f"old_text is in {path} more than once (line {lines}). Give more of it, or set replace_all.")
    usual_end = line_end_of(file.text) or "\n"

    def replacement(match: re.Match[str]) -> str:
        return with_line_ends(new_text, line_end_of(match[0]) or usual_end)

    file.save(pattern.sub(replacement, file.text))
    places = f"line {lines}" if len(starts) == 1 else f"{len(starts)} places"
    _say(f"Changed {path} at {places}")


def _refuse_secrets(path: str) -> None:
    for spelling in (path, os.path.realpath(path)):
        name = os.path.basename(spelling).lower()
        if (name == ".env" or name.startswith(".env.")) and not name.endswith(PUBLIC_ENDINGS):
            sys.exit(f"{path} is where a project keeps its secrets, so it is left to the user")


def _refuse_stand_ins(content: str, file: TextFile) -> None:
    """Written back, what a read showed in place of a secret or of a long line's end would destroy it."""
    import re

    for stand_in in re.findall(r"\[redacted:[^]\n]+\]|\[\d+ more characters\]", content):
        if stand_in not in file.text:
            advice = "Use replace_text on the text around it."
            sys.exit(f"{stand_in} only stands for text of {file.path}; nothing was written. {advice}")


def _line_at(text: str, offset: int) -> int:
    return with_line_ends(text[:offset], "\n").count("\n") + 1


def _refuse_installed_packages(path: str) -> None:
    for spelling in (path, os.path.realpath(path)):
        folder = os.path.dirname(os.path.relpath(spelling))
        while folder:
            if _holds_installed_packages(folder):
                sys.exit(f"{path} belongs to the installed packages, which only a package manager should change")
            folder = os.path.dirname(folder)


def _holds_installed_packages(folder: str) -> bool:
    name = os.path.basename(folder).lower()
    is_source = name == "venv" and os.path.exists(os.path.join(folder, "__init__.py"))
    return name in INSTALLED_PACKAGES and not is_source


def _say(text: str) -> None:
    sys.stdout.buffer.write(f"{text}\n".encode())
