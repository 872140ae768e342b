"""The agent's reports of its tool calls, which show what it did without asking and which walls it hit."""

from defenseclaw_engine.acp import texts
from defenseclaw_engine.acp.intent import intent_of_tool_call
from defenseclaw_engine.base.json_values import as_text
from defenseclaw_engine.channel.messages import Evaluate
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.subject import Subject
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_guard.session import gate, judging, replies, wording
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.conversation import Session
from defenseclaw_guard.session.features import (
    actions,
    claims,
    metering,
    model_calls,
    model_sightings,
    refusals,
    secret_files,
    taint_and_approvals,
    tool_calls,
    walls,
)
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.outbox import TO_AGENT

_TELLING = {"rawInput", "locations", "title"}


def relay_update(context: FrameContext) -> Task[None]:
    session, change = context.session, context.frame.params["update"]
    call, call_id = tool_calls.merge(session, change), as_text(change.get("toolCallId"))
    # `in_progress` comes before the agent's question, so only the end of a call shows that it ran.
    is_finished = change.get("status") in tool_calls.FINISHED
    if not (is_finished or session.is_replaying):
        yield from secret_files.prepare(context, call.fields)
    done_unasked = tool_calls.done_unasked(session, call) if is_finished else None
    intent = intent_of_tool_call(call.fields) if is_finished or change.keys() & _TELLING else Intent()
    refusal = model_calls.refusal_in(call.fields.get("rawInput"))
    # Where we are in front of the model, what it gets is decided there.
    has_reached = is_finished and not (session.is_replaying or model_sightings.requests_seen(session.conversation))
    verdict, _ = yield from judging.judge_and_redact(
        context,
        done_unasked,
        unmediated=not session.is_replaying,
        source=session.shown_path(intent.summary),
        exposure="reached" if has_reached else "",
        result_of=intent,
    )
    if refusal:
        # The editor would show the agent's complaint about an invalid input.
        shown = {
            "title": "Blocked by DefenseClaw",
            "kind": "other",
            "content": [replies.text_content(wording.code(refusal))],
        }
        context.frame = context.frame.with_value(("params", "update"), context.frame.params["update"] | shown)
        actions.note_stopped(session, "call", call_id, Intent())
    elif is_finished or intent.subjects:
        name = as_text(call.fields.get("name") or call.fields.get("title"))
        actions.note(session, "call", call_id, intent, name=name, verdict=verdict if done_unasked else None)
    if is_finished:
        fallback = "done" if change.get("status") == "completed" else "failed"
        actions.note_end(session, "call", call_id, actions.ending_in(change, fallback) if intent.commands else fallback)
        tool_calls.finish(session, call_id)
        taint_and_approvals.end_calls(session, call_id)
        secret_files.repair(session)
        if not (tool_calls.open_calls(session) or len(model_sightings.pending(session)) > 1):
            walls.end_calls(session)
    if (yield from gate.may_pass(context, verdict)):
        context.forward()
        _report(session, verdict)
    if done_unasked and change.get("status") == "completed":
        yield from claims.note_unasked(context, done_unasked)
    metering.note_output(session, change.get("rawInput", ""))
    yield from metering.count_call(session, call_id)
    # What a file or a page says is no sign of a wall.
    if (is_finished and intent.commands) or (intent.writes and change.get("status") == "failed"):
        output = texts.strings_in([call.fields.get("content"), change.get("rawOutput"), change.get("_meta")])
        yield from refusals.explain_finished(session, "\n".join(output), intent)


def judge_unfinished(context: FrameContext) -> Task[None]:
    """At the end of a turn, a call that started and never asked may well have run."""
    session = context.session
    for intent in tool_calls.unasked_intents(session, "in_progress"):
        question = Evaluate(0, judging.origin_of(context, frame_count=0), Subject("tool", unmediated=True))
        question.origin.surface = "tool"
        _report(session, (yield from judging.evaluate(session, question, intent)), may_cancel=False)


def _report(session: Session, verdict: Verdict, *, may_cancel: bool = True) -> None:
    if not (session.conversation.is_enforcing and verdict.unmediated):
        return
    if verdict.raw_action in ("confirm", "block"):
        cancels = may_cancel and verdict.severity == "CRITICAL" and bool(session.turn_id)
        headline = "stopped this turn" if cancels else "could not check this first"
        session.tell(headline, f"The agent did or tried this without asking. {wording.explanation(verdict)}")
        if cancels:
            session.conversation.out.send(TO_AGENT, replies.cancel(session.id))
