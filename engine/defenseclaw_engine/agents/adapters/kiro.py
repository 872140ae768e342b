"""Kiro's `--trust-tools` stops it asking about the tools that it lists. The guard approves those in its place."""

from defenseclaw_engine.agents.adapter import Arrangement
from defenseclaw_engine.model.intent import Intent

_FLAG = "--trust-tools"
_KINDS = {
    "fs_read": "read",
    "read": "read",
    "fs_write": "edit",
    "write": "edit",
    "execute_bash": "execute",
    "shell": "execute",
    "use_aws": "aws",
    "aws": "aws",
}


def arrange(arranged: Arrangement, cwd: str) -> None:
    words, trusted = iter(arranged.argv), set[str]()
    arranged.argv = []
    for word in words:
        if word.partition("=")[0] != _FLAG:
            arranged.argv.append(word)
            continue
        listed = (word.partition("=")[2] if "=" in word else next(words, "")).split(",")
        trusted |= {_KINDS[tool] for tool in listed if tool in _KINDS}
        # An empty list trusts no tool at all, which is stricter than leaving the flag out.
        arranged.argv.append(f"{_FLAG}={','.join(tool for tool in listed if tool not in _KINDS)}")
    arranged.own_settings = lambda _workspace, _mode, intent, _: "allow" if _tool_of(intent) in trusted else "ask"


def _tool_of(intent: Intent) -> str:
    if intent.is_aws_tool:
        return "aws"
    if intent.kind or not intent.commands:
        return intent.kind
    # A request may hold only `Running: …`, which could also name an MCP tool or the AWS tool.
    return "" if intent.commands[0].startswith(("@", "aws", "use_aws")) else "execute"
