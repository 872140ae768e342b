"""The composite contract, for the gateway and the library: the policy decides first, and only then is a hold taken."""

from collections.abc import Callable
from typing import TypeVar

from defenseclaw_engine.budget.acs import AcsAction, AcsVerdict, Decision
from defenseclaw_engine.budget.database import LedgerUnavailable
from defenseclaw_engine.budget.ledger import Amounts
from defenseclaw_engine.budget.prices import Usage, price

Held = TypeVar("Held")


class GovernorRefusal(Exception):
    """Its text is the reason: an ACS `budget_*_exceeded`, or whatever else made the governor refuse."""


def reserve_if_allowed(decision: Decision, reserve: Callable[[], Held]) -> Held | AcsVerdict | None:
    """What `reserve` returns, or the denial for its refusal. None if the policy's decision allows no hold."""
    try:
        return reserve() if decision in ("allow", "warn") else None
    except (GovernorRefusal, LedgerUnavailable) as error:
        return denial(error)


def hold_for(action: AcsAction) -> Amounts:
    """The input may turn out to be written to a cache, so it is held at the higher of the two prices."""
    sent, received = action.estimated_input_tokens, action.max_output_tokens
    cost = max(price(action.model, usage).cost for usage in (Usage(sent, received), Usage(0, received, 0, sent)))
    return Amounts(held_cost=cost, held_tokens=sent + received)


def denial(error: Exception) -> AcsVerdict:
    """It has a message unless a limit was passed."""
    if isinstance(error, GovernorRefusal) and str(error).startswith("budget_"):
        return AcsVerdict("deny", str(error))
    reason = "ledger_unavailable" if isinstance(error, LedgerUnavailable) else str(error) or type(error).__name__
    return AcsVerdict("deny", f"usertrust:policy_denied:{reason}", str(error))
