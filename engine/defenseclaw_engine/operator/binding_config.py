"""What setting up a pair changes in config.yaml."""

from contextlib import suppress
from typing import Any

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.config.edit import config_in, set_values
from defenseclaw_engine.config.models import DEFAULT_PROFILE, Acp, BindingSwitch
from defenseclaw_engine.config.resolve import Resolved, resolve
from defenseclaw_engine.model.vocabulary import Mode

Changes = dict[tuple[str, ...], Any]


def configure_pair(
    draft: Draft, client: str, agent: str, profile: str | None, mode: Mode | None, bound: set[str]
) -> Resolved:
    """`bound` holds the pairs that have a lock. An allow-list is never widened, and a disabled half stays so."""
    pair, acp = f"{client}/{agent}", config_in(draft).acp
    binding = ("acp", "bindings", pair)
    changes: Changes = {}
    # Turning the main switch back on would also revive the other bindings.
    if not (bound - {pair}) or "enabled" not in acp.model_fields_set:
        changes["acp", "enabled"] = True
    for section, name, known in ("clients", client, acp.clients), ("agents", agent, acp.agents):
        if name not in known:
            changes["acp", section, name, "enabled"] = True
    changes[(*binding, "enabled")] = True
    assigned = acp.assigned_profile(client, agent)[0]
    name = profile or assigned
    if name != assigned:
        changes[(*binding, "profile")] = name
        # The binding's own mode was set against the old profile.
        changes[(*binding, "mode")] = None
    if name not in acp.profiles and (profile or name == DEFAULT_PROFILE):
        kept = acp.assigned_mode(client, agent) if pair in bound else None
        changes["acp", "profiles", name, "mode"] = mode or kept or acp.mode or "observe"
    acp = set_values(draft, changes).acp

    resolved = resolve(acp, client, agent)
    others = _others_on(acp, name, pair, bound)
    if mode is None and pair not in bound and name == DEFAULT_PROFILE and others & bound and not acp.mode:
        # Another agent's promotion is no reason for a new one to start in action mode.
        mode = acp.bindings[pair].mode or "observe"
    if mode in (None, resolved.mode):
        return resolved
    return resolve(set_values(draft, _mode_changes(acp, resolved, mode, shared=bool(others))).acp, client, agent)


def _others_on(acp: Acp, profile: str, pair: str, bound: set[str]) -> set[str]:
    pairs = (bound | acp.bindings.keys()) - {pair}
    return {other for other in pairs if acp.assigned_profile(*other.split("/", 1))[0] == profile}


def _mode_changes(acp: Acp, resolved: Resolved, mode: Mode | None, *, shared: bool) -> Changes:
    pair, profile = f"{resolved.client}/{resolved.agent}", ("acp", "profiles", resolved.profile_name)
    inherited = resolved.profile.mode or acp.mode or "observe"
    changes: Changes = {}
    if resolved.profile.fail_mode == "open":
        # Observing fails open anyway, so the profile's other users notice nothing.
        changes[(*profile, "fail_mode")] = None
    if not shared:
        changes[(*profile, "mode")] = inherited = mode or inherited
    if mode != inherited or acp.bindings.get(pair, BindingSwitch()).mode:
        changes["acp", "bindings", pair, "mode"] = None if mode == inherited else mode
    return changes


def forget_pair(draft: Draft, client: str, agent: str) -> None:
    """A binding that names a profile or is switched off says something that the operator meant, and stays."""
    pair = f"{client}/{agent}"
    # A broken config must not stand in the way of uninstalling.
    with suppress(DefenseClawError), draft.attempt():
        binding = config_in(draft).acp.bindings.get(pair)
        if binding and binding.enabled and not binding.profile:
            set_values(draft, {("acp", "bindings", pair): None})
