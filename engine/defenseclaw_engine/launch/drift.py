"""Compares a contract lock with what is on disk now. The guard runs this at every launch, so it imports little."""

import itertools
import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from msgspec import structs

from defenseclaw_engine.base import transaction
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.base.tokens import lasting_token, read_token
from defenseclaw_engine.editors.settings import Entry, Settings
from defenseclaw_engine.launch.command_line import Launch, gateway_url
from defenseclaw_engine.launch.credential import read_credential
from defenseclaw_engine.launch.custody import guard_fault
from defenseclaw_engine.launch.lock import ContractLock, Pin, PinnedEntry, digest_values, read_lock
from defenseclaw_engine.launch.pins import Pinner, changed_files
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.vocabulary import SCHEMA_SHA256, SCHEMA_VERSION, AgentUpdates

PinnedPart = Literal["agent", "guard", "entry", "protocol", "token", "policy", "gateway", "lock"]


@dataclass(frozen=True)
class Drift:
    subject: PinnedPart
    problem: str
    # The command that puts it right, if one does.
    fix: str = ""
    pinned: str = ""
    actual: str = ""
    # The profile lets this one pass, on the record.
    tolerated: bool = False
    # For new code in the same place, which the user can accept.
    new_pin: Pin | None = None

    @property
    def comparison(self) -> str:
        return f"{self.problem}: {self.pinned} → {self.actual}" if self.pinned else self.problem

    def to_json(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "new_pin"}

    def __str__(self) -> str:
        return f"{self.problem}; run `{self.fix}`" if self.fix else self.problem


def find_drift(lock: ContractLock, pinner: Pinner) -> list[Drift]:
    """Everything but policy, which only the gateway or the config can speak for."""
    found = [_pin_drift("guard", lock, lock.guard_pin, pinner), _pin_drift("agent", lock, lock.agent_pin, pinner)]
    if lock.schema_sha256 != SCHEMA_SHA256:
        problem = f"the lock pins protocol {lock.schema_version}, and this release speaks {SCHEMA_VERSION}"
        found.append(Drift("protocol", problem, lock.binding.command("refresh"), lock.schema_version, SCHEMA_VERSION))
    if lock.config_path:
        try:
            settings = Settings(Path(lock.config_path), read_bytes(Path(lock.config_path)))
            found += [_entry_drift(lock, pinned, settings.entry(pinned.pointer)) for pinned in lock.entries]
        except DefenseClawError as error:
            found.append(Drift("entry", str(error)))
    try:
        (read_credential if lock.managed else read_token)(Path(lock.token_file))
    except DefenseClawError as error:
        found.append(Drift("token", str(error), "" if lock.managed else lock.binding.command("setup")))
    return [drift for drift in found if drift]


def port_drift(lock: ContractLock, port: int) -> list[Drift]:
    if lock.gateway == (url := gateway_url(port)):
        return []
    return [Drift("gateway", f"the gateway has moved to {url}", lock.binding.command("refresh"), lock.gateway, url)]


def _pin_drift(subject: Literal["agent", "guard"], lock: ContractLock, pinned: Pin, pinner: Pinner) -> Drift | None:
    try:
        actual = pinner.pin(pinned.path, *pinned.named)
    except DefenseClawError as error:
        fix = lock.binding.command("setup")
        return Drift(subject, f"the {subject} cannot be checked: {error}", fix, pinned.sha256[:12], "missing")
    if not (changed := changed_files(pinned, actual)):
        return None
    breach = guard_fault(actual) if lock.managed and subject == "guard" else None
    if breach == "":
        return None
    more = f" and {len(changed) - 1} more" if len(changed) > 1 else ""
    # An upgrade of the guard touches every binding, so its fix names none.
    fix = lock.binding.command("refresh") if subject == "agent" else "defenseclaw acp refresh"
    problem = f"the {subject} changed since it was pinned ({changed[0]}{more})" + (f", and {breach}" if breach else "")
    before, after = (_build(pin, shows_digest=pinned.version in ("", actual.version)) for pin in (pinned, actual))
    return Drift(subject, problem, fix, before, after, new_pin=None if breach else actual)


def _build(pin: Pin, *, shows_digest: bool) -> str:
    digest, version = pin.sha256[:12], inert(pin.version, 40)
    return digest if not version else f"{version} ({digest})" if shows_digest else version


