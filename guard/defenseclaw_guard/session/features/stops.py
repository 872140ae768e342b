"""A turn that a budget or an operator has stopped. Until the agent obeys, it may start nothing more."""

from dataclasses import dataclass

from defenseclaw_engine.model.refusals import STOPPED_BY_OPERATOR
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_guard.session import replies, wording
from defenseclaw_guard.session.conversation import Session
from defenseclaw_guard.session.features import dialogs, streams
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.outbox import TO_AGENT

BY_OPERATOR = Verdict("block", "block", reason=STOPPED_BY_OPERATOR)


@dataclass
class _Stop:
    verdict: Verdict | None = None


def stopped_by(session: Session) -> Verdict | None:
    return state.verdict if (state := session.turn_states.get(_Stop)) else None


def stop(session: Session, verdict: Verdict) -> Task[None]:
    if session.turn_id and not stopped_by(session):
        session.turn_states.of(_Stop).verdict = verdict
        session.conversation.out.send(TO_AGENT, replies.cancel(session.id))
        dialogs.withdraw(session, but_prompts=True)
        yield from streams.release(session)
        session.tell("stopped this turn", wording.cause(verdict))
