"""Puts a frame to the gateway, and applies the redactions in its verdict."""

from typing import NamedTuple

from defenseclaw_engine.acp import texts
from defenseclaw_engine.acp.frames import Frame, as_object, to_utf8
from defenseclaw_engine.acp.intent import Intent
from defenseclaw_engine.vocabulary import Role
from defenseclaw_engine.wire.acts import acts_of, add_real_paths
from defenseclaw_engine.wire.messages import Metering, Question, Ruling, Verdict
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.markers import spans_by_string
from defenseclaw_guard.session.state import Case

_MAX_LABEL = 200


class Judged(NamedTuple):
    verdict: Verdict
    # The value behind each marker that was put into the frame.
    hidden: dict[str, str]


def label(text: str) -> str:
    """A name from the wire, made fit for an event."""
    return text[:_MAX_LABEL] if text.isascii() else text[:_MAX_LABEL].encode(errors="backslashreplace").decode()


def question_about(case: Case) -> Question:
    frame, session = case.frame, case.session
    request_id = "" if frame.id is None else label(str(frame.id))
    question = Question(0, case.direction, label(case.method), case.surface, label(session.id), request_id)
    question.turn_id = session.turn_id
    question.is_response = frame.method is None
    if session.approved_for_session or session.approved_for_call:
        question.approved = [*session.approved_for_session, *session.approved_for_call]
    return question


def join(strings: list[str]) -> bytes:
    return to_utf8(texts.SEPARATOR.join(strings))


def judge(
    talk: Conversation,
    case: Case,
    intent: Intent | None = None,
    *,
    unmediated: bool = False,
    preceded_by: bytes = b"",
    metering: Metering | None = None,
) -> Task[Judged]:
    """Ask about the frame's text and `intent`. Secrets are redacted in the frame, which is not yet forwarded."""
    found = texts.collect(case.frame.message, case.layout)
    if preceded_by:
        # The file's text must come straight after what precedes it in the file.
        content = as_object(case.frame.message.get("result")).get("content")
        found[case.layout.default].sort(key=lambda string: string is not content)
    question = question_about(case)
    question.texts = [(role, join(strings)) for role, strings in found.items()]
    question.unmediated, question.metering = unmediated, metering
    if preceded_by:
        role, text = question.texts[0]
        question.texts[0], question.look_behind = (role, preceded_by + text), len(preceded_by)
    verdict = yield from ask(talk, case, question, intent)
    hidden = redact(talk, [case.frame], case.layout, found, verdict, offset=len(preceded_by)) if verdict.spans else {}
    return Judged(verdict, hidden)


def ask(talk: Conversation, case: Case, question: Question, intent: Intent | None = None) -> Task[Verdict]:
    session = case.session
    if intent is not None:
        question.acts = acts_of(intent, session.place, talk.host.real_paths)
        question.tainted = session.tainted
    verdict: Verdict = yield question
    while verdict.unresolved and question.acts:
        add_real_paths(question.acts, verdict.unresolved, talk.host.real_paths)
        verdict = yield question
    if verdict.taints:
        session.tainted = True
    if verdict.offline and verdict.action == "allow":
        talk.tell(session, "is not checking this session", verdict.reason, once=True)
    return verdict


def record(case: Case, ruling: Ruling, *, frame_count: int = 0) -> Task[Verdict]:
    """Put the guard's own ruling on the record. The verdict says whether the mode lets it take effect."""
    question = question_about(case)
    question.ruling, question.frame_count = ruling, frame_count
    verdict: Verdict = yield question
    return verdict


def redact(
    talk: Conversation,
    frames: list[Frame],
    layout: texts.Layout,
    found: dict[Role, list[str]],
    verdict: Verdict,
    *,
    first_text: int = 0,
    offset: int = 0,
) -> dict[str, str]:
    replacements: dict[tuple[Role, str], str] = {}
    hidden: dict[str, str] = {}
    for index, (role, strings) in enumerate(found.items(), first_text):
        spans = [span for span in verdict.spans if span.text == index]
        for string, inside, start in spans_by_string(strings, spans, offset if index == 0 else 0):
            replacements[role, string], values = talk.markers.redact(to_utf8(string), inside, start)
            hidden |= values
    for frame in frames if replacements else []:
        texts.replace(frame.message, layout, replacements)
        frame.raw = None
    return hidden
