"""Sets up one binding: its entry, token, lock and config."""

from dataclasses import dataclass, field
from pathlib import Path

from defenseclaw_engine.bindings import executables
from defenseclaw_engine.bindings.drift import find_drift
from defenseclaw_engine.bindings.entries import Wanted, find_wanted, write_entries
from defenseclaw_engine.bindings.locks import bound_pairs, lock_in
from defenseclaw_engine.bindings.pins import Pinner
from defenseclaw_engine.bindings.policy_edit import configure_pair
from defenseclaw_engine.catalog import Agent, load_catalog
from defenseclaw_engine.config.port import settle_port
from defenseclaw_engine.editors import editor_named
from defenseclaw_engine.editors.settings import Settings
from defenseclaw_engine.errors import DefenseClawError
from defenseclaw_engine.events.event import Event, change_event
from defenseclaw_engine.files import PRIVATE
from defenseclaw_engine.transaction import Draft
from defenseclaw_engine.vocabulary import Mode
from defenseclaw_engine.wire.launch import Launch, gateway_url
from defenseclaw_engine.wire.lock import ContractLock
from defenseclaw_engine.wire.token import is_token, new_token


@dataclass(frozen=True)
class SetupRequest:
    client: str
    agent: str
    profile: str | None = None
    mode: Mode | None = None
    agent_binary: str | None = None
    guard_binary: str | None = None


@dataclass(frozen=True)
class Bound:
    lock: ContractLock
    # What had drifted from the lock that this one replaces.
    repaired: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        return f"Set up {self.lock.pair} in {self.lock.mode} mode with profile '{self.lock.profile}'."

    def event(self) -> Event:
        lock = self.lock
        return change_event(self.summary, client=lock.client, agent=lock.agent, profile=lock.profile, mode=lock.mode)


def plan_setup(draft: Draft, request: SetupRequest, pinner: Pinner | None = None) -> Bound:
    client, agent_id, data_dir = request.client, request.agent, draft.data_dir
    editor, agent = editor_named(client), load_catalog().native(agent_id)
    pinner = pinner or Pinner(data_dir)
    old = lock_in(draft, client, agent_id)
    launcher = _agent_launcher(request, agent, old)
    guard = _guard_launcher(request, old)

    bound = {"/".join(pair) for pair in bound_pairs(draft)}
    resolved = configure_pair(draft, client, agent_id, request.profile, request.mode, bound)
    token = draft.read(data_dir.acp_token)
    draft.write(data_dir.acp_token, token if token and is_token(token) else new_token(), PRIVATE)
    lock_path, gateway = data_dir.contract_lock(client, agent_id), gateway_url(settle_port(draft))
    launch = Launch(
        agent_id, client, resolved.profile_name, resolved.mode, data_dir.acp_token, gateway, lock_path, (launcher,)
    )

    path = Path(old.config_path) if old else editor.settings_path()
    settings = Settings(path, draft.read(path))
    own_entry = Wanted((editor.section, f"DefenseClaw · {agent.name}"), executables.acp_args(agent, launcher))
    wanted = find_wanted(editor, settings, launch, old) or [own_entry]
    entries = write_entries(editor, settings, wanted, executables.guard_command(guard), launch)
    lock = ContractLock(
        client=client,
        agent=agent_id,
        profile=resolved.profile_name,
        mode=resolved.mode,
        fail_mode=resolved.fail_mode,
        agent_updates=resolved.profile.agent_updates,
        gateway=gateway,
        token_file=str(data_dir.acp_token),
        config_path=str(path),
        entries=entries,
        agent_pin=pinner.pin(launcher),
        guard_pin=pinner.pin(guard),
    )
    draft.write(lock_path, lock.to_bytes(), PRIVATE)
    draft.write(path, settings.to_bytes())
    return Bound(lock, [drift.problem for drift in find_drift(old, pinner)] if old else [])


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
