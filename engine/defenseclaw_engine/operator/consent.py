"""Bridges and programs outside the catalog are guarded only when the user asks for that."""

import re

from defenseclaw_engine.agents.catalog import load_catalog
from defenseclaw_engine.base.errors import DefenseClawError

BRIDGE_CARE = "A bridge is a third party's program that drives the agent, and it chooses what the guard is told."
CUSTOM_CARE = "A custom agent is untested, and may act without asking first."

# The name becomes part of a file name, a config key, an event filter and a command.
_CUSTOM_NAME = re.compile(r"[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*")
_MAX_NAME_LENGTH = 40


def require_consent(agent_id: str, *, allow_bridge: bool, custom_agent: bool, is_bound: bool) -> None:
    """Consent is given once, when a binding is made."""
    catalog = load_catalog()
    if custom_agent:
        require_custom_name(agent_id)
    elif not is_bound:
        catalog.require(agent_id, ", or guard another ACP program with --custom-agent and --agent-binary")
        if catalog.is_bridge(agent_id) and not allow_bridge:
            raise DefenseClawError(f"{agent_id} is a third-party bridge; to guard it all the same, add --allow-bridge")


def is_agent_name(name: str) -> bool:
    return len(name) <= _MAX_NAME_LENGTH and bool(_CUSTOM_NAME.fullmatch(name))


def custom_name_for(entry_key: str) -> str:
    name = "-".join(re.findall(r"[a-z0-9]+", entry_key.lower()))
    if name in load_catalog().agents or not name[:1].isalpha():
        name = f"custom-{name}"
    return name[:_MAX_NAME_LENGTH].rstrip("-")


def require_custom_name(name: str) -> None:
    if name in load_catalog().agents:
        raise DefenseClawError(f"'{name}' is in the catalog; set it up as that agent, or give yours another name")
    if not is_agent_name(name):
        raise DefenseClawError(
            f"'{name}' cannot name an agent; use up to {_MAX_NAME_LENGTH} lower-case letters and digits, "
            "starting with a letter and joined by - or _, such as my-agent"
        )


def care_for(agent_id: str) -> str:
    """Empty for an agent that speaks ACP itself and is in the catalog."""
    catalog = load_catalog()
    return BRIDGE_CARE if catalog.is_bridge(agent_id) else "" if agent_id in catalog.agents else CUSTOM_CARE
