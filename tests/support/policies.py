"""A profile with every limit set, and a project's file that tries to lift each one."""

TIGHT = {
    "allowed_clients": ["zed"],
    "allowed_agents": ["kiro"],
    "agent_updates": "stop",
    "block_at": "high",
    "confirm_at": "medium",
    "hands_off": "refuse",
    "network": {"mode": "strict"},
    "budget": {"cost_usd": 5, "tokens": 10**6, "tool_calls": 100, "elapsed_seconds": 600},
}
EVERY_LOOSENING = {
    "mode": "observe",
    "fail_mode": "open",
    "allowed_clients": ["zed", "jetbrains"],
    "allowed_agents": ["kiro", "qwen"],
    "denied_methods": [],
    "denied_paths": [],
    "rule_packs": [],
    "agent_updates": "record",
    "block_at": "critical",
    "confirm_at": "critical",
    "auto_approve": ["execute"],
    "hands_off": "emulate",
    "allowed_paths": ["~/Documents"],
    "exceptions": [{"rule": "*"}],
    "sandbox": "never",
    "network": {"mode": "open", "allow": ["*"], "deny": [], "forward": ["db.example:5432"]},
    "model_traffic": "pass",
    "model_endpoints": ["https://model.example"],
    "checkpoints": False,
    "budget": {"per": "session", "cost_usd": 500, "tokens": 10**9, "tool_calls": 10**6, "elapsed_seconds": 10**6},
}
