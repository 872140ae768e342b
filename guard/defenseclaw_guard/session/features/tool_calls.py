"""Follows tool calls, and reports what the agent did without asking."""

from dataclasses import dataclass, field

from defenseclaw_engine.acp.intent import intent_of_tool_call
from defenseclaw_engine.base.json_values import Json, as_object, as_text
from defenseclaw_engine.channel.messages import Evaluate
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.subject import Subject
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_guard.session import gate, judging, replies, wording
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.conversation import Session
from defenseclaw_guard.session.features import metering, secret_files, taint_and_approvals
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.outbox import TO_AGENT

MAX_OPEN_CALLS = 4096
_DESCRIBING = ("toolCallId", "kind", "name", "title", "status", "rawInput", "locations", "content", "_meta")
_FINISHED = ("completed", "failed")


@dataclass(slots=True)
class ToolCall:
    """A `tool_call` and its updates, merged."""

    fields: Json = field(default_factory=dict)
    was_asked: bool = False


@dataclass
class _ToolCalls:
    open: dict[str, ToolCall] = field(default_factory=dict)
    # Commands and paths that were judged before the fact.
    mediated: set[tuple[str, str]] = field(default_factory=set)


def open_calls(session: Session) -> int:
    return len(session.turn_states.of(_ToolCalls).open)


def merge(session: Session, change: Json) -> ToolCall:
    """The first report of a call is often empty, and a permission request may hold only its id."""
    calls, call_id = session.turn_states.of(_ToolCalls).open, as_text(change.get("toolCallId"))
    if call_id not in calls and len(calls) >= MAX_OPEN_CALLS:
        del calls[next(iter(calls))]
    call = calls.setdefault(call_id, ToolCall()) if call_id else ToolCall()
    known = {key: change[key] for key in _DESCRIBING if change.get(key)}
    if as_object(known.get("rawInput")) and as_object(call.fields.get("rawInput")):
        known["rawInput"] = call.fields["rawInput"] | known["rawInput"]
    if call.fields.get("status") and known.get("status") in _FINISHED and call.fields.get("title"):
        # At the end, some agents replace the command in the title with a summary.
        known.pop("title", None)
    call.fields |= known
    return call


def note_mediated(session: Session, intent: Intent, call: ToolCall | None = None) -> None:
    session.turn_states.of(_ToolCalls).mediated |= intent.subjects
    if call and intent.subjects:
        call.was_asked = True


def relay_update(context: FrameContext) -> Task[None]:
    session, change = context.session, context.frame.params["update"]
    call, call_id = merge(session, change), as_text(change.get("toolCallId"))
    # `in_progress` comes before the agent's question, so only the end of a call shows that it ran.
    is_finished = change.get("status") in _FINISHED
    if not (is_finished or session.is_replaying):
        yield from secret_files.prepare(context, call.fields)
    done_unasked = _done_unasked(session, call) if is_finished else None
    verdict, _ = yield from judging.judge_and_redact(context, done_unasked, unmediated=not session.is_replaying)
    if is_finished:
        session.turn_states.of(_ToolCalls).open.pop(call_id, None)
        taint_and_approvals.end_calls(session, call_id)
        secret_files.repair(session)
    if (yield from gate.may_pass(context, verdict)):
        context.forward()
        _report(session, verdict)
    metering.note_output(session, change.get("rawInput", ""))
    yield from metering.count_call(session, call_id)


def judge_unfinished(context: FrameContext) -> Task[None]:
    """At the end of a turn, a call that started and never asked may well have run."""
    session = context.session
    for call in list(session.turn_states.of(_ToolCalls).open.values()):
        if call.fields.get("status") == "in_progress" and (intent := _done_unasked(session, call)):
            question = Evaluate(0, judging.origin_of(context, frame_count=0), Subject("tool", unmediated=True))
            question.origin.surface = "tool"
            _report(session, (yield from judging.evaluate(context, question, intent)), may_cancel=False)


def _done_unasked(session: Session, call: ToolCall) -> Intent | None:
    if call.was_asked or session.is_replaying:
        return None
    intent, mediated = intent_of_tool_call(call.fields), session.turn_states.of(_ToolCalls).mediated
    if call.fields.get("status") == "failed":
        # An edit fails when we block the read that comes before it.
        touched = {subject for _, subject in mediated}
        return None if all(subject in touched for _, subject in intent.subjects) else intent
    return None if intent.subjects <= mediated else intent


def _report(session: Session, verdict: Verdict, *, may_cancel: bool = True) -> None:
    if not (session.conversation.is_enforcing and verdict.unmediated):
        return
    if verdict.raw_action in ("confirm", "block"):
        cancels = may_cancel and verdict.severity == "CRITICAL" and bool(session.turn_id)
        headline = "stopped this turn" if cancels else "could not check this first"
        session.tell(headline, f"The agent did or tried this without asking. {wording.explanation(verdict)}")
        if cancels:
            session.conversation.out.send(TO_AGENT, replies.cancel(session.id))
    if verdict.spans:
        detail = "The agent ran that tool itself, so the model has already seen the secret. Replace it if it is real."
        session.tell("hid a secret in a tool's output", detail, once=True)
