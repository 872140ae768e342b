"""How a profile's budget maps onto the ledger."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from urllib.parse import quote, unquote

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.budget.ledger import Ledger, Limits
from defenseclaw_engine.budget.prices import to_usertokens
from defenseclaw_engine.config.models import Budget, Config


class Account(NamedTuple):
    """It names no machine or user, so that a day's budget is shared by all who share the ledger and the profile."""

    # `observe` is a shadow of the real account, and never spends it.
    mode: str
    profile: str
    per: str
    # The day, or the session.
    period: str

    @property
    def name(self) -> str:
        return "/".join(quote(part, safe="") for part in self)

    @property
    def session(self) -> str:
        """Its id, which follows the principal and the binding."""
        return self.period.split(" ", 2)[-1]

    @classmethod
    def named(cls, name: str) -> "Account | None":
        parts = list(map(unquote, name.split("/")))
        return cls(*parts) if len(parts) == len(cls._fields) else None


def day_of(moment: float) -> str:
    """In UTC, so that machines in different zones agree."""
    return datetime.fromtimestamp(moment, UTC).date().isoformat()


def next_reset(moment: float) -> datetime:
    return datetime.fromisoformat(day_of(moment)).replace(tzinfo=UTC) + timedelta(days=1)


def limits_of(budget: Budget) -> Limits:
    cost = None if budget.cost_usd is None else to_usertokens(budget.cost_usd)
    elapsed = None if budget.elapsed_seconds is None else round(budget.elapsed_seconds * 1000)
    return Limits(cost, budget.tokens, budget.tool_calls, elapsed)


def open_ledger(config: Config, data_dir: DataDir) -> Ledger:
    return Ledger(config.gateway.ledger_url or str(data_dir.ledger))
