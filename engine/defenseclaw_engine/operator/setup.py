"""Sets up one binding: its entry, token, lock and config."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from defenseclaw_engine.agents import executables
from defenseclaw_engine.agents.catalog import Agent, load_catalog
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import PRIVATE
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.config.edit import config_in
from defenseclaw_engine.editors import CUSTOM, editor_named
from defenseclaw_engine.editors.settings import Settings
from defenseclaw_engine.launch.command_line import Launch
from defenseclaw_engine.launch.drift import find_drift
from defenseclaw_engine.launch.lock import ContractLock, PinnedEntry
from defenseclaw_engine.launch.pins import Pinner
from defenseclaw_engine.model.vocabulary import Mode
from defenseclaw_engine.operator.admission import admission_for
from defenseclaw_engine.operator.apply import Outcome
from defenseclaw_engine.operator.coverage import coverage_of
from defenseclaw_engine.operator.discover import detect
from defenseclaw_engine.operator.entries import Wanted, find_wanted, guarded_argv, scaffold_for, write_entry
from defenseclaw_engine.operator.locks import lock_in, locks_in


@dataclass(frozen=True)
class SetupRequest:
    client: str
    agent: str
    profile: str | None = None
    mode: Mode | None = None
    agent_binary: str | None = None
    guard_binary: str | None = None
    # The user's own entries to take over, and their file.
    adopting: tuple[Wanted, ...] = ()
    settings_path: Path | None = None
    # A managed user's credential.
    token_file: Path | None = None
    # False where device management delivers the entry.
    edits_settings: bool = True


def plan_setup(draft: Draft, request: SetupRequest, pinner: Pinner | None = None) -> Outcome:
    pinner, old = pinner or Pinner(draft.data_dir), lock_in(draft, request.client, request.agent)
    lock = plan_binding(draft, request, pinner)
    outcome = Outcome.of(lock, "set up", f"Set up {lock.pair} in {lock.mode} mode with profile '{lock.profile}'.")
    drifts = find_drift(old, pinner) if old else []
    outcome.details = [f"Repaired: {drift.problem}." for drift in drifts]
    if lock.mode == "action" and not (old and old.mode == "action"):
        profile = None if lock.managed else config_in(draft).acp.profiles.get(lock.profile)
        outcome.details += [f"{name}: {text}" for name, text in coverage_of(draft.data_dir, lock, profile).rows]
    outcome.restarts_gateway = any(drift.subject == "guard" for drift in drifts)
    for found in (found for report in detect(draft.read) for found in report.found):
        if found.is_exposed() and (found.client, found.agent) == (lock.client, lock.agent):
            outcome.details.append(
                f"'{found.label}' still launches {lock.agent} unguarded; run `defenseclaw acp adopt --client {lock.client}`."
            )
    return outcome


def plan_binding(draft: Draft, request: SetupRequest, pinner: Pinner) -> ContractLock:
    client, agent_id = request.client, request.agent
    editor = None if client == CUSTOM else editor_named(client)
    agent, old = load_catalog().native(agent_id), lock_in(draft, client, agent_id)
    launcher, guard = _agent_launcher(request, agent, old), _guard_launcher(request, old)
    grant = admission_for(draft, client, agent_id, request.profile, request.mode, request.token_file)
    lock_path = draft.data_dir.contract_lock(client, agent_id)
    launch = Launch(
        agent_id, client, grant.profile, grant.mode, grant.token_file, grant.gateway, lock_path, (launcher,)
    )
    argv_for = partial(guarded_argv, executables.guard_command(guard), launch)
    default_args = executables.acp_args(agent, launcher)
    lock = ContractLock(
        client=client,
        agent=agent_id,
        profile=grant.profile,
        mode=grant.mode,
        fail_mode=grant.fail_mode,
        agent_updates=grant.agent_updates,
        managed=grant.managed,
        gateway=grant.gateway,
        token_file=str(grant.token_file),
        config_path="",
        entries=[PinnedEntry([CUSTOM], "custom", argv_for(default_args), {}, default_args)],
        agent_pin=pinner.pin(launcher),
        guard_pin=pinner.pin(guard),
    )
    if editor:
        path = request.settings_path or (Path(old.config_path) if old else editor.settings_path())
        settings = Settings(path, draft.read(path))
        wanted = find_wanted(editor, settings, lock_path, old) | {want.pointer: want for want in request.adopting}
        lock.config_path, lock.scaffold = str(path), old.scaffold if old else None
        if not wanted:
            own = (editor.section, editor.own_key(agent_id, agent.name))
            wanted = {own: Wanted(own, default_args, {} if settings.entry(own) else None)}
            lock.scaffold = scaffold_for(editor, settings, locks_in(draft)) or lock.scaffold
        lock.entries = [write_entry(editor, settings, want, argv_for(want.agent_args)) for want in wanted.values()]
        if request.edits_settings:
            draft.write(path, settings.to_bytes())
    draft.write(lock_path, lock.to_bytes(), PRIVATE)
    return lock


def _agent_launcher(request: SetupRequest, agent: Agent, old: ContractLock | None) -> str:
    if request.agent_binary:
        return executables.require_executable(request.agent_binary, "--agent-binary")
    if old and executables.locate(old.agent_pin.path):
        return old.agent_pin.path
    if launch := executables.installed_launch(agent):
        return launch[0]
    raise DefenseClawError(
        f"`{agent.launches[0][0]}` is not on PATH; install {agent.install_hint}, or name it with --agent-binary"
    )


def _guard_launcher(request: SetupRequest, old: ContractLock | None) -> str:
    if request.guard_binary:
        return executables.require_executable(request.guard_binary, "--guard-binary")
    return (old and executables.locate(old.guard_pin.path)) or executables.own_guard()
