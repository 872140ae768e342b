"""What makes a session's later verdicts stricter or milder: its taint, and the findings that its user has approved."""

from dataclasses import dataclass, field

from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_engine.model.vocabulary import Surface
from defenseclaw_guard.session.conversation import Session


class _Tainted(dict[str, set[str]]):
    """What each session has seen: secrets, injections. A closed one can be resumed, so its id stays."""


@dataclass
class _Approved:
    for_session: set[str] = field(default_factory=set)
    # With the tool call that each is for: an agent that asked, and then has the editor do the work, is asked once.
    for_call: dict[str, str] = field(default_factory=dict)


def is_tainted(session: Session) -> bool:
    return session.id in session.conversation.states.of(_Tainted)


def saw_injection(session: Session) -> bool:
    return "injection" in session.conversation.states.of(_Tainted).get(session.id, ())


def inherit_taint(fork: Session, origin: Session) -> None:
    if seen := (tainted := fork.conversation.states.of(_Tainted)).get(origin.id):
        tainted[fork.id] = set(seen)


def note_passed(session: Session, verdict: Verdict, surface: Surface) -> None:
    if verdict.taints:
        session.conversation.states.of(_Tainted).setdefault(session.id, set()).update(verdict.taints)
    if surface == "terminal":
        # One yes covers one run.
        for key in verdict.approvals:
            session.states.of(_Approved).for_call.pop(key, None)


def approved_findings(session: Session, surface: Surface) -> list[str]:
    """Another permission request is another call. What the user has linked to a prompt holds for its whole turn."""
    if (approved := session.states.get(_Approved)) is None:
        return []
    for_call = (key for key, at in approved.for_call.items() if surface != "permission" or at == session.turn_id)
    return [*approved.for_session, *for_call]


def approved_for_calls(session: Session) -> list[str]:
    return list(session.states.of(_Approved).for_call)


def approve_for_session(session: Session, verdict: Verdict) -> None:
    session.states.of(_Approved).for_session.update(verdict.approvals)


def approve_for_call(session: Session, verdict: Verdict, call_id: str) -> None:
    """With the turn's id, for the whole turn."""
    approved = session.states.of(_Approved).for_call
    approved.update({key: call_id for key in verdict.approvals if approved.get(key) != session.turn_id})


def end_calls(session: Session, call_id: str | None = None) -> None:
    """One tool call has ended, or all have."""
    if approved := session.states.get(_Approved):
        approved.for_call = {key: at for key, at in approved.for_call.items() if call_id not in (None, at)}
