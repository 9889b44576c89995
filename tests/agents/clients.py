"""How each real client is pointed at a model and run without a person. Its MCP entry is `install`'s alone."""

import json
from collections.abc import Callable
from typing import NamedTuple

from tests.agents import providers

KEY = "made-up-key"


class Client(NamedTuple):
    package: str
    program: str
    provider: object
    # From the home folder, the workspace and the model's URL to arguments and variables.
    prepare: Callable


def claude_code(home, workspace, url):
    variables = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        # As with Anthropic's own URL: tools are held back for a search, unless their entry says otherwise.
        "ENABLE_TOOL_SEARCH": "true",
    }
    return ["-p", "go", "--allowedTools", "mcp__customtools"], variables


def claude_code_at_terminal(home, workspace, url):
    """With the answers that a person gives to its first questions."""
    file = home / ".claude.json"
    settings = json.loads(file.read_text())
    settings["hasCompletedOnboarding"] = True
    settings["customApiKeyResponses"] = {"approved": [KEY]}
    settings["projects"] = {str(workspace): {"hasTrustDialogAccepted": True}}
    file.write_text(json.dumps(settings))
    arguments, variables = claude_code(home, workspace, url)
    arguments.remove("-p")
    return arguments, variables | {"TERM": "xterm-256color"}


def codex(home, workspace, url, model="scripted"):
    settings = [
        f'model="{model}"',
        'model_provider="scripted"',
        f'model_providers.scripted={{name="scripted", base_url="{url}/v1", wire_api="responses", env_key="KEY"}}',
        # On a busy machine a first launch can take longer than the second that Codex waits.
        "mcp_optional_startup_grace_ms=60000",
        'mcp_servers.customtools.default_tools_approval_mode="approve"',
    ]
    arguments = ["exec", "--disable", "plugins", "--skip-git-repo-check"]
    for setting in settings:
        arguments += ["--config", setting]

    file = home / ".codex" / "config.toml"
    file.parent.mkdir(exist_ok=True)
    file.touch()
    trust = f'\n[projects.{json.dumps(str(workspace))}]\ntrust_level = "trusted"\n'
    file.write_text(file.read_text().replace(trust, "") + trust)
    return [*arguments, "go"], {"KEY": KEY}


def gemini(home, workspace, url):
    folder = home / ".gemini"
    folder.mkdir(exist_ok=True)
    file = folder / "settings.json"
    settings = json.loads(file.read_text()) if file.exists() else {}
    settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
    settings["privacy"] = {"usageStatisticsEnabled": False}
    settings["model"] = {"disableLoopDetection": True}
    file.write_text(json.dumps(settings))
    (folder / "trustedFolders.json").write_text(json.dumps({str(workspace): "TRUST_FOLDER"}))
    arguments = ["-p", "go", "--model", "gemini-2.5-pro", "--allowed-mcp-server-names", "customtools"]
    return arguments, {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}


def opencode(home, workspace, url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": {"scripted": {"modalities": {"input": ["text", "image"], "output": ["text"]}}},
    }
    settings = {"provider": {"scripted": provider}, "model": "scripted/scripted", "autoupdate": False}
    variables = {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "OPENCODE_DISABLE_MODELS_FETCH": "1"}
    return ["run", "--title", "test", "go"], variables


CLIENTS = {
    "claude-code": Client("@anthropic-ai/claude-code", "claude", providers.AnthropicMessages(), claude_code),
    "codex": Client("@openai/codex", "codex", providers.OpenAIResponses(), codex),
    "gemini": Client("@google/gemini-cli", "gemini", providers.GeminiContent(), gemini),
    "opencode": Client("opencode-ai", "opencode", providers.OpenAIChat(), opencode),
}
