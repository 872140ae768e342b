"""The health of every binding."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from defenseclaw_engine.agents.catalog import load_catalog
from defenseclaw_engine.base import transaction
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.models import Config, Network, Profile
from defenseclaw_engine.config.resolve import BindingRefused, admit, require_pinned
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.launch.drift import Drift, as_installed, besides_updates, find_drift, is_tolerated, port_drift
from defenseclaw_engine.launch.lock import ContractLock, read_lock
from defenseclaw_engine.launch.pins import Pinner
from defenseclaw_engine.managed.inquiry import inquire
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.vocabulary import AgentUpdates
from defenseclaw_engine.operator.coverage import Coverage, coverage_of
from defenseclaw_engine.operator.locks import binding_of
from defenseclaw_engine.operator.notes import lasting_notes
from defenseclaw_engine.operator.policy_check import check_config


@dataclass
class BindingStatus:
    id: BindingId
    lock: ContractLock | None = None
    profile: str = ""
    profile_source: str = ""
    mode: str = ""
    drifts: list[Drift] = field(default_factory=list)
    coverage: Coverage = field(default_factory=Coverage)
    # Only code has changed, and the next launch will ask about it.
    will_ask: bool = False

    @property
    def problems(self) -> list[str]:
        if self.will_ask:
            return [f"{drift.comparison}; accept it in the editor, or run `{drift.fix}`" for drift in self.drifts]
        return [str(drift) for drift in self.drifts if not drift.tolerated]

    @property
    def healthy(self) -> bool:
        return not self.problems

    @property
    def state(self) -> str:
        return "healthy" if self.healthy else "waiting for a yes" if self.will_ask else "stopped"

    @property
    def notes(self) -> list[str]:
        notes = [
            f"{drift.comparison}; the profile records this and goes on" for drift in self.drifts if drift.tolerated
        ]
        notes += lasting_notes(self.lock) if self.lock else []
        for name, pin in [("guard", self.lock.guard_pin), ("agent", self.lock.agent_pin)] if self.lock else []:
            if pin.editable:
                notes.append(f"the {name} is an editable install, so its code is pinned by path only")
        return notes

    def to_json(self) -> dict[str, Any]:
        names = "healthy", "problems", "profile", "profile_source", "mode", "notes"
        report = self.id._asdict() | {name: getattr(self, name) for name in names}
        report["drift"] = [drift.to_json() for drift in self.drifts]
        report["kind"] = agent.kind if (agent := load_catalog().agents.get(self.id.agent)) else "custom"
        if lock := self.lock:
            report["managed"] = lock.managed
            report["coverage"] = asdict(self.coverage)
            report |= {"config_path": lock.config_path, "entries": [entry.pointer[-1] for entry in lock.entries]}
            for name, pin in ("agent_pin", lock.agent_pin), ("guard_pin", lock.guard_pin):
                report[name] = {"path": pin.path, "sha256": pin.sha256, "editable": bool(pin.editable)}
        return report


@dataclass
class Status:
    gateway: daemon.GatewayState | None
    config_error: str
    bindings: list[BindingStatus]
    # What `policy check` finds in a config that loads.
    policy_mistakes: list[str] = field(default_factory=list)

    @property
    def is_managed(self) -> bool:
        return bool(self.bindings) and all(binding.lock and binding.lock.managed for binding in self.bindings)

    @property
    def headlines(self) -> list[str]:
        if self.is_managed:
            return ["Your administrator runs the gateway, and keeps its policy and events."]
        if self.gateway:
            return [daemon.describe(self.gateway), *self.gateway.problems, *self.policy_mistakes]
        started = f"{daemon.describe(None)} A guard starts it when needed."
        return [started, *filter(None, [self.config_error]), *self.policy_mistakes]

    def select(self, client: str | None, agent: str | None) -> list[BindingStatus]:
        chosen = [b for b in self.bindings if client in (None, b.id.client) and agent in (None, b.id.agent)]
        if (client or agent) and not chosen:
            raise DefenseClawError(f"{client or '*'}/{agent or '*'} is not set up; run `defenseclaw acp setup`")
        return chosen

    def to_json(self) -> dict[str, Any]:
        return {
            "gateway": daemon.report(self.gateway),
            "config_error": self.config_error or None,
            "policy_mistakes": self.policy_mistakes,
            "bindings": {str(binding.id): binding.to_json() for binding in self.bindings},
        }


def read_status(data_dir: DataDir, pinner: Pinner | None = None) -> Status:
    transaction.recover(data_dir)
    checked = check_config(data_dir)
    error = "".join(checked.errors[:1])
    config = None if error else checked.config
    pinner = pinner or Pinner(data_dir)
    bindings = [_binding_status(data_dir, path, config, error, pinner) for path in data_dir.contract_locks()]
    return Status(daemon.state(data_dir), error, bindings, checked.mistakes)


def _binding_status(
    data_dir: DataDir, path: Path, config: Config | None, config_error: str, pinner: Pinner
) -> BindingStatus:
    status = BindingStatus(binding_of(path))
    try:
        status.lock = lock = read_lock(path)
    except DefenseClawError as error:
        status.drifts.append(Drift("lock", str(error), status.id.command("setup")))
        return status
    status.profile, status.mode = lock.profile, lock.mode
    profile = config.acp.profiles.get(lock.profile, Profile()) if config else None
    if lock.managed:
        profile = _central_policy(status, lock)
    elif config is None:
        status.drifts.append(Drift("policy", config_error))
    else:
        status.drifts += _policy_drift(status, lock, config) + port_drift(lock, config.gateway.api_port)
    named = {drift.problem for drift in status.drifts}
    status.drifts += [drift for drift in find_drift(lock, pinner) if drift.problem not in named]
    status.coverage = coverage_of(data_dir, as_installed(lock, status.drifts), profile)
    if profile and profile.sandbox == "required" and lock.mode == "action" and not status.coverage.contained:
        status.drifts.append(
            Drift("policy", f"the profile requires a sandbox, and the sandbox here is {status.coverage.sandbox}")
        )
    _apply_update_policy(status, (profile or lock).agent_updates)
    return status


def _apply_update_policy(status: BindingStatus, agent_updates: AgentUpdates) -> None:
    if is_tolerated(agent_updates, status.drifts):
        status.drifts = [replace(drift, tolerated=bool(drift.new_pin)) for drift in status.drifts]
    elif agent_updates != "stop":
        status.will_ask = not besides_updates(status.drifts)


def _policy_drift(status: BindingStatus, lock: ContractLock, config: Config) -> list[Drift]:
    status.profile, status.profile_source = config.acp.assigned_profile(lock.binding)
    status.mode = config.acp.assigned_mode(lock.binding)
    try:
        admit(config.acp, lock.binding, lock.profile, lock.mode)
    except BindingRefused as refusal:
        return [Drift("policy", str(refusal), "", f"{lock.profile}, {lock.mode}", f"{status.profile}, {status.mode}")]
    return []


def _central_policy(status: BindingStatus, lock: ContractLock) -> Profile | None:
    """As much of the profile as a managed user is told."""
    status.profile_source = "managed"
    try:
        central = inquire(lock.gateway, Path(lock.token_file), *lock.binding, lock.profile)
        status.mode = central.mode
        require_pinned("mode", lock.mode, central.mode, lock.binding)
    except DefenseClawError as error:
        status.drifts.append(Drift("policy", str(error)))
        return None
    return Profile(
        sandbox=central.sandbox,
        agent_updates=central.agent_updates,
        denied_paths=central.denied_paths,
        allowed_paths=central.allowed_paths,
        network=Network(mode=central.network_mode),
    )
