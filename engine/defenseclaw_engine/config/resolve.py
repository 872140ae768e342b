"""Which profile and mode govern a binding."""

from dataclasses import dataclass

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.models import DEFAULT_PROFILE, Acp, Profile, ProfileSource, Switch
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.vocabulary import FailMode, Mode


class BindingRefused(DefenseClawError):
    """The configuration does not admit this binding as it was declared."""


@dataclass(frozen=True)
class Resolved:
    binding: BindingId
    profile_name: str
    profile_source: ProfileSource
    profile: Profile
    mode: Mode
    fail_mode: FailMode


def require_pinned(what: str, pinned: str, configured: str, binding: BindingId) -> None:
    if pinned != configured:
        raise BindingRefused(
            f"contract lock {what} '{pinned}' no longer matches the configured '{configured}' for {binding}; re-run acp setup"
        )


def admit(acp: Acp, binding: BindingId, profile: str, mode: Mode) -> Resolved:
    """Resolve a binding for a guard that was pinned under this profile and mode. A stale pin is named as such first."""
    require_pinned("profile", profile, acp.assigned_profile(binding)[0], binding)
    resolved = resolve(acp, binding)
    require_pinned("mode", mode, resolved.mode, binding)
    return resolved


def resolve(acp: Acp, binding: BindingId) -> Resolved:
    """The binding's policy, or BindingRefused with the setting that stands in its way."""
    client, agent = binding
    switches = {
        "acp": acp.enabled,
        f"acp.clients.{client}": acp.clients.get(client, Switch()).enabled,
        f"acp.agents.{agent}": acp.agents.get(agent, Switch()).enabled,
        f"acp.bindings.{binding}": acp.bindings.get(str(binding), Switch()).enabled,
    }
    for name, enabled in switches.items():
        if not enabled:
            raise BindingRefused(f"{binding} is disabled; set {name}.enabled to true in config.yaml")

    name, source = acp.assigned_profile(binding)
    profile = profile_named(acp, name)
    for key, allowed, member in ("clients", profile.allowed_clients, client), ("agents", profile.allowed_agents, agent):
        if allowed and member not in allowed:
            raise BindingRefused(f"profile '{name}' does not admit {binding}; add {member} to its allowed_{key}")

    mode = acp.assigned_mode(binding)
    return Resolved(binding, name, source, profile, mode, fail_mode_of(profile, mode))


def fail_mode_of(profile: Profile, mode: Mode) -> FailMode:
    return "closed" if mode == "action" else profile.fail_mode or "open"


def profile_named(acp: Acp, name: str) -> Profile:
    if name in acp.profiles:
        return acp.profiles[name]
    if name == DEFAULT_PROFILE:
        return Profile()
    raise BindingRefused(f"profile '{name}' is not defined; add it under acp.profiles in config.yaml")
