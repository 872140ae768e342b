"""Sets up one binding: its entry, token, lock and config."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from defenseclaw_engine.agents import executables
from defenseclaw_engine.agents.catalog import Agent, load_catalog
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import PRIVATE
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.config.edit import config_in
from defenseclaw_engine.editors import CUSTOM, editor_named
from defenseclaw_engine.editors.settings import Settings
from defenseclaw_engine.launch.drift import find_drift
from defenseclaw_engine.launch.lock import ContractLock, PinnedEntry
from defenseclaw_engine.launch.pins import Pinner
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.vocabulary import Mode
from defenseclaw_engine.operator.admission import admission_for
from defenseclaw_engine.operator.apply import Outcome
from defenseclaw_engine.operator.consent import care_for, require_consent
from defenseclaw_engine.operator.coverage import coverage_of
from defenseclaw_engine.operator.discover import detect
from defenseclaw_engine.operator.entries import WantedEntry, find_wanted, guarded_argv, scaffold_for, write_entry
from defenseclaw_engine.operator.locks import lock_in, locked_bindings, locks_in


@dataclass(frozen=True)
class SetupRequest:
    binding: BindingId
    profile: str | None = None
    mode: Mode | None = None
    agent_binary: str | None = None
    guard_binary: str | None = None
    # The user's own entries to take over, and their file.
    adopting: tuple[WantedEntry, ...] = ()
    settings_path: Path | None = None
    # A managed user's credential.
    token_file: Path | None = None
    # False where device management delivers the entry.
    edits_settings: bool = True
    allow_bridge: bool = False
    custom_agent: bool = False
    # A custom agent's arguments. None keeps those that its entries have.
    agent_args: tuple[str, ...] | None = None


def plan_setup(draft: Draft, requests: Iterable[SetupRequest]) -> list[Outcome]:
    return [_set_up(draft, request) for request in requests]


def _set_up(draft: Draft, request: SetupRequest) -> Outcome:
    require_consent(
        request.binding.agent,
        allow_bridge=request.allow_bridge,
        custom_agent=request.custom_agent,
        is_bound=request.binding in locked_bindings(draft),
    )
    pinner, old = Pinner(draft.data_dir), lock_in(draft, request.binding)
    lock = plan_binding(draft, request, pinner)
    drifts = find_drift(old, pinner) if old else []
    details = [f"Repaired: {drift.problem}." for drift in drifts]
    if not old and (care := care_for(lock.agent)):
        details.append(care)
    if lock.mode == "action" and not (old and old.mode == "action"):
        profile = None if lock.managed else config_in(draft).acp.profiles.get(lock.profile)
        details += [f"{name}: {text}" for name, text in coverage_of(draft.data_dir, lock, profile).rows]
    for found in (found for report in detect(draft.read) for found in report.found):
        if found.is_exposed() and found.binding == lock.binding:
            adopt = f"defenseclaw acp adopt --client {lock.client}" + " --allow-bridge" * (found.kind == "bridge")
            details.append(f"'{found.label}' still launches {lock.agent} unguarded; run `{adopt}`.")
    summary = f"Set up {lock.binding} in {lock.mode} mode with profile '{lock.profile}'."
    is_new_guard = any(drift.subject == "guard" for drift in drifts)
    return Outcome("set up", summary, lock.binding, lock, details, restarts_gateway=is_new_guard)


def plan_binding(draft: Draft, request: SetupRequest, pinner: Pinner) -> ContractLock:
    client, agent_id = request.binding
    editor = None if client == CUSTOM else editor_named(client)
    agent, old = load_catalog().agents.get(agent_id), lock_in(draft, request.binding)
    launcher, guard = _agent_launcher(request, agent, old), _guard_launcher(request, old)
    admission = admission_for(draft, request.binding, request.profile, request.mode, request.token_file)
    lock_path = draft.data_dir.contract_lock(client, agent_id)
    lock = ContractLock(
        client=client,
        agent=agent_id,
        profile=admission.profile,
        mode=admission.mode,
        fail_mode=admission.fail_mode,
        agent_updates=admission.agent_updates,
        managed=admission.managed,
        gateway=admission.gateway,
        token_file=str(admission.token_file),
        config_path="",
        entries=[],
        agent_pin=pinner.pin(launcher),
        guard_pin=pinner.pin(guard),
    )
    default_args = _default_args(request, agent, launcher, old)
    if editor is None:
        lock.entries = [PinnedEntry([CUSTOM], "custom", guarded_argv(lock, lock_path, default_args), {}, default_args)]
    else:
        path = request.settings_path or (Path(old.config_path) if old else editor.settings_path())
        settings = Settings(path, draft.read(path))
        wanted = find_wanted(editor, settings, lock_path, old) | {want.pointer: want for want in request.adopting}
        lock.config_path, lock.scaffold = str(path), old.scaffold if old else None
        if not wanted:
            own = (editor.section, editor.own_key(agent_id, agent.name if agent else agent_id))
            wanted = {own: WantedEntry(own, default_args, {} if settings.entry(own) else None)}
            lock.scaffold = scaffold_for(editor, settings, locks_in(draft)) or lock.scaffold
        if request.agent_args is not None:
            wanted = {at: replace(want, agent_args=default_args) for at, want in wanted.items()}
        for want in wanted.values():
            lock.entries.append(write_entry(editor, settings, want, guarded_argv(lock, lock_path, want.agent_args)))
        if request.edits_settings:
            draft.write(path, settings.to_bytes())
    draft.write(lock_path, lock.to_bytes(), PRIVATE)
    return lock


def _default_args(request: SetupRequest, agent: Agent | None, launcher: str, old: ContractLock | None) -> list[str]:
    if request.agent_args is not None:
        return list(request.agent_args)
    if agent:
        return executables.acp_args(agent, launcher)
    return old.entries[0].agent_args if old and old.entries else []


def _agent_launcher(request: SetupRequest, agent: Agent | None, old: ContractLock | None) -> str:
    if request.agent_binary:
        return executables.require_executable(request.agent_binary, "--agent-binary")
    if old and executables.locate(old.agent_pin.path):
        return old.agent_pin.path
    if agent is None:
        gone = f"{old.agent_pin.path} is gone" if old else f"{request.binding.agent} is a custom agent"
        raise DefenseClawError(f"{gone}; name its executable with --agent-binary")
    if launch := executables.installed_launch(agent):
        return launch[0]
    raise DefenseClawError(
        f"`{agent.launches[0][0]}` is not on PATH; install {agent.install_hint}, or name it with --agent-binary"
    )


def _guard_launcher(request: SetupRequest, old: ContractLock | None) -> str:
    if request.guard_binary:
        return executables.require_executable(request.guard_binary, "--guard-binary")
    return (old and executables.locate(old.guard_pin.path)) or executables.own_guard()
