"""A two-phase ledger in whole numbers. Every change first locks its account's row, which orders all contenders."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from defenseclaw_engine.budget.database import Database, LedgerUnavailable, Sql

LEDGER_VERSION = 1
HOLD_SECONDS = 300
_KEEP_MS = 30 * 86_400_000
_PRUNE_EVERY_MS = 3_600_000
_PRUNE_BATCH = 500

# `reserved` work may never start, so its hold lapses. `running` work is `charged` its hold if it is never settled.
# A lapsed or charged hold can still be settled, which replaces the guess with the real use.
State = Literal["reserved", "running", "lapsed", "charged", "settled", "voided"]

_TABLES = (
    "CREATE TABLE accounts (name TEXT PRIMARY KEY, cost BIGINT DEFAULT 0, tokens BIGINT DEFAULT 0,"
    " tool_calls BIGINT DEFAULT 0, elapsed_ms BIGINT DEFAULT 0, held_cost BIGINT DEFAULT 0, held_tokens BIGINT DEFAULT 0)",
    "CREATE TABLE holds (id TEXT PRIMARY KEY, account TEXT, label TEXT, opened_ms BIGINT, state TEXT, expires_ms BIGINT,"
    " cost BIGINT, tokens BIGINT, tool_calls BIGINT, elapsed_ms BIGINT, held_cost BIGINT, held_tokens BIGINT,"
    " estimated BIGINT)",
    "CREATE INDEX open_holds ON holds (account, expires_ms) WHERE state IN ('reserved', 'running')",
    "CREATE INDEX holds_by_time ON holds (opened_ms)",
    f"INSERT INTO ledger_format VALUES ({LEDGER_VERSION})",
)
_AMOUNTS = "cost, tokens, tool_calls, elapsed_ms, held_cost, held_tokens"
_IS_OVERDUE = "state IN ('reserved', 'running') AND expires_ms <= ?"
_UPDATE_HOLD = f"UPDATE holds SET (state, expires_ms, estimated, {_AMOUNTS}) = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?"
_LOCK_ACCOUNT = (
    f"INSERT INTO accounts (name) VALUES (?) ON CONFLICT (name) DO UPDATE SET cost = accounts.cost RETURNING {_AMOUNTS}"
)


class Amounts(NamedTuple):
    """What is spent, then what is held. An account's are the sum of its holds', pruned ones included."""

    cost: int = 0
    tokens: int = 0
    tool_calls: int = 0
    elapsed_ms: int = 0
    held_cost: int = 0
    held_tokens: int = 0

    def plus(self, other: "Amounts", sign: int = 1) -> "Amounts":
        return Amounts(*[ours + sign * theirs for ours, theirs in zip(self, other, strict=True)])

    def without_holds(self) -> "Amounts":
        return self._replace(held_cost=0, held_tokens=0)


class Limits(NamedTuple):
    cost: int | None = None
    tokens: int | None = None
    tool_calls: int | None = None
    elapsed_ms: int | None = None

    def passed_by(self, total: Amounts) -> str:
        """The ACS reason for the first limit that these amounts are over, if any."""
        used = total.cost + total.held_cost, total.tokens + total.held_tokens, total.tool_calls, total.elapsed_ms
        for name, limit, amount in zip(_COUNTERS, self, used, strict=True):
            if limit is not None and amount > limit:
                return f"budget_{name}_exceeded"
        return ""


_COUNTERS = ("cost_usd", "token_count", "tool_call_count", "elapsed_seconds")


class _Hold(NamedTuple):
    state: State
    amounts: Amounts
    estimated: bool = True


_Change = Callable[[_Hold], _Hold]


class Entry(NamedTuple):
    account: str
    label: str
    opened_ms: int
    state: State
    estimated: bool
    amounts: Amounts


def _prepare(sql: Sql) -> None:
    sql("CREATE TABLE IF NOT EXISTS ledger_format (version BIGINT)")
    found = sql("SELECT version FROM ledger_format")
    if found and found[0][0] > LEDGER_VERSION:
        raise LedgerUnavailable(
            f"the ledger has format {found[0][0]}, and this release reads {LEDGER_VERSION}; upgrade"
        )
    for statement in () if found else _TABLES:
        sql(statement)


class Ledger:
    def __init__(
        self, location: str, *, clock: Callable[[], float] = time.time, hold_seconds: float = HOLD_SECONDS
    ) -> None:
        self._db, self._clock, self._hold_ms = Database(location, _prepare), clock, round(hold_seconds * 1000)
        self._next_prune_ms = 0

    def close(self) -> None:
        self._db.close()

    def reserve(
        self,
        hold_id: str,
        account: str,
        wanted: Amounts,
        limits: Limits,
        *,
        label: str = "",
        headroom: Amounts | None = None,
        force: bool = False,
    ) -> str:
        """Check every limit and take the hold, as one step. Returns the reason for a refusal, or nothing.

        Asking again with the same id takes nothing more. `headroom` must fit too, but is not taken.
        With `force`, the hold is taken whatever the answer.
        """

        def work(sql: Sql) -> str:
            total = self._lock(sql, account)
            if sql("SELECT 1 FROM holds WHERE id = ?", [hold_id]):
                return ""
            total = total.plus(wanted)
            reason = limits.passed_by(total.plus(headroom) if headroom else total)
            if force or not reason:
                row = hold_id, account, label, self._now, "reserved", self._now + self._hold_ms, *wanted, 1
                sql(f"INSERT INTO holds VALUES ({', '.join('?' * len(row))})", row)
                _set_total(sql, account, total)
            return reason

        reason = self._db.transact(work)
        if self._now >= self._next_prune_ms:
            self._next_prune_ms = self._now + _PRUNE_EVERY_MS
            with suppress(LedgerUnavailable):
                self._db.transact(self._prune)
        return reason

    def report(self, hold_id: str, so_far: Amounts, limits: Limits, *, drops_hold: bool = False) -> str:
        """Mark the work as running, renew its hold, and record its totals so far. Returns a limit that it has passed."""

        def running(hold: _Hold) -> _Hold:
            old = hold.amounts.without_holds() if drops_hold else hold.amounts
            cost = max(old.cost, so_far.cost)
            calls, elapsed = max(old.tool_calls, so_far.tool_calls), max(old.elapsed_ms, so_far.elapsed_ms)
            still_held = max(old.held_cost + old.cost - cost, 0)
            return _Hold("running", Amounts(cost, old.tokens, calls, elapsed, still_held, old.held_tokens))

        total = self._change(hold_id, running)
        # Holds are only guesses, so they never stop work that is under way.
        return limits.passed_by(total.without_holds()) if total else ""

    def settle(self, hold_id: str, spent: Amounts, *, estimated: bool = False) -> bool:
        """Record what the work really used, in full, even past its hold. False if it was settled or voided before."""

        def settled(hold: _Hold) -> _Hold:
            calls = max(hold.amounts.tool_calls, spent.tool_calls)
            return _Hold("settled", spent.without_holds()._replace(tool_calls=calls), estimated)

        return bool(self._change(hold_id, settled))

    def void(self, hold_id: str) -> bool:
        """The work never happened. A call that was counted stays counted."""
        return bool(self._change(hold_id, lambda hold: _Hold("voided", Amounts(tool_calls=hold.amounts.tool_calls))))

    def abandon(self, hold_id: str) -> None:
        """Expire the hold now, because its holder is gone."""
        self._change(hold_id, _expired)

    def totals(self, account: str) -> Amounts:
        return self._db.transact(lambda sql: self._lock(sql, account))

    def entries(self, since: float) -> list[Entry]:
        def work(sql: Sql) -> list[Entry]:
            self._expire_overdue(sql)
            columns = f"account, label, opened_ms, state, estimated, {_AMOUNTS}"
            rows = sql(f"SELECT {columns} FROM holds WHERE opened_ms >= ?", [round(since * 1000)])
            return [Entry(row[0], row[1], row[2], row[3], bool(row[4]), Amounts(*row[5:])) for row in rows]

        return self._db.transact(work)

    @property
    def _now(self) -> int:
        return round(self._clock() * 1000)

    def _expire_overdue(self, sql: Sql) -> None:
        for (account,) in sql(f"SELECT DISTINCT account FROM holds WHERE {_IS_OVERDUE} ORDER BY 1", [self._now]):
            self._lock(sql, account)

    def _prune(self, sql: Sql) -> None:
        """Removes a batch of old, closed holds. Their accounts keep what they spent."""
        self._expire_overdue(sql)
        old = "SELECT id FROM holds WHERE opened_ms < ? AND state NOT IN ('reserved', 'running') LIMIT ?"
        removed = sql(f"DELETE FROM holds WHERE id IN ({old}) RETURNING 1", [self._now - _KEEP_MS, _PRUNE_BATCH])
        if len(removed) == _PRUNE_BATCH:
            self._next_prune_ms = 0

    def _lock(self, sql: Sql, account: str) -> Amounts:
        """Returns the account's totals, with what is overdue expired."""
        total = Amounts(*sql(_LOCK_ACCOUNT, [account])[0])
        for (hold_id,) in sql(f"SELECT id FROM holds WHERE account = ? AND {_IS_OVERDUE}", [account, self._now]):
            total = self._write(sql, hold_id, account, total, _expired) or total
        return total

    def _change(self, hold_id: str, change: _Change) -> Amounts | None:
        def work(sql: Sql) -> Amounts | None:
            for (account,) in sql("SELECT account FROM holds WHERE id = ?", [hold_id]):
                return self._write(sql, hold_id, account, self._lock(sql, account), change)
            return None

        return self._db.transact(work)

    def _write(self, sql: Sql, hold_id: str, account: str, total: Amounts, change: _Change) -> Amounts | None:
        """Needs the account's lock. Returns its new totals, or None if the hold is settled, voided or gone."""
        unsettled = f"SELECT state, {_AMOUNTS} FROM holds WHERE id = ? AND state NOT IN ('settled', 'voided')"
        for state, *old in sql(unsettled, [hold_id]):
            new = change(_Hold(state, Amounts(*old)))
            sql(_UPDATE_HOLD, [new.state, self._now + self._hold_ms, int(new.estimated), *new.amounts, hold_id])
            _set_total(sql, account, total := total.plus(new.amounts).plus(Amounts(*old), -1))
            return total
        return None


def _set_total(sql: Sql, account: str, total: Amounts) -> None:
    sql(f"UPDATE accounts SET ({_AMOUNTS}) = (?, ?, ?, ?, ?, ?) WHERE name = ?", [*total, account])


def _expired(hold: _Hold) -> _Hold:
    old = hold.amounts
    if hold.state == "running":
        old = old.plus(Amounts(old.held_cost, old.held_tokens))
    return _Hold("charged" if hold.state in ("running", "charged") else "lapsed", old.without_holds())
