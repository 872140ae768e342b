"""What each side sees when something is blocked."""

from defenseclaw_engine.acp import methods
from defenseclaw_engine.wire.messages import Verdict
from defenseclaw_guard.session import replies, wording
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.state import TO_AGENT, Case


def block(talk: Conversation, case: Case, verdict: Verdict, *, explain: bool = True) -> None:
    frame = case.frame
    if explain:
        headline = f"blocked {wording.thing(case)}"
        # Agents retry, and the user need not hear of each attempt.
        retried = case.method == methods.READ_FILE or not frame.is_request
        talk.tell(case.session, headline, wording.explanation(verdict), once=retried)

    error = replies.error(frame.id, f"Blocked by DefenseClaw: {wording.cause(verdict)}")
    if frame.method is None:
        if case.request:
            talk.forward(case, error)
    elif case.method == methods.PROMPT and case.session.id:
        # `stopReason: refusal` would make Zed delete the user's message and hide the reason.
        talk.send_back(case, replies.result(frame.id, {"stopReason": "end_turn"}))
    elif case.method == methods.PERMISSION and "options" in frame.params:
        # An error reply fails some agents' whole turn.
        talk.send_back(case, replies.result(frame.id, replies.choice(frame.params["options"], "reject_once")))
    elif case.method == methods.CANCEL and case.session.id:
        # The user can always stop the agent, with a frame that carries nothing unjudged.
        talk.send(TO_AGENT, replies.cancel(case.session.id))
    else:
        talk.send_back(case, error)
    case.closed = True