def _entry_drift(lock: ContractLock, pinned: PinnedEntry, actual: Entry | None) -> Drift | None:
    name, fix = f"the editor's entry '{pinned.pointer[-1]}'", lock.binding.command("refresh")
    if actual is None:
        fix = lock.binding.command("setup")
        return Drift("entry", f"{name} is gone from {lock.config_path}", fix, pinned.pointer[-1], "missing")
    if actual.type != pinned.type:
        return Drift("entry", f"{name} has a different type", fix, pinned.type, actual.type)
    if actual.argv != pinned.argv:
        same = sum(itertools.takewhile(bool, map(str.__eq__, pinned.argv, actual.argv)))
        before, after = (shlex.join(argv[same:]) or "(nothing)" for argv in (pinned.argv, actual.argv))
        return Drift("entry", f"{name} has a different command or arguments", fix, before, after)
    if names := sorted({variable for variable, _ in pinned.env.items() ^ digest_values(actual.env).items()}):
        before, after = (", ".join(env) or "(nothing)" for env in (pinned.env, actual.env))
        return Drift("entry", f"{name} has a different environment ({', '.join(names)})", fix, before, after)
    return None


@dataclass(frozen=True)
class LaunchCheck:
    lock: ContractLock | None = None
    marker_key: bytes = b""
    problem: str = ""
    notice: str = ""
    # The new code, where that is all of the problem.
    updates: tuple[Drift, ...] = ()


def check_launch(launch: Launch, *, extra_args: bool = False) -> LaunchCheck:
    setup = f"run `{BindingId(launch.client, launch.agent).command('setup')}`"
    try:
        transaction.recover(launch.data_dir)
        lock = read_lock(launch.contract_lock)
        marker_key = lasting_token(launch.data_dir.marker_key)
    except (DefenseClawError, OSError) as error:
        return LaunchCheck(problem=f"{error}; {setup}")
    drifts = find_drift(lock, Pinner(launch.data_dir))
    updates = tuple(drift for drift in drifts if drift.new_pin)
    if others := besides_updates(drifts):
        return LaunchCheck(lock, problem=f"{lock.binding} is stopped: {others[0]}")
    if differs := _difference(launch, lock, extra_args):
        return LaunchCheck(lock, problem=f"the launch's {differs} does not match the contract lock; {setup}")
    return LaunchCheck(lock, marker_key, f"{lock.binding} is stopped: {updates[0]}" if updates else "", updates=updates)


def besides_updates(drifts: Sequence[Drift]) -> list[Drift]:
    """What accepting new code would not put right. A new release of the guard may speak a newer protocol."""
    explained = ("protocol",) * any(drift.subject == "guard" and drift.new_pin for drift in drifts)
    return [drift for drift in drifts if not drift.new_pin and drift.subject not in explained]


def is_tolerated(agent_updates: AgentUpdates, drifts: Sequence[Drift]) -> bool:
    """`record` lets a changed agent start, but never a changed guard."""
    return agent_updates == "record" and [drift.subject for drift in drifts if drift.new_pin] == ["agent"]


def as_installed(lock: ContractLock, drifts: Sequence[Drift]) -> ContractLock:
    """With the agent that is on disk, since what holds depends on that and not on the one that was pinned."""
    pins = (drift.new_pin for drift in drifts if drift.subject == "agent" and drift.new_pin)
    return structs.replace(lock, agent_pin=next(pins, lock.agent_pin))


def under(agent_updates: AgentUpdates, checked: LaunchCheck) -> LaunchCheck:
    if checked.lock and is_tolerated(agent_updates, checked.updates):
        lock = as_installed(checked.lock, checked.updates)
        return replace(checked, lock=lock, problem="", notice=checked.updates[0].comparison, updates=())
    return replace(checked, updates=()) if agent_updates == "stop" else checked


def _difference(launch: Launch, lock: ContractLock, extra_args: bool) -> str:
    for name in "client", "agent", "profile", "mode", "gateway", "token_file":
        if str(getattr(launch, name)) != getattr(lock, name):
            return name.replace("_", " ")
    if os.path.realpath(sys.argv[0]) not in (os.path.realpath(lock.guard_pin.path), *lock.guard_pin.files):
        return "guard"
    pinned = [(lock.agent_pin.path, *entry.agent_args) for entry in lock.entries]
    matches = any(argv == (launch.agent_argv[: len(argv)] if extra_args else launch.agent_argv) for argv in pinned)
    return "" if matches else "agent command"
