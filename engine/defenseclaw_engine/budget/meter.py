"""Charges one binding's turns to its profile's budget."""

import time

from defenseclaw_engine.budget.accounts import Account, day_of, limits_of, next_reset
from defenseclaw_engine.budget.database import LedgerUnavailable
from defenseclaw_engine.budget.ledger import Amounts, Ledger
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
from defenseclaw_engine.inert import inert
from defenseclaw_engine.wire.messages import Metering, Ruling


class Meter:
    def __init__(self, ledger: Ledger, budget: Budget, resolved: Resolved, principal: str) -> None:
        self._ledger, self._budget, self._limits = ledger, budget, limits_of(budget)
        self._resolved, self._principal = resolved, principal
        self._pair = f"{resolved.client}/{resolved.agent}"

    def hold_id(self, turn: str) -> str:
        """With the principal, so that no guard can settle another user's turn."""
        return f"{turn}/{self._principal}"

    def apply(self, asked: Metering, session_id: str) -> Ruling | None:
        """A block if the budget is passed, a note of the cost at the end of a turn, and otherwise nothing."""
        try:
            if asked.step == "settle":
                return self._settle(asked)
            if asked.step == "void":
                self._ledger.void(self.hold_id(asked.turn))
                return None
            reason = self._reserve(asked, session_id) if asked.step == "reserve" else self._report(asked)
        except LedgerUnavailable as error:
            reason = f"Nothing runs unmetered, and {inert(str(error))}. [usertrust:policy_denied:ledger_unavailable]"
            return None if asked.is_stopped else Ruling("block", reason, severity="HIGH")
        if not reason or asked.is_stopped:
            return None
        return Ruling("block", f"{self._explanation(reason)} [{reason}]", severity="MEDIUM")

    def abandon(self, turn: str) -> None:
        self._ledger.abandon(self.hold_id(turn))

    def _reserve(self, asked: Metering, session_id: str) -> str:
        resolved, per = self._resolved, self._budget.per
        period = day_of(time.time()) if per == "day" else f"{self._principal} {self._pair} {session_id}"
        account = Account(resolved.mode, resolved.profile_name, per, period)
        tokens = _usage(asked).input_tokens
        cost = hold_price(asked.model, tokens, DEFAULT_MAX_OUTPUT_TOKENS).cost
        wanted = Amounts(held_cost=cost, held_tokens=tokens + DEFAULT_MAX_OUTPUT_TOKENS)
        # An observed turn goes ahead whatever the answer, so it is metered all the same.
        force, hold_id = resolved.mode == "observe", self.hold_id(asked.turn)
        return self._ledger.reserve(
            hold_id, account.name, wanted, self._limits, label=self._pair, headroom=Amounts(elapsed_ms=1), force=force
        )

    def _report(self, asked: Metering) -> str:
        so_far = Amounts(_reported_cost(asked), 0, _count(asked.tool_calls), _count(asked.elapsed_ms))
        return self._ledger.report(self.hold_id(asked.turn), so_far, self._limits)

    def _settle(self, asked: Metering) -> Ruling | None:
        usage, reported = _usage(asked), _reported_cost(asked)
        cost, unknown_price = (reported, False) if reported else price(asked.model, usage)
        estimated = unknown_price or (asked.estimated and not reported)
        spent = Amounts(cost, usage.total, _count(asked.tool_calls), _count(asked.elapsed_ms))
        if self._ledger.settle(self.hold_id(asked.turn), spent, estimated=estimated) is None:
            return None
        return Ruling(
            "allow", f"The turn cost {dollars(cost)}{' (estimated)' * estimated}, for {usage.total:,} tokens."
        )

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


def _count(value: float) -> int:
    """Figures come from the agent, and may be anything."""
    return int(min(value, MAX_COUNT)) if value > 0 else 0


def _usage(asked: Metering) -> Usage:
    return Usage(*map(_count, asked.tokens))


def _reported_cost(asked: Metering) -> int:
    return to_usertokens(round(min(asked.cost_usd, 1e6), 8)) if asked.cost_usd > 0 else 0
