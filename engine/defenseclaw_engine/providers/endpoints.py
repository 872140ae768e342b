"""Where an agent's settings say that its model is."""

import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from defenseclaw_engine.model.hosts import plain_host

# For each host and port, whether it speaks TLS.
Endpoints = dict[tuple[str, int], bool]
OLLAMA: Endpoints = {("localhost", 11434): False}
_VENDORS = (
    "OPENAI|ANTHROPIC|CLAUDE|GEMINI|VERTEX|CODE_ASSIST|BEDROCK|FOUNDRY|MISTRAL|DASHSCOPE|QWEN|KIMI|MOONSHOT|OPENROUTER"
    "|OLLAMA|DEEPSEEK|GROQ|XAI|GOOSE|COPILOT|CODEX|HERMES|LLM|MODEL"
)
_SETTING = re.compile(
    rf"""(?:\b(?i:(?:\w*(?:openai|chatgpt|api)_?)?base_?url|api_?base|api|endpoint)|(?:{_VENDORS})\w*(?:URL|BASE|ENDPOINT|HOST))"""
    r"""\\?["']?\s*[:=]\s*\\?["']?(https?://[^\s"'\\,]+)"""
)
_MODEL_VARIABLE = re.compile(rf"(?:{_VENDORS})\w*(?:URL|BASE|ENDPOINT|HOST)\Z")
# Of the project's own services, which a `.env` file names beside the model's.
_OTHER_VARIABLE = re.compile(rf"^(?:export )?(?!\w*(?:{_VENDORS}))[A-Z_0-9]+=.*", re.MULTILINE)


def endpoints_of(urls: list[str]) -> Endpoints:
    found = {}
    for url in urls:
        with suppress(ValueError):
            is_tls = (parts := urlsplit(url)).scheme == "https"
            found[plain_host(parts.hostname or ""), parts.port or (443 if is_tls else 80)] = is_tls
    return found


def configured_endpoints(env: Mapping[str, str], settings: str) -> Endpoints:
    inline = [value for name, value in env.items() if name.endswith(("_CONFIG_CONTENT", "_CONFIG"))]
    urls = [value for name, value in env.items() if _MODEL_VARIABLE.search(name) and value.startswith("http")]
    return endpoints_of(urls + _SETTING.findall("\n".join([_OTHER_VARIABLE.sub("", settings), *inline])))
