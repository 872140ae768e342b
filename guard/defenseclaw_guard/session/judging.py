"""Puts questions to the gateway, and applies the redactions in its verdicts."""

from typing import NamedTuple

from defenseclaw_engine.acp import texts
from defenseclaw_engine.acp.frames import as_object, to_utf8
from defenseclaw_engine.acp.intent import Intent
from defenseclaw_engine.vocabulary import Role
from defenseclaw_engine.wire.acts import acts_of, add_real_paths
from defenseclaw_engine.wire.messages import Metering, Question, Ruling, Span, Verdict
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.features.trust import approved_findings, is_tainted
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.markers import Markers, spans_by_string

_MAX_LABEL = 200
Replacements = dict[tuple[Role, str], str]


class Judged(NamedTuple):
    verdict: Verdict
    # The value behind each marker that was put into the frame.
    hidden: dict[str, str]


def label(text: str) -> str:
    """A name from the wire, made fit for an event."""
    return text[:_MAX_LABEL] if text.isascii() else text[:_MAX_LABEL].encode(errors="backslashreplace").decode()


def question_about(context: FrameContext) -> Question:
    frame, session = context.frame, context.session
    request_id = "" if frame.id is None else label(str(frame.id))
    question = Question(0, context.direction, label(context.method), context.surface, label(session.id), request_id)
    question.turn_id = context.turn_id or session.turn_id
    question.is_response = frame.method is None
    question.approved = approved_findings(session)
    return question


def join(strings: list[str]) -> bytes:
    return to_utf8(texts.SEPARATOR.join(strings))


def judge(
    context: FrameContext,
    intent: Intent | None = None,
    *,
    unmediated: bool = False,
    preceded_by: bytes = b"",
    metering: Metering | None = None,
) -> Task[Judged]:
    """Ask about the frame's text and `intent`. Secrets are redacted in the frame, which is not yet forwarded."""
    found = texts.collect(context.frame.message, context.layout)
    if preceded_by:
        # The file's text must come straight after what precedes it in the file.
        content = as_object(context.frame.message.get("result")).get("content")
        found[context.layout.default].sort(key=lambda string: string is not content)
    question = question_about(context)
    question.texts = [(role, join(strings)) for role, strings in found.items()]
    question.unmediated, question.metering = unmediated, metering
    if preceded_by:
        role, text = question.texts[0]
        question.texts[0], question.look_behind = (role, preceded_by + text), len(preceded_by)
    verdict = yield from ask(context, question, intent)
    if not verdict.spans:
        return Judged(verdict, {})
    replacements, hidden = redactions(context.conversation.markers, found, verdict.spans, offset=len(preceded_by))
    context.frame = texts.replaced(context.frame, context.layout, replacements)
    return Judged(verdict, hidden)


def ask(context: FrameContext, question: Question, intent: Intent | None = None) -> Task[Verdict]:
    session, host = context.session, context.conversation.host
    if intent is not None:
        question.acts, question.tainted = acts_of(intent, session.workspace, host.real_paths), is_tainted(session)
    verdict: Verdict = yield question
    while verdict.unresolved and question.acts:
        add_real_paths(question.acts, verdict.unresolved, host.real_paths)
        verdict = yield question
    if verdict.offline and verdict.action == "allow":
        session.tell("is not checking this session", verdict.reason, once=True)
    return verdict


def record(context: FrameContext, ruling: Ruling, *, frame_count: int = 0) -> Task[Verdict]:
    """Put the guard's own ruling on the record. The verdict says whether the mode lets it take effect."""
    question = question_about(context)
    question.ruling, question.frame_count = ruling, frame_count
    verdict: Verdict = yield question
    return verdict


def find_secrets(context: FrameContext, text: str) -> Task[dict[str, str]]:
    """The marker and value of each secret in a text that is not being forwarded."""
    question, data = question_about(context), to_utf8(text)
    question.texts, question.lookup, question.is_response = [("content", data)], True, True
    verdict: Verdict = yield question
    return context.conversation.markers.redact(data, verdict.spans)[1]


def redactions(
    markers: Markers, found: dict[Role, list[str]], spans: list[Span], *, first_text: int = 0, offset: int = 0
) -> tuple[Replacements, dict[str, str]]:
    """What to put in place of each string that holds a secret, and the value behind each marker."""
    replacements: Replacements = {}
    hidden: dict[str, str] = {}
    for index, (role, strings) in enumerate(found.items(), first_text):
        own = [span for span in spans if span.text == index]
        for string, inside, start in spans_by_string(strings, own, offset if index == 0 else 0):
            replacements[role, string], values = markers.redact(to_utf8(string), inside, start)
            hidden |= values
    return replacements, hidden
