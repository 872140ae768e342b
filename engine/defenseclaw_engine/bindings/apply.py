"""Commits an operator's change, records it, and waits until the gateway serves it."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from defenseclaw_engine import daemon, transaction
from defenseclaw_engine.data_dir import DataDir
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.events.writer import record_changes


class Recordable(Protocol):
    def event(self) -> Event | None: ...


Outcome = TypeVar("Outcome", bound=Recordable)


def apply(data_dir: DataDir, plan: Callable[[transaction.Draft], Sequence[Outcome]]) -> Sequence[Outcome]:
    def noting_change(draft: transaction.Draft) -> tuple[Sequence[Outcome], bool]:
        return plan(draft), bool(draft.changes())

    outcomes, changed = transaction.commit(data_dir, noting_change)
    if changed:
        record_changes(data_dir, [event for outcome in outcomes if (event := outcome.event())])
    daemon.await_current_config(data_dir)
    return outcomes
