"""A script that stands as a hook's or a server's own command is protected, and its arguments are not."""

import os

import pytest

from customtools_mcp.policy.named_scripts import run_by_settings
from tests.sandbox.harness import write

PRE_COMMIT = ".pre-commit-config.yaml"


@pytest.mark.parametrize(
    ("file", "text", "is_protected"),
    [
        (PRE_COMMIT, '- id: a\n  args: ["--exclude", "src/app.py"]', False),
        (PRE_COMMIT, "- id: a\n  entry: python\n- id: b\n  args: [src/app.py]", False),
        (PRE_COMMIT, "- id: a\n  entry: python -m flake8\n  args: [--exclude, src/app.py]", False),
        (PRE_COMMIT, "- id: a\n  entry: python3 -u src/app.py --all", True),
        (PRE_COMMIT, "- entry: bash\n  args:\n    - src/app.py", True),
        (PRE_COMMIT, "- entry: [", False),
        ("lefthook.yml", "pre-commit: {commands: {a: {run: cd . && ./src/app.py}}}", True),
        (".mcp.json", '{"mcpServers": {"a": {"args": ["src/app.py"], "command": "python"}}}', True),
        (".mcp.json", '{"mcpServers": {"a": {"command": "node", "args": ["a.js", "src/app.py"]}}}', False),
        (".vscode/mcp.json", '{"u": "http://a", // ours\n\t"command": "${workspaceFolder}/src/app.py",}', True),
        (".claude/settings.json", '{"hooks": [{"command": "\\"$CLAUDE_PROJECT_DIR\\"/src/app.py"}]}', True),
        ("opencode.json", '{"mcp": {"a": {"command": ["uv", "run", "src/app.py"]}}}', True),
        (".codex/config.toml", '[a]\r\ncommand = "uv"\r\nargs = ["run", "src/app.py"]', True),
        (".husky/pre-commit", '# it\'s ours\n"$(dirname "$0")/../src/app.py"', True),
        (".husky/pre-commit", "npx prettier --check \\\n  src/app.py", False),
        (".envrc", "source_env src/app.py", True),
        (".envrc", "watch_file src/app.py", False),
    ],
)
def test_only_a_command_s_own_script_is_protected(tmp_path, file, text, is_protected):
    script = write(tmp_path / "top/src/app.py")
    write(tmp_path / "top" / file, text)
    assert (os.fspath(script) in run_by_settings(str(tmp_path / "top"))) == is_protected
