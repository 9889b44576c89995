"""Made-up inputs, the same on every run."""

import itertools
import random
from collections.abc import Callable
from pathlib import Path

VERBS = ("list", "show", "create", "delete", "restart", "inspect", "export", "compare", "archive", "validate")
PLACES = ("staging", "production", "local", "shared", "legacy", "nightly", "billing", "search", "mobile", "internal")
THINGS = ("bucket", "cluster", "database", "invoice", "queue", "secret", "branch", "report", "snapshot", "webhook")
LAST_LINE = "and that was the last line"


def descriptions(count: int) -> dict[str, str]:
    """Descriptions by tool name. The first 1000 each have their own verb, place and thing."""
    subjects = list(itertools.product(VERBS, PLACES, THINGS))
    random.Random(count).shuffle(subjects)
    return {
        f"{verb}_{thing}_{number}": f"{verb.capitalize()} a {thing} in the {place} account, and say how it went."
        for number, (verb, place, thing) in zip(range(count), itertools.cycle(subjects))
    }


def unbroken_text(chance: random.Random) -> str:
    return chance.randbytes(40).hex()


def log_line(chance: random.Random) -> str:
    subject = f"{chance.choice(PLACES)}/{chance.choice(THINGS)}.py:{chance.randrange(900)}"
    return f"12:{chance.randrange(60):02}:07 INFO {subject} {chance.choice(VERBS)} took {chance.random():.4f} s\n"


def coloured_line(chance: random.Random) -> str:
    """As a test runner prints: colour on every line, some non-ASCII, and now and then a progress bar redrawn."""
    if chance.random() < 0.05:
        return "".join(f"\r\x1b[K{'█' * step:10} {step * 10}%" for step in range(0, 11, 2)) + "\n"
    return f"\x1b[1;32m✓ PASSED\x1b[0m \x1b[2m{log_line(chance).rstrip()}\x1b[22m\n"


def write_text(path: Path, piece: Callable[[random.Random], str], size: int, ending: str = LAST_LINE) -> Path:
    """Fill `path` with exactly `size` bytes of pieces, of which the last line is `ending`."""
    chance = random.Random(0)
    block = "".join(piece(chance) for _ in range(10_000)).encode()
    last_line = f"\n{ending}\n".encode()
    blocks, remainder = divmod(size - len(last_line), len(block))
    whole_lines = block[: block.rfind(b"\n", 0, remainder) + 1]
    path.write_bytes(block * blocks + whole_lines.ljust(remainder, b".") + last_line)
    return path
