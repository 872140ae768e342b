"""Charges one binding's turns to its profile's budget."""

import time
from collections.abc import Callable
from concurrent.futures import Future

from defenseclaw_engine.base.text import inert
from defenseclaw_engine.budget.accounts import Account, day_of, limits_of, next_reset
from defenseclaw_engine.budget.bookkeeper import Bookkeeper, Posting
from defenseclaw_engine.budget.database import LedgerUnavailable
from defenseclaw_engine.budget.ledger import Amounts
from defenseclaw_engine.budget.prices import (
    DEFAULT_MAX_OUTPUT_TOKENS,
    MAX_COUNT,
    Usage,
    dollars,
    hold_price,
    price,
    to_usertokens,
)
from defenseclaw_engine.config.models import Budget
from defenseclaw_engine.config.resolve import Resolved
from defenseclaw_engine.model.metering import Metering
from defenseclaw_engine.model.verdict import Ruling


class Meter:
    def __init__(self, books: Bookkeeper, budget: Budget, resolved: Resolved, principal: str) -> None:
        self._books, self._budget, self._limits = books, budget, limits_of(budget)
        self._resolved, self._principal = resolved, principal
        self._pair = str(resolved.binding)
        self.is_enforcing = resolved.mode == "action"
        # Observed turns that are already on the record as over budget.
        self._flagged: set[str] = set()

    def hold_id(self, turn: str) -> str:
        """With the principal, so that no guard can settle another user's turn."""
        return f"{turn}/{self._principal}"

    def enforce(self, asked: Metering, session_id: str) -> Ruling | None:
        """A block if the budget is passed, a note of the cost at the end of a turn, and otherwise nothing."""
        if asked.step == "reserve" and (problem := self._books.problem):
            return _unmetered(problem)
        posting = self._posting(asked, session_id)
        try:
            passed = self._books.post_and_wait(posting)
        except LedgerUnavailable as error:
            if asked.step == "reserve":
                # The hold will be taken late, for a turn that never ran.
                self._books.post(Posting("void", posting.hold_id))
            if asked.step in ("reserve", "report") and not asked.is_stopped:
                return _unmetered(str(error))
            passed = ""
        return None if asked.is_stopped else self._ruling(posting, passed)

    def observe(self, asked: Metering, session_id: str, record: Callable[[Ruling], object]) -> None:
        """Never waits. `record` is given what `enforce` would have returned, later and from any thread."""
        posting = self._posting(asked, session_id)

        def posted(outcome: Future[str | None]) -> None:
            if asked.step in ("settle", "void"):
                self._flagged.discard(asked.turn)
            if outcome.exception() or asked.turn in self._flagged:
                return
            if ruling := self._ruling(posting, passed := outcome.result()):
                record(ruling)
            if passed:
                self._flagged.add(asked.turn)

        if asked.step == "reserve" and (problem := self._books.problem):
            record(_unmetered(problem))
        if not self._books.is_full:
            self._books.post(posting).add_done_callback(posted)

    def abandon(self, turn: str) -> None:
        self._books.post(Posting("abandon", self.hold_id(turn)))

    def _posting(self, asked: Metering, session_id: str) -> Posting:
        if asked.step == "reserve":
            return self._reservation(asked, session_id)
        used = Amounts(_reported_cost(asked), 0, _count(asked.tool_calls), _count(asked.elapsed_ms))
        if asked.step != "settle":
            return Posting(asked.step, self.hold_id(asked.turn), used, self._limits)
        usage = _usage(asked)
        cost, unknown_price = (used.cost, False) if used.cost else price(asked.model, usage)
        estimated = unknown_price or (asked.estimated and not used.cost)
        spent = used._replace(cost=cost, tokens=usage.total)
        return Posting("settle", self.hold_id(asked.turn), spent, estimated=estimated)

    def _reservation(self, asked: Metering, session_id: str) -> Posting:
        resolved, per = self._resolved, self._budget.per
        period = day_of(time.time()) if per == "day" else f"{self._principal} {self._pair} {session_id}"
        account = Account(resolved.mode, resolved.profile_name, per, period)
        tokens = _usage(asked).input_tokens
        cost = hold_price(asked.model, tokens, DEFAULT_MAX_OUTPUT_TOKENS).cost
        wanted = Amounts(held_cost=cost, held_tokens=tokens + DEFAULT_MAX_OUTPUT_TOKENS)
        # An observed turn goes ahead whatever the answer, so it is metered all the same.
        force = not self.is_enforcing
        return Posting("reserve", self.hold_id(asked.turn), wanted, self._limits, account.name, self._pair, force)

    def _ruling(self, posting: Posting, passed: str | None) -> Ruling | None:
        if passed:
            return Ruling("block", f"{self._explanation(passed)} [{passed}]", severity="MEDIUM")
        if posting.step != "settle" or passed is None:
            return None
        cost = dollars(posting.amounts.cost) + " (estimated)" * posting.estimated
        return Ruling("allow", f"The turn cost {cost}, for {posting.amounts.tokens:,} tokens.")

    def _explanation(self, reason: str) -> str:
        budget = self._budget
        limit = {
            "budget_cost_usd_exceeded": dollars(self._limits.cost or 0),
            "budget_token_count_exceeded": f"{budget.tokens or 0:,} tokens",
            "budget_tool_call_count_exceeded": f"{budget.tool_calls or 0:,} tool calls",
            "budget_elapsed_seconds_exceeded": f"{budget.elapsed_seconds or 0:g} seconds",
        }[reason]
        hours, minutes = divmod(round(next_reset(time.time()).timestamp() - time.time()) // 60, 60)
        reset = f"at 00:00 UTC, in {hours} h {minutes} min" if budget.per == "day" else "with a new session"
        return f"The budget of {limit} a {budget.per} has too little left. It resets {reset}."


def _unmetered(problem: str) -> Ruling:
    reason = f"Nothing runs unmetered, and {inert(problem)}. [usertrust:policy_denied:ledger_unavailable]"
    return Ruling("block", reason, severity="HIGH")


def _count(value: float) -> int:
    """Figures come from the agent, and may be anything."""
    return int(min(value, MAX_COUNT)) if value > 0 else 0


def _usage(asked: Metering) -> Usage:
    return Usage(*map(_count, asked.tokens))


def _reported_cost(asked: Metering) -> int:
    return to_usertokens(round(min(asked.cost_usd, 1e6), 8)) if asked.cost_usd > 0 else 0
