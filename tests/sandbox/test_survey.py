"""A survey that has followed a tree's changes finds what a fresh one does."""

import os
import random
import shutil
import sys
from contextlib import closing, suppress

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only bubblewrap needs a survey")

NAMES = ["a", "b", "c", ".git", ".vscode", ".github", "hooks", "HEAD", "objects", "node_modules"]


def change(root, rng):
    def somewhere():
        return root.joinpath(*rng.choices(NAMES, k=rng.randint(1, 3)))

    existing = sorted(root.rglob("*")) or [root / "a"]
    with suppress(OSError):
        match rng.randrange(5):
            case 0 | 1:
                somewhere().mkdir(parents=True)
            case 2:
                somewhere().touch()
            case 3:
                os.rename(rng.choice(existing), somewhere())
            case 4:
                shutil.rmtree(rng.choice(existing))


@pytest.mark.parametrize("watches", [0, 5, 10_000])
def test_whatever_happens_and_however_few_watches_there_are(tmp_path, watches):
    from customtools_mcp.sandbox.linux.survey import Survey

    root, rng = tmp_path / "tree", random.Random(watches)
    root.mkdir()
    with closing(Survey(str(root), watches)) as survey:
        for _ in range(150):
            for _ in range(rng.randint(1, 5)):
                change(root, rng)
            with closing(Survey(str(root), 0)) as fresh:
                expected = list(map(sorted, fresh.finds()))
            assert list(map(sorted, survey.finds())) == expected
    assert any(expected)
