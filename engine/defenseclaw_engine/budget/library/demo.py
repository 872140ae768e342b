"""An allowed, a denied and an over-budget action, shown with no infrastructure."""

from defenseclaw_engine.budget.acs import AcsAction, PolicyContext
from defenseclaw_engine.budget.library.evaluator import CompositeEvaluator
from defenseclaw_engine.budget.library.governor import create_mock_governor
from defenseclaw_engine.budget.prices import Usage


def _policy(action: AcsAction, _: PolicyContext) -> dict[str, str]:
    return {"decision": "deny", "reason": "blocked"} if action.kind == "exfiltrate" else {"decision": "allow"}


async def run_demo() -> list[str]:
    governor = create_mock_governor(budget=150)
    evaluator, transcript = CompositeEvaluator(_policy, governor), []

    def note(what: str) -> None:
        transcript.append(f"{what} (available {governor.available}, held {governor.held}, spent {governor.spent})")

    for kind in "tool_call", "exfiltrate", "tool_call":
        result = await evaluator.evaluate(AcsAction(kind, "claude-sonnet-4-6", 200, 500))
        verdict = " ".join(filter(None, [result.verdict.decision, result.verdict.reason]))
        note(f"{kind}: {verdict}, " + (f"reserved {result.hold.cost}" if result.hold else "nothing reserved"))
        if receipt := await evaluator.settle(result, Usage(40, 480, 170)):
            note(f"{kind}: settled for {receipt.cost}")
    return transcript
