"""One budget on a ledger, for library users."""

import os
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.budget.acs import AcsAction
from defenseclaw_engine.budget.database import MEMORY
from defenseclaw_engine.budget.ledger import HOLD_SECONDS, Amounts, Ledger, Limits
from defenseclaw_engine.budget.prices import Usage, price, require_count
from defenseclaw_engine.budget.reservation import GovernorRefusal, hold_for


@dataclass(frozen=True)
class Hold:
    id: str
    model: str
    cost: int
    tokens: int


@dataclass(frozen=True)
class Receipt:
    hold_id: str
    cost: int
    tokens: int
    # The usage was not given, or the model's price is not known.
    estimated: bool


class Governor:
    """Amounts are usertokens. Every authorized action counts as a tool call, and time runs from construction."""

    def __init__(self, ledger: Ledger, account: str, limits: Limits, clock: Callable[[], float]) -> None:
        self.ledger, self._account, self._limits = ledger, account, limits
        self._clock, self._started = clock, clock()

    def authorize(self, action: AcsAction) -> Hold:
        wanted = hold_for(action)._replace(tool_calls=1)
        # Ids that rise with time keep the ledger's index compact.
        hold = Hold(f"{time.time_ns():x}-{secrets.token_hex(8)}", action.model, wanted.held_cost, wanted.held_tokens)
        elapsed = Amounts(elapsed_ms=round((self._clock() - self._started) * 1000))
        if reason := self.ledger.reserve(hold.id, self._account, wanted, self._limits, headroom=elapsed):
            raise GovernorRefusal(reason)
        return hold

    def settle(self, hold: Hold, usage: Usage | None = None) -> Receipt | None:
        """Without usage, the hold is charged. None if it was already settled or aborted."""
        cost, estimated = price(hold.model, usage) if usage else (hold.cost, True)
        tokens = usage.total if usage else hold.tokens
        settled = self.ledger.settle(hold.id, Amounts(cost, tokens), estimated=estimated)
        return Receipt(hold.id, cost, tokens, estimated) if settled else None

    def abort(self, hold: Hold) -> None:
        self.ledger.void(hold.id)

    @property
    def spent(self) -> int:
        return self.ledger.totals(self._account).cost

    @property
    def held(self) -> int:
        return self.ledger.totals(self._account).held_cost

    @property
    def available(self) -> int:
        """Negative after an overrun."""
        totals = self.ledger.totals(self._account)
        return (self._limits.cost or 0) - totals.cost - totals.held_cost


def create_governor(
    budget: int,
    *,
    ledger: str | os.PathLike[str] | None = None,
    account: str = "library",
    tokens: int | None = None,
    tool_calls: int | None = None,
    elapsed_seconds: float | None = None,
    hold_seconds: float = HOLD_SECONDS,
    clock: Callable[[], float] | None = None,
) -> Governor:
    """`ledger` is a SQLite file or a PostgreSQL URL; by default, the file in the data folder."""
    limits = Limits(budget, tokens, tool_calls, None if elapsed_seconds is None else round(elapsed_seconds * 1000))
    for name, limit in zip(("budget", "tokens", "tool_calls", "elapsed_seconds"), limits, strict=True):
        require_count(name, 0 if limit is None and name != "budget" else limit)
    if ledger is None:
        (data_dir := DataDir.default()).create()
        ledger = data_dir.ledger
    # Holds expire by the wall clock, which machines share. Elapsed time stands still while the machine sleeps.
    opened = Ledger(os.fspath(ledger), clock=clock or time.time, hold_seconds=hold_seconds)
    return Governor(opened, account, limits, clock or time.monotonic)


def create_mock_governor(budget: int, **options: Any) -> Governor:
    """The real ledger, in memory."""
    return create_governor(budget, ledger=MEMORY, **options)
