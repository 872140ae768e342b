"""Spend, holds and what is left, for each budget."""

import functools
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.money import USERTOKENS_PER_DOLLAR, dollars
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.budget.accounts import Account, day_of, limits_of, next_reset, open_ledger
from defenseclaw_engine.budget.database import MEMORY
from defenseclaw_engine.budget.ledger import Amounts, Entry, Ledger, Limits
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.config.models import Budget

HISTORY_DAYS = 14
_RECENT_SESSIONS = 5
NO_BUDGET = "No profile has a budget. Add one to a profile, such as `budget: {per: day, cost_usd: 20}`."


@dataclass(frozen=True)
class Allowance:
    """A profile's budget, or what a project's file makes of it for the sessions there."""

    profile: str
    mode: str
    budget: Budget
    project: str = ""
    sessions: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Gauge:
    name: str
    spent: int
    held: int
    limit: int | None

    @property
    def left(self) -> int | None:
        return None if self.limit is None else max(self.limit - self.spent - self.held, 0)

    def number(self, amount: int | None) -> float | None:
        scale = {"cost_usd": USERTOKENS_PER_DOLLAR, "elapsed_seconds": 1000}.get(self.name)
        return amount / scale if scale and amount is not None else amount

    def text(self, amount: int | None) -> str:
        if amount is None:
            return "-"
        return dollars(amount) if self.name == "cost_usd" else f"{self.number(amount):,.0f}"


@dataclass(frozen=True)
class Standing:
    account: Account
    limits: Limits
    total: Amounts
    entries: list[Entry]
    # The folder whose file sets these limits. The spend is the whole account's.
    project: str = ""

    @property
    def title(self) -> str:
        account = self.account
        period = "today" if account.per == "day" else f"session {account.session[:24]}"
        project = f", with the limits of {abbreviate_home(self.project)}" * bool(self.project)
        return f"{account.profile}, {period}{project}{' (observed; spends nothing)' * (account.mode == 'observe')}"

    @property
    def gauges(self) -> list[Gauge]:
        held = self.total.held_cost, self.total.held_tokens, 0, 0
        names = "cost_usd", "tokens", "tool_calls", "elapsed_seconds"
        return [Gauge(*row) for row in zip(names, self.total[:4], held, self.limits, strict=True)]

    @property
    def estimated_cost(self) -> int:
        return sum(entry.amounts.cost for entry in self.entries if entry.estimated)

    @property
    def by_binding(self) -> dict[str, Amounts]:
        labels = sorted({entry.label for entry in self.entries})
        return {label: _sum(entry for entry in self.entries if entry.label == label) for label in labels}

    def to_json(self) -> dict[str, Any]:
        gauges = {
            g.name: {part: g.number(getattr(g, part)) for part in ("spent", "held", "limit", "left")}
            for g in self.gauges
        }
        return {
            **self.account._asdict(),
            "project": self.project or None,
            **gauges,
            "estimated_usd": self.estimated_cost / USERTOKENS_PER_DOLLAR,
            "resets": next_reset(time.time()).isoformat() if self.account.per == "day" else None,
            "bindings": {
                pair: {"cost_usd": used.cost / USERTOKENS_PER_DOLLAR} for pair, used in self.by_binding.items()
            },
        }


@dataclass(frozen=True)
class Spending:
    standings: list[Standing]
    # Real spend on each of the last days, oldest first.
    daily_cost: dict[str, int]


def _sum(entries: Iterable[Entry]) -> Amounts:
    return functools.reduce(Amounts.plus, (entry.amounts for entry in entries), Amounts())


def read_spending(data_dir: DataDir, of_projects: Sequence[Allowance] = ()) -> Spending:
    config, now = load_config(data_dir), time.time()
    allowances = [
        Allowance(name, profile.mode or config.acp.mode or "observe", profile.budget)
        for name, profile in config.acp.profiles.items()
        if profile.budget
    ] + [*of_projects]
    daily = {day_of(now - ago * 86400): 0 for ago in reversed(range(HISTORY_DAYS))}
    if not allowances:
        return Spending([], daily)
    is_unused = not (config.gateway.ledger_url or data_dir.ledger.exists())
    with closing(Ledger(MEMORY) if is_unused else open_ledger(config, data_dir)) as ledger:
        entries: dict[Account, list[Entry]] = {}
        for entry in sorted(ledger.entries(now - HISTORY_DAYS * 86400), key=lambda entry: -entry.opened_ms):
            if account := Account.named(entry.account):
                entries.setdefault(account, []).append(entry)
                if account.mode == "action" and (day := day_of(entry.opened_ms / 1000)) in daily:
                    daily[day] += entry.amounts.cost
        standings, in_projects = [], {session for each in of_projects for session in each.sessions}
        for allowance in allowances:
            for account in _accounts_under(allowance, entries, in_projects, day_of(now)):
                total = ledger.totals(account.name) if account in entries else Amounts()
                limits = limits_of(allowance.budget)
                standings.append(Standing(account, limits, total, entries.get(account, []), allowance.project))
    return Spending(standings, daily)


def _accounts_under(allowance: Allowance, used: Iterable[Account], in_projects: set[str], today: str) -> list[Account]:
    """If none has been used, the one that will be."""
    name, per = allowance.profile, allowance.budget.per

    def is_current(account: Account) -> bool:
        if per == "day":
            return account.period == today
        return account.session in allowance.sessions if allowance.project else account.session not in in_projects

    current = [account for account in used if (account.profile, account.per) == (name, per) and is_current(account)]
    return current[:_RECENT_SESSIONS] or [Account(allowance.mode, name, per, today if per == "day" else "(none yet)")]
