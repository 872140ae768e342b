"""The words that config, rules, verdicts and events share."""

from typing import Literal, get_args

Mode = Literal["observe", "action"]
FailMode = Literal["open", "closed"]
Direction = Literal["client_to_agent", "agent_to_client"]
Surface = Literal["prompt", "output", "permission", "filesystem", "terminal", "tool", "protocol", "network", "model"]
AgentUpdates = Literal["ask", "stop", "record"]
NetworkMode = Literal["ask", "strict", "open"]
ToolKind = Literal["read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other"]

# What a piece of text is for: typed by the user, read by the agent, shown by the editor, sent to the model with no
# need to look for injections, or written, run or used as a name, and so never altered.
Role = Literal["prompt", "content", "output", "context", "verbatim"]

ScanSurface = Literal["prompt", "content", "output", "command", "read", "write"]
SCAN_SURFACES: tuple[ScanSurface, ...] = get_args(ScanSurface)

# Both run from mildest to strongest.
Action = Literal["allow", "alert", "redact", "confirm", "block"]
Severity = Literal["INFO", "LOW", "MEDIUM", "HIGH", "CRITICAL"]

ACTION_RANK: dict[str, int] = {action: rank for rank, action in enumerate(get_args(Action))}
SEVERITY_RANK: dict[str, int] = {severity: rank for rank, severity in enumerate(get_args(Severity))}

# Starts the evidence for a secret, which is never quoted.
FINGERPRINT = "fingerprint:"

SCHEMA_VERSION = "schema-v1.21.0"
SCHEMA_SHA256 = "caf62ff962ada396878372ced11efb2c6764e59d90919a38583c319948931a42"
PROTOCOL_VERSION = 1

POSTGRES_SCHEMES = ("postgres://", "postgresql://")
