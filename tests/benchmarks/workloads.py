"""Tests, builds and installs, each a project's files and a script that does the same work at every run."""

import sys
from collections.abc import Mapping
from typing import NamedTuple

from tests.sandbox.packages import node_project


class Workload(NamedTuple):
    files: Mapping[str, str | bytes]
    script: str
    output: str


TEST_MODULE = """
import json, pytest

@pytest.mark.parametrize("number", range(20))
def test_saving(number, tmp_path):
    (tmp_path / "order.json").write_text(json.dumps(list(range(number))))
    assert len(json.loads((tmp_path / "order.json").read_text())) == number
"""
PYTEST = Workload(
    {f"test_{number}.py": TEST_MODULE for number in range(10)},
    "rm -rf __pycache__ .pytest_cache\n"
    f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q | grep -o '200 passed'",
    "200 passed",
)

GO_MAIN = 'package main\n\nimport "shop/price"\n\nfunc main() { println(price.Total) }\n'
GO = Workload(
    {"go.mod": "module shop\n\ngo 1.21\n", "main.go": GO_MAIN, "price/price.go": "package price\n\nconst Total = 42\n"},
    'echo "const Edit$(date +%s%N) = 1" >>price/price.go\nCGO_ENABLED=0 go build -buildvcs=false; ./shop',
    "42",
)

CARGO = Workload(
    {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
        "src/lib.rs": "pub fn total() -> u32 { (1..=6).map(|n| 2 * n).sum() }\n",
        "src/main.rs": 'fn main() { println!("{}", shop::total()) }\n',
    },
    "rm -rf target; cargo build -q --offline; target/debug/shop",
    "42",
)

NPM = Workload(
    node_project(),
    "export npm_config_offline=true npm_config_audit=false\n"
    "test -f package-lock.json || npm install --silent\n"
    "npm ci --silent; node_modules/.bin/part7",
    "part7 ran",
)
