"""Commits an operator's change, records it, and waits until the gateway serves it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from defenseclaw_engine.base import transaction
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.events.event import Event, change_event
from defenseclaw_engine.events.writer import record_changes
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.launch.lock import ContractLock
from defenseclaw_engine.model.binding_id import BindingId

SKIPPED = "skipped"
NO_BINDING = BindingId("", "")


@dataclass
class Outcome:
    """What a plan does for one binding or entry."""

    action: str
    summary: str
    binding: BindingId = NO_BINDING
    lock: ContractLock | None = None
    details: list[str] = field(default_factory=list)
    # The gateway is still running the code that was replaced.
    restarts_gateway: bool = False

    def to_json(self) -> dict[str, Any]:
        report = {"action": self.action, **self.binding._asdict(), "summary": self.summary, "details": self.details}
        if lock := self.lock:
            entries = [{"entry": e.pointer[-1], "command": e.argv[0], "args": e.argv[1:]} for e in lock.entries]
            report |= {"profile": lock.profile, "mode": lock.mode, "config_path": lock.config_path, "entries": entries}
        return report


Plan = Callable[[transaction.Draft], list[Outcome]]


def apply(data_dir: DataDir, plan: Plan) -> list[Outcome]:
    outcomes, changed = transaction.commit(data_dir, lambda draft: (plan(draft), bool(draft.changes())))
    if any(outcome.restarts_gateway for outcome in outcomes) and daemon.state(data_dir):
        daemon.restart(data_dir)
    done = [outcome for outcome in outcomes if outcome.action != SKIPPED]
    if changed:
        record_changes(data_dir, [_event_of(outcome) for outcome in done])
    if done:
        daemon.await_current_config(data_dir)
    return outcomes


def _event_of(outcome: Outcome) -> Event:
    pinned = {"profile": outcome.lock.profile, "mode": outcome.lock.mode} if outcome.lock else {}
    return change_event(inert(outcome.summary), **outcome.binding._asdict(), **pinned)
