"""Charges one binding's turns to its profile's budget."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from defenseclaw_engine.base.money import dollars
from defenseclaw_engine.base.text import counted, inert
from defenseclaw_engine.budget.accounts import Account, day_of, limits_of, next_reset
from defenseclaw_engine.budget.acs import AcsAction, AcsVerdict, Decision
from defenseclaw_engine.budget.bookkeeper import Bookkeeper, Posting
from defenseclaw_engine.budget.database import LedgerUnavailable
from defenseclaw_engine.budget.ledger import Amounts
from defenseclaw_engine.budget.prices import MAX_COUNT, Extras, Usage, price, to_usertokens
from defenseclaw_engine.budget.reservation import GovernorRefusal, denial, hold_for, reserve_if_allowed
from defenseclaw_engine.config.models import Budget
from defenseclaw_engine.config.resolve import Resolved
from defenseclaw_engine.model.metering import Metering
from defenseclaw_engine.model.verdict import Ruling
from defenseclaw_engine.model.vocabulary import Action

OnRuling = Callable[[Ruling], object]
# Every other action forwards the prompt, if only with a secret redacted.
_ACS_DECISION: dict[Action, Decision] = {"confirm": "escalate", "block": "deny"}


class Meter:
    def __init__(self, bookkeeper: Bookkeeper, budget: Budget, resolved: Resolved, principal: str) -> None:
        self._bookkeeper, self._budget, self._limits = bookkeeper, budget, limits_of(budget)
        self._resolved, self._principal = resolved, principal
        self._binding = str(resolved.binding)
        self.is_enforcing = resolved.mode == "action"
        # Observed turns that are already on the record as over budget.
        self._flagged: set[str] = set()

    def charge(self, action: Action, metering: Metering, session_id: str, later: OnRuling) -> Ruling | None:
        """Follows the policy's `action`. Returns a block if the budget is passed, or a finished turn's cost.

        Observe mode never waits for the ledger: it gives that ruling to `later`, from any thread.
        """
        post = self._enforce if self.is_enforcing else partial(self._observe, later)
        outcome = reserve_if_allowed(
            _ACS_DECISION.get(action, "allow"), lambda: post(metering, self._posting(metering, session_id))
        )
        if metering.is_stopped:
            return None
        return self._block(outcome) if isinstance(outcome, AcsVerdict) else outcome

    def abandon(self, turn: str) -> None:
        self._bookkeeper.post(Posting("abandon", self._hold_id(turn)))

    def _enforce(self, metering: Metering, posting: Posting) -> Ruling | None:
        if metering.step == "reserve" and (problem := self._bookkeeper.problem):
            raise LedgerUnavailable(problem)
        try:
            return _cost_note(metering, self._bookkeeper.post_and_wait(posting))
        except LedgerUnavailable:
            if metering.step in ("settle", "void"):
                return _cost_note(metering, "")
            if metering.step == "reserve":
                # The reservation is still queued, and its turn will not run.
                self._bookkeeper.post(Posting("void", posting.hold_id))
            raise

    def _observe(self, later: OnRuling, metering: Metering, posting: Posting) -> None:
        def posted(outcome: Future[str | None]) -> None:
            if metering.step in ("settle", "void"):
                self._flagged.discard(metering.turn)
            if outcome.exception() or metering.turn in self._flagged:
                return
            if exceeded := outcome.result():
                self._flagged.add(metering.turn)
                later(self._block(denial(GovernorRefusal(exceeded))))
            elif note := _cost_note(metering, exceeded):
                later(note)

        if metering.step == "reserve" and (problem := self._bookkeeper.problem):
            later(self._block(denial(LedgerUnavailable(problem))))
        if not self._bookkeeper.is_full:
            self._bookkeeper.post(posting).add_done_callback(posted)

    def _hold_id(self, turn: str) -> str:
        """With the principal, so that no guard can settle another user's turn."""
        return f"{turn}/{self._principal}"

    def _posting(self, metering: Metering, session_id: str) -> Posting:
        if metering.step == "reserve":
            return self._reservation(metering, session_id)
        spent, is_estimate = _spent(metering)
        hold_id, is_rest = self._hold_id(metering.turn), metering.of == "rest_of_turn"
        return Posting(metering.step, hold_id, spent, self._limits, estimated=is_estimate, drops_hold=is_rest)

    def _reservation(self, metering: Metering, session_id: str) -> Posting:
        resolved, per = self._resolved, self._budget.per
        period = day_of(time.time()) if per == "day" else f"{self._principal} {self._binding} {session_id}"
        account = Account(resolved.mode, resolved.profile_name, per, period)
        wanted = hold_for(AcsAction("prompt", metering.model, _usage(metering).input_tokens))
        # An observed turn goes ahead whatever the answer, so it is metered all the same.
        force = not self.is_enforcing
        return Posting(
            "reserve", self._hold_id(metering.turn), wanted, self._limits, account.name, self._binding, force
        )

    def _block(self, denied: AcsVerdict) -> Ruling:
        if denied.message is not None:
            reason = f"Nothing runs unmetered, and {inert(denied.message)}. [{denied.reason}]"
            return Ruling("block", reason, severity="HIGH")
        budget = self._budget
        limit = {
            "budget_cost_usd_exceeded": dollars(self._limits.cost or 0),
            "budget_token_count_exceeded": f"{budget.tokens or 0:,} tokens",
            "budget_tool_call_count_exceeded": counted(budget.tool_calls or 0, "tool call"),
            "budget_elapsed_seconds_exceeded": f"{budget.elapsed_seconds or 0:g} seconds",
        }[denied.reason or ""]
        hours, minutes = divmod(round(next_reset(time.time()).timestamp() - time.time()) // 60, 60)
        reset = f"at 00:00 UTC, in {hours} h {minutes} min" if budget.per == "day" else "with a new session"
        reason = f"The budget of {limit} a {budget.per} has too little left. It resets {reset}. [{denied.reason}]"
        return Ruling("block", reason, severity="MEDIUM")


def _cost_note(metering: Metering, exceeded: str | None) -> Ruling | None:
    """Raises if the ledger answered with a limit that was passed."""
    if exceeded:
        raise GovernorRefusal(exceeded)
    return None if exceeded is None else cost_of(metering)


def cost_of(metering: Metering) -> Ruling | None:
    """Of a turn or a model call that has ended, for the record. It needs no budget."""
    if metering.step != "settle" or metering.of == "rest_of_turn":
        return None
    spent, is_estimate = _spent(metering)
    what, cost = "The turn" if metering.of == "turn" else "A call to the model", dollars(spent.cost)
    reason = f"{what} cost {cost}{' (estimated)' * is_estimate}, for {spent.tokens:,} tokens."
    return Ruling("allow", reason, spent=(spent.cost, spent.tokens))


def _spent(metering: Metering) -> tuple[Amounts, bool]:
    """With whether that is an estimate."""
    used = Amounts(_reported_cost(metering), 0, _count(metering.tool_calls), _count(metering.elapsed_ms))
    if metering.step != "settle" or metering.of == "rest_of_turn":
        return used, False
    usage, requests = _usage(metering), max(_count(metering.requests), 1)
    cost, is_unknown = (used.cost, False) if used.cost else price(metering.model, usage, requests, _extras(metering))
    return used._replace(cost=cost, tokens=usage.total), is_unknown or metering.estimated


def _count(value: float) -> int:
    """Figures come from the agent, and may be anything."""
    return int(min(value, MAX_COUNT)) if value > 0 else 0


def _usage(metering: Metering) -> Usage:
    return Usage(*map(_count, metering.tokens))


def _extras(metering: Metering) -> Extras:
    extras = {name: _count(metering.extras.get(name, 0)) for name in ("cache_write_1h_tokens", "web_searches")}
    extras["cache_write_1h_tokens"] = min(extras["cache_write_1h_tokens"], _count(metering.tokens[3]))
    return tuple((name, count) for name, count in extras.items() if count)


def _reported_cost(metering: Metering) -> int:
    return to_usertokens(round(min(metering.cost_usd, 1e6), 8)) if metering.cost_usd > 0 else 0
