"""The file tools' parts: edits of any file in any chunks, and links planted after a check."""

import codecs
import io
import random
import re

import anyio
import pytest

from customtools_mcp.calls.files import editing, text
from customtools_mcp.calls.files.places import reach
from customtools_mcp.failures import Refusal

# A mark, a codec, the `encoding` that is given, and some of its characters.
KINDS = [
    (b"", "utf-8", None, "é😀\u2028"),
    (codecs.BOM_UTF8, "utf-8", None, "é\ufeff"),
    (codecs.BOM_UTF16_LE, "utf-16-le", None, "😀\u0a0d"),
    (codecs.BOM_UTF32_BE, "utf-32-be", None, "é"),
    (b"", "gbk", "gbk", "你好"),
    (b"", "utf-8", "utf-8", "é\udcff"),
]
ANY_LINE_END = r"(?:\r\n|\r(?!\n)|(?<!\r)\n)"


def test_an_edit_leaves_every_other_byte_alone(tmp_path, monkeypatch):
    rng, path, edits = random.Random(20), tmp_path / "file", 0

    async def edit(encoding, old):
        draft = io.BytesIO()
        with path.open("rb") as opened:
            await editing.replace(text.TextFile(opened, encoding), old, "<>", draft, everywhere=True)
        return draft.getvalue()

    for _ in range(1000):
        mark, codec, encoding, characters = rng.choice(KINDS)
        monkeypatch.setattr(text, "CHUNK_BYTES", rng.choice([4, 5, 7, 64]))
        before = "".join(rng.choices(["a", "b", "\n", "\r", "\r\n", *characters], k=rng.randint(1, 60)))
        start = rng.randrange(len(before))
        old = before[start : start + rng.randint(1, 6)]
        if rng.random() < 0.7:
            old = text.with_newlines(old)
        pattern = re.escape(old) if "\r" in old else ANY_LINE_END.join(map(re.escape, old.split("\n")))
        after, places = re.subn(pattern, "<>", before)
        path.write_bytes(mark + before.encode(codec, "surrogateescape"))
        if places:
            assert anyio.run(edit, encoding, old) == mark + after.encode(codec, "surrogateescape")
            edits += 1
    assert edits > 900


@pytest.mark.posix
def test_a_link_in_a_checked_paths_place_leads_nowhere(tmp_path):
    folder = tmp_path.resolve()
    (folder / "outside").mkdir()
    (folder / "outside" / "key").write_text("made up")
    (folder / "src").symlink_to("outside")
    (folder / "a.txt").symlink_to("outside/key")
    for path in ("src/key", "a.txt"):
        with pytest.raises((Refusal, NotADirectoryError)), reach(str(folder / path)) as place:
            place.open()
    with pytest.raises((Refusal, NotADirectoryError)), reach(str(folder / "src/new/b.txt"), 0o022):
        pass
    assert [each.name for each in (folder / "outside").iterdir()] == ["key"]
