"""Which profile and mode govern a client and agent pair."""

from dataclasses import dataclass

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.models import DEFAULT_PROFILE, Acp, BindingSwitch, Profile, ProfileSource, Switch
from defenseclaw_engine.model.vocabulary import FailMode, Mode


class BindingRefused(DefenseClawError):
    """The configuration does not admit this pair as it was declared."""


@dataclass(frozen=True)
class Resolved:
    client: str
    agent: str
    profile_name: str
    profile_source: ProfileSource
    profile: Profile
    mode: Mode
    fail_mode: FailMode


def require_pinned(what: str, pinned: str, configured: str, pair: str) -> None:
    if pinned != configured:
        raise BindingRefused(
            f"contract lock {what} '{pinned}' no longer matches the configured '{configured}' for {pair}; re-run acp setup"
        )


def admit(acp: Acp, client: str, agent: str, profile: str, mode: Mode) -> Resolved:
    """Resolve a pair for a guard that was pinned under this profile and mode. A stale pin is named as such first."""
    require_pinned("profile", profile, acp.assigned_profile(client, agent)[0], f"{client}/{agent}")
    resolved = resolve(acp, client, agent)
    require_pinned("mode", mode, resolved.mode, f"{client}/{agent}")
    return resolved


def resolve(acp: Acp, client: str, agent: str) -> Resolved:
    """The pair's policy, or BindingRefused with the setting that stands in its way."""
    pair = f"{client}/{agent}"
    binding = acp.bindings.get(pair, BindingSwitch())
    switches = {
        "acp": acp.enabled,
        f"acp.clients.{client}": acp.clients.get(client, Switch()).enabled,
        f"acp.agents.{agent}": acp.agents.get(agent, Switch()).enabled,
        f"acp.bindings.{pair}": binding.enabled,
    }
    for name, enabled in switches.items():
        if not enabled:
            raise BindingRefused(f"{pair} is disabled; set {name}.enabled to true in config.yaml")

    name, source = acp.assigned_profile(client, agent)
    profile = profile_named(acp, name)
    for key, allowed, member in ("clients", profile.allowed_clients, client), ("agents", profile.allowed_agents, agent):
        if allowed and member not in allowed:
            raise BindingRefused(f"profile '{name}' does not admit {pair}; add {member} to its allowed_{key}")

    mode = acp.assigned_mode(client, agent)
    fail_mode: FailMode = "closed" if mode == "action" else profile.fail_mode or "open"
    return Resolved(client, agent, name, source, profile, mode, fail_mode)


def profile_named(acp: Acp, name: str) -> Profile:
    if name in acp.profiles:
        return acp.profiles[name]
    if name == DEFAULT_PROFILE:
        return Profile()
    raise BindingRefused(f"profile '{name}' is not defined; add it under acp.profiles in config.yaml")
