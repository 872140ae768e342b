"""Puts questions to the gateway, and applies the redactions in its verdicts."""

from defenseclaw_engine.acp import texts
from defenseclaw_engine.base.json_values import as_object
from defenseclaw_engine.base.text import label, to_utf8
from defenseclaw_engine.channel.messages import Evaluate, FindSecrets, Origin, Record
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.metering import Metering
from defenseclaw_engine.model.secrets import Exposure
from defenseclaw_engine.model.subject import FoundIn, Subject, activity_of, found_in
from defenseclaw_engine.model.verdict import Ruling, Span, Verdict
from defenseclaw_engine.model.vocabulary import Role, Surface
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.conversation import Session
from defenseclaw_guard.session.features import actions, exposures
from defenseclaw_guard.session.features.taint_and_approvals import approved_findings, approved_for_calls, is_tainted
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.outbox import TO_EDITOR
from defenseclaw_guard.session.redaction import Markers, spans_by_string

Replacements = dict[tuple[Role, str], str]


def origin_of(context: FrameContext, frame_count: int = 1) -> Origin:
    frame, session = context.frame, context.session
    ids = label(session.id), "" if frame.id is None else label(str(frame.id)), context.turn_id or session.turn_id
    return Origin(
        context.direction, label(context.method), context.surface, *ids, frame_count, "", context.deed, session.layer
    )


def origin_in(session: Session, method: str, surface: Surface, target: str = "", frame_count: int = 1) -> Origin:
    """For what the agent does without a frame."""
    return Origin(
        TO_EDITOR,
        method,
        surface,
        label(session.id),
        "",
        session.turn_id,
        frame_count,
        label(target),
        layer=session.layer,
    )


def join(strings: list[str]) -> bytes:
    return to_utf8(texts.SEPARATOR.join(strings))


def judge_and_redact(
    context: FrameContext,
    intent: Intent | None = None,
    *,
    unmediated: bool = False,
    preceded_by: bytes = b"",
    reservation: Metering | None = None,
    source: str = "",
    exposure: Exposure = "",
    redacts: bool = True,
    is_answered: bool = False,
    result_of: Intent | None = None,
) -> Task[tuple[Verdict, dict[str, str]]]:
    """Ask about the frame's text and `intent`, and redact the frame. Also returns the value behind each new marker."""
    found = texts.collect(context.frame.message, context.layout)
    if preceded_by:
        # The file's text must come straight after what precedes it in the file.
        content = as_object(context.frame.message.get("result")).get("content")
        found[context.layout.default].sort(key=lambda string: string is not content)
    subject = Subject(
        context.surface, [(role, join(strings)) for role, strings in found.items()], unmediated=unmediated
    )
    if preceded_by:
        role, text = subject.texts[0]
        subject.texts[0], subject.look_behind = (role, preceded_by + text), len(preceded_by)
    subject.operation, subject.source, subject.exposure = label(context.frame.method or ""), to_utf8(source), exposure
    context.source, subject.found_in = source, files_behind(context.session, result_of)
    subject.hides_secrets, subject.approved = redacts, approved_for_calls(context.session) if is_answered else []
    verdict = yield from evaluate(context.session, Evaluate(0, origin_of(context), subject, reservation), intent)
    if not verdict.spans:
        return verdict, {}
    replacements, hidden = redactions(context.conversation.markers, found, verdict.spans, offset=len(preceded_by))
    context.frame = texts.replaced(context.frame, context.layout, replacements)
    exposures.tell(context.session, verdict, hidden)
    return verdict, hidden


def files_behind(session: Session, intent: Intent | None) -> FoundIn | None:
    if intent and session.settings.excepts_paths:
        return found_in(intent, session.workspace, session.conversation.host.real_paths)
    return None


def evaluate(session: Session, question: Evaluate, intent: Intent | None = None) -> Task[Verdict]:
    subject, resolver = question.subject, session.conversation.host.real_paths
    subject.approved = subject.approved + approved_findings(session, subject.surface)
    if intent is not None:
        subject.activity, subject.is_tainted = activity_of(intent, session.workspace, resolver), is_tainted(session)
    if session.conversation.is_enforcing and subject.surface != "output":
        _add_known_secrets(session, subject)
    verdict: Verdict = session.conversation.clear(question) or (yield question)
    while verdict.unresolved and subject.activity:
        subject.activity.resolve(verdict.unresolved, resolver)
        verdict = session.conversation.clear(question) or (yield question)
    if verdict.offline and verdict.action == "allow":
        session.tell("is not checking this session", verdict.reason, once=True)
    return verdict


def _add_known_secrets(session: Session, subject: Subject) -> None:
    markers, activity = session.conversation.markers, subject.activity
    searched = [text for _, text in subject.texts] + (activity.commands if activity else [])
    subject.known_secrets = markers.known_in([*searched, subject.source] if subject.source else searched)
    if subject.surface == "model":
        subject.reported = [value for value in subject.known_secrets if exposures.was_kept(session, markers.of(value))]


def record(context: FrameContext, ruling: Ruling, *, frame_count: int = 0) -> Task[Verdict]:
    """Put the guard's own ruling on the record. The verdict says whether the mode lets it take effect."""
    origin = origin_of(context, frame_count)
    if context.intent and ruling.action == "block":
        origin.deed = actions.deed_of(context.session, context.intent, ending="blocked")
    verdict: Verdict = yield Record(0, origin, ruling)
    return verdict


def find_secrets(session: Session, text: str) -> Task[dict[str, str]]:
    """The marker and value of each secret in a text that is not being forwarded."""
    markers, data = session.conversation.markers, to_utf8(text)
    subject = Subject("protocol", [("context", data)], known_secrets=markers.known_in([data]))
    verdict: Verdict = yield FindSecrets(0, origin_in(session, "", "protocol"), subject)
    return markers.redact(data, verdict.spans)[1]


def redactions(
    markers: Markers, found: dict[Role, list[str]], spans: list[Span], *, first_text: int = 0, offset: int = 0
) -> tuple[Replacements, dict[str, str]]:
    """What to put in place of each string that holds a secret, and the value behind each marker."""
    replacements: Replacements = {}
    hidden: dict[str, str] = {}
    for index, (role, strings) in enumerate(found.items(), first_text):
        own = [span for span in spans if span.text_index == index]
        for string, inside, start in spans_by_string(strings, own, offset if index == 0 else 0):
            replacements[role, string], values = markers.redact(to_utf8(string), inside, start)
            hidden |= values
    return replacements, hidden
