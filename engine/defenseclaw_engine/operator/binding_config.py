"""What setting up a binding changes in config.yaml."""

from contextlib import suppress
from typing import Any

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.config.edit import config_in, own_value, set_values
from defenseclaw_engine.config.models import DEFAULT_PROFILE, Acp, BindingSwitch
from defenseclaw_engine.config.resolve import Resolved, resolve
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.vocabulary import Mode
from defenseclaw_engine.operator.locks import locked_bindings

Changes = dict[tuple[str, ...], Any]


def configure_binding(draft: Draft, binding: BindingId, profile: str | None, mode: Mode | None) -> Resolved:
    """An allow-list is never widened, and a disabled client or agent stays so."""
    acp, locked = config_in(draft).acp, set(locked_bindings(draft))
    switch = ("acp", "bindings", str(binding))
    changes: Changes = {}
    # Turning the main switch back on would also revive the other bindings.
    if not (locked - {binding}) or "enabled" not in acp.model_fields_set:
        changes["acp", "enabled"] = True
    for section, name, known in ("clients", binding.client, acp.clients), ("agents", binding.agent, acp.agents):
        if name not in known:
            changes["acp", section, name, "enabled"] = True
    changes[(*switch, "enabled")] = True
    assigned = acp.assigned_profile(binding)[0]
    name = profile or assigned
    if name != assigned:
        changes[(*switch, "profile")] = name
        # The binding's own mode was set against the old profile.
        changes[(*switch, "mode")] = None
    if name not in acp.profiles and (profile or name == DEFAULT_PROFILE):
        kept = acp.assigned_mode(binding) if binding in locked else None
        changes["acp", "profiles", name, "mode"] = mode or kept or acp.mode or "observe"
    acp = set_values(draft, changes).acp

    resolved = resolve(acp, binding)
    every = {*locked, *map(BindingId.parse, acp.bindings)}
    others = {other for other in every - {binding} if acp.assigned_profile(other)[0] == name}
    was_promoted = name == DEFAULT_PROFILE and others & locked and own_value(draft, "acp", "profiles", name, "mode")
    if mode is None and binding not in locked and was_promoted and not acp.mode:
        # Another agent's promotion is no reason for a new one to start in action mode.
        mode = acp.bindings[str(binding)].mode or "observe"
    if mode in (None, resolved.mode):
        return resolved
    # An included profile is the team's, so this machine's choice goes on the binding.
    is_shared = bool(others) or own_value(draft, "acp", "profiles", name) is None
    return resolve(set_values(draft, _mode_changes(acp, resolved, mode, shared=is_shared)).acp, binding)


def _mode_changes(acp: Acp, resolved: Resolved, mode: Mode | None, *, shared: bool) -> Changes:
    key, profile = str(resolved.binding), ("acp", "profiles", resolved.profile_name)
    inherited = resolved.profile.mode or acp.mode or "observe"
    changes: Changes = {}
    if resolved.profile.fail_mode == "open":
        # Observing fails open anyway, so the profile's other users notice nothing.
        changes[(*profile, "fail_mode")] = None
    if not shared:
        changes[(*profile, "mode")] = inherited = mode or inherited
    if mode != inherited or acp.bindings.get(key, BindingSwitch()).mode:
        changes["acp", "bindings", key, "mode"] = None if mode == inherited else mode
    return changes


def forget_binding(draft: Draft, binding: BindingId) -> None:
    """A binding that names a profile or is switched off holds a choice of the operator's, and stays."""
    # A broken config must not stand in the way of uninstalling.
    with suppress(DefenseClawError), draft.attempt():
        switch = config_in(draft).acp.bindings.get(str(binding))
        if switch and switch.enabled and not switch.profile:
            set_values(draft, {("acp", "bindings", str(binding)): None})
