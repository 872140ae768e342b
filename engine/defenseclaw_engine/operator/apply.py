"""Commits an operator's change, records it, and waits until the gateway serves it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from defenseclaw_engine.base import transaction
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.events.event import change_event
from defenseclaw_engine.events.writer import record_changes
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.launch.lock import ContractLock

SKIPPED = "skipped"


@dataclass
class Outcome:
    """What a plan does for one binding or entry."""

    action: str
    summary: str
    client: str = ""
    agent: str = ""
    lock: ContractLock | None = None
    details: list[str] = field(default_factory=list)
    # The gateway is still running the code that was replaced.
    restarts_gateway: bool = False

    @classmethod
    def of(cls, lock: ContractLock, action: str, summary: str) -> Self:
        return cls(action, summary, lock.client, lock.agent, lock)

    def to_json(self) -> dict[str, Any]:
        report = {name: getattr(self, name) for name in ("action", "client", "agent", "summary", "details")}
        if lock := self.lock:
            entries = [{"entry": e.pointer[-1], "command": e.argv[0], "args": e.argv[1:]} for e in lock.entries]
            report |= {"profile": lock.profile, "mode": lock.mode, "config_path": lock.config_path, "entries": entries}
        return report


Plan = Callable[[transaction.Draft], list[Outcome]]


def apply(data_dir: DataDir, plan: Plan) -> list[Outcome]:
    outcomes, changed = transaction.commit(data_dir, lambda draft: (plan(draft), bool(draft.changes())))
    if any(outcome.restarts_gateway for outcome in outcomes) and daemon.state(data_dir):
        daemon.restart(data_dir)
    if changed:
        events = []
        for outcome in outcomes:
            if outcome.action != SKIPPED:
                pinned = {"profile": outcome.lock.profile, "mode": outcome.lock.mode} if outcome.lock else {}
                events.append(
                    change_event(inert(outcome.summary), client=outcome.client, agent=outcome.agent, **pinned)
                )
        record_changes(data_dir, events)
    if any(outcome.action != SKIPPED for outcome in outcomes):
        daemon.await_current_config(data_dir)
    return outcomes
