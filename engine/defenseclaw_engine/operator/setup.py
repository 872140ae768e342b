"""Sets up one binding: its entry, token, lock and config."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from defenseclaw_engine.agents import executables
from defenseclaw_engine.agents.catalog import Agent, load_catalog
from defenseclaw_engine.base.files import PRIVATE
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.config.edit import config_in
from defenseclaw_engine.editors import CUSTOM, Editor, editor_named
from defenseclaw_engine.editors.settings import Settings
from defenseclaw_engine.editors.shared_entry import MachineLaunch
from defenseclaw_engine.launch.drift import find_drift
from defenseclaw_engine.launch.lock import ContractLock, PinnedEntry
from defenseclaw_engine.launch.pins import Pinner
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.vocabulary import Mode
from defenseclaw_engine.operator.admission import admission_for, inherited_terms
from defenseclaw_engine.operator.apply import Outcome
from defenseclaw_engine.operator.consent import require_consent
from defenseclaw_engine.operator.coverage import coverage_of
from defenseclaw_engine.operator.discover import detect
from defenseclaw_engine.operator.entries import (
    WantedEntry,
    find_wanted,
    guarded_argv,
    scaffold_for,
    unbound_entries,
    write_entry,
)
from defenseclaw_engine.operator.local_agent import find_launcher
from defenseclaw_engine.operator.locks import lock_in, locked_bindings, locks_in
from defenseclaw_engine.operator.named_code import named_code
from defenseclaw_engine.operator.notes import inherited_profile_notes, lasting_notes
from defenseclaw_engine.operator.unbound import files_of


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
    pinner, old = Pinner(draft.data_dir), lock_in(draft, request.binding)
    lock = plan_binding(draft, request, pinner)
    drifts = find_drift(old, pinner) if old else []
    details = [f"Repaired: {drift.problem}." for drift in drifts] + ([] if old else lasting_notes(lock))
    if not (old or request.profile):
        details += inherited_profile_notes(draft, lock)
    if lock.mode == "action" and not (old and old.mode == "action"):
        profile = None if lock.managed else config_in(draft).acp.profiles.get(lock.profile)
        details += [f"{name}: {text}" for name, text in coverage_of(draft.data_dir, lock, profile).rows]
    summary = f"Set up {lock.binding} in {lock.mode} mode with profile '{lock.profile}'."
    is_new_guard = any(drift.subject == "guard" for drift in drifts)
    return Outcome("set up", summary, lock.binding, lock, [*details, *_ways_around(draft, lock)], is_new_guard)


def _ways_around(draft: Draft, lock: ContractLock) -> Iterator[str]:
    for report in detect(draft.read):
        for found in report.found:
            if found.is_exposed() and found.binding == lock.binding and found.kind != "unbound":
                adopt = f"defenseclaw acp adopt --client {lock.client}"
                yield f"'{found.label}' still launches {lock.agent} unguarded; run `{adopt}`."
        if report.remote_note and str(report.path) == lock.config_path:
            yield report.remote_note


def plan_binding(draft: Draft, request: SetupRequest, pinner: Pinner) -> ContractLock:
    client, agent_id = binding = request.binding
    editor = None if client == CUSTOM else editor_named(client)
    agent, old = load_catalog().agents.get(agent_id), lock_in(draft, binding)
    settings, inherited = None, None
    if editor:
        path = request.settings_path or (Path(old.config_path) if old else editor.settings_path())
        settings = Settings(path, draft.read(path))
        inherited = next((guard.launch for guard in unbound_entries(editor, settings, agent_id).values()), None)
    is_bound = bool(inherited) or binding in locked_bindings(draft)
    require_consent(agent_id, allow_bridge=request.allow_bridge, custom_agent=request.custom_agent, is_bound=is_bound)
    if request.agent_binary:
        launcher = executables.require_executable(request.agent_binary, "--agent-binary")
    else:
        launcher = find_launcher(
            agent_id, agent, old, inherited, settings.path if settings and client == "zed" else None
        )
    profile, mode = (
        inherited_terms(draft, binding, inherited) if inherited and not (old or request.token_file) else (None, None)
    )
    guard = _guard_launcher(request, old)
    admission = admission_for(draft, binding, request.profile or profile, request.mode or mode, request.token_file)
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
    lock_path = draft.data_dir.contract_lock(*binding)
    if editor and settings:
        _write_entries(draft, request, editor, settings, lock, old)
    else:
        args = _default_args(request, agent, launcher, old)
        lock.entries = [PinnedEntry([CUSTOM], "custom", guarded_argv(lock, lock_path, args), {}, args)]
    lock.agent_pin = pinner.pin(launcher, *named_code(lock, settings))
    draft.write(lock_path, lock.to_bytes(), PRIVATE)
    return lock


def _write_entries(
    draft: Draft,
    request: SetupRequest,
    editor: Editor,
    settings: Settings,
    lock: ContractLock,
    old: ContractLock | None,
) -> None:
    agent, launcher = load_catalog().agents.get(lock.agent), lock.agent_pin.path
    lock_path = draft.data_dir.contract_lock(*lock.binding)
    wanted = find_wanted(editor, settings, lock_path, old) | {want.pointer: want for want in request.adopting}
    lock.config_path, lock.scaffold = str(settings.path), old.scaffold if old else None
    if not wanted:
        own = (editor.section, editor.own_key(lock.agent, agent.name if agent else lock.agent))
        args = _default_args(request, agent, launcher, old)
        wanted = {own: WantedEntry(own, args, {} if settings.entry(own) else None)}
    if not all(map(settings.entry, wanted)):
        lock.scaffold = scaffold_for(editor, settings, locks_in(draft)) or lock.scaffold
    for want in wanted.values():
        args = want.agent_args if request.agent_args is None else list(request.agent_args)
        if agent and want.launcher:
            args = executables.args_after_move(agent, args, want.launcher, launcher)
        launch = MachineLaunch(files_of(lock, lock_path), guarded_argv(lock, lock_path, args))
        former_files = files_of(old, lock_path) if old else ()
        lock.entries.append(write_entry(editor, settings, replace(want, agent_args=args), launch, former_files))
    if request.edits_settings:
        draft.write(settings.path, settings.to_bytes())


def _default_args(request: SetupRequest, agent: Agent | None, launcher: str, old: ContractLock | None) -> list[str]:
    if request.agent_args is not None:
        return list(request.agent_args)
    if agent:
        return executables.acp_args(agent, launcher)
    return old.entries[0].agent_args if old and old.entries else []


def _guard_launcher(request: SetupRequest, old: ContractLock | None) -> str:
    if request.guard_binary:
        return executables.require_executable(request.guard_binary, "--guard-binary")
    return (old and executables.locate(old.guard_pin.path)) or executables.own_guard()
