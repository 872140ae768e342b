"""A policy decides first, and a two-phase ledger then holds and settles the cost. See docs/budgets.md."""

from defenseclaw_engine.budget.acs import AcsAction, AcsVerdict, Budgets, PolicyContext, action_identity, canonical_json
from defenseclaw_engine.budget.library.demo import run_demo
from defenseclaw_engine.budget.library.evaluator import CompositeEvaluator, CompositeResult
from defenseclaw_engine.budget.library.governor import Governor, Hold, Receipt, create_governor, create_mock_governor
from defenseclaw_engine.budget.prices import Usage
from defenseclaw_engine.budget.reservation import GovernorRefusal

# The library's names. Elsewhere in the engine, `Action` and `Verdict` are the guard's own.
Action, Verdict = AcsAction, AcsVerdict

__all__ = [
    "Action",
    "Budgets",
    "CompositeEvaluator",
    "CompositeResult",
    "Governor",
    "GovernorRefusal",
    "Hold",
    "PolicyContext",
    "Receipt",
    "Usage",
    "Verdict",
    "action_identity",
    "canonical_json",
    "create_governor",
    "create_mock_governor",
    "run_demo",
]
