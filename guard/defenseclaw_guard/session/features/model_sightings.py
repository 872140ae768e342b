"""Whether the guard is on the path to the agent's model, and the tool calls that it has passed from there."""

from dataclasses import dataclass

from defenseclaw_engine.model.intent import Intent
from defenseclaw_guard.session.conversation import Conversation, Session


@dataclass
class _Requests:
    seen: int = 0
    # Those in a format whose answers we read.
    read: int = 0


@dataclass
class PassedCall:
    id: str
    intent: Intent
    # With real paths.
    subjects: set[tuple[str, str]]
    # The user has said yes, and the agent has not yet asked them again.
    is_approved: bool = False


class _Passed(list[PassedCall]):
    """Those whose results have not gone back to the model."""


class _JudgedVerbs(set[str]):
    pass


def note_request(session: Session, *, is_read: bool) -> None:
    requests = session.conversation.states.of(_Requests)
    requests.seen, requests.read = requests.seen + 1, requests.read + is_read


def requests_seen(conversation: Conversation) -> int:
    return conversation.states.of(_Requests).seen


def requests_read(conversation: Conversation) -> int:
    return conversation.states.of(_Requests).read


def note_passed(session: Session, id: str, intent: Intent, *, is_approved: bool) -> None:
    if session.turn_id:
        # Agents report a command that edits as an edit.
        judged_verbs(session).update({verb for verb, _ in intent.subjects}, ["write"] * bool(intent.commands))
        session.turn_states.of(_Passed).append(PassedCall(id, intent, session.real_subjects(intent), is_approved))


def judged_verbs(session: Session) -> set[str]:
    """The kinds of action that have passed from the model in this turn. An agent's reports spell them its own way."""
    return session.turn_states.of(_JudgedVerbs)


def note_result(session: Session, id: str) -> None:
    passed = session.turn_states.of(_Passed)
    if call := next((call for call in passed if call.id == id), None):
        passed.remove(call)


def pending(session: Session) -> list[PassedCall]:
    return session.turn_states.get(_Passed) or []


def serves_a_call(session: Session, path: str) -> bool:
    """What is read for such a call goes to a model that we are in front of."""
    calls = pending(session)
    return bool(calls) and any(
        (verb, session.real_path(path)) in call.subjects for call in calls for verb in ("read", "write")
    )


def take_approval(session: Session, intent: Intent) -> bool:
    """Whether the user has just said yes to this very action."""
    for call in pending(session):
        if call.is_approved and intent.subjects and session.real_subjects(intent) <= call.subjects:
            call.is_approved = False
            return True
    return False
