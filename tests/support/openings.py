"""What each real client sends, up to its first `tools/list`. It waits for an answer to each request."""

import json
from pathlib import Path


def _recorded(name):
    file = Path(__file__).parents[1] / "agents" / "openings" / f"{name}.jsonl"
    return [json.loads(line) for line in file.read_bytes().splitlines()]


OPENINGS = {name: _recorded(name) for name in ("claude-code", "codex", "gemini", "opencode")}
