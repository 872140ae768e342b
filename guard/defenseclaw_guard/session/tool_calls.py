"""Follows tool calls, and reports what the agent did without asking."""

from defenseclaw_engine.acp.frames import Json, as_object, as_text
from defenseclaw_engine.acp.intent import Intent, intent_of_tool_call
from defenseclaw_engine.wire.messages import Verdict
from defenseclaw_guard.session import approvals, asking, metering, replies, wording
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.state import TO_AGENT, Case, SessionState, ToolCall

MAX_OPEN_CALLS = 4096
_DESCRIBING = ("toolCallId", "kind", "title", "status", "rawInput", "locations", "content", "_meta")


def merge(session: SessionState, change: Json) -> ToolCall:
    """The first report of a call is often empty, and a permission request may hold only its id."""
    calls, call_id = session.tool_calls, as_text(change.get("toolCallId"))
    if call_id not in calls and len(calls) >= MAX_OPEN_CALLS:
        del calls[next(iter(calls))]
    call = calls.setdefault(call_id, ToolCall())
    known = {key: change[key] for key in _DESCRIBING if change.get(key)}
    if as_object(known.get("rawInput")) and as_object(call.fields.get("rawInput")):
        known["rawInput"] = call.fields["rawInput"] | known["rawInput"]
    if call.fields.get("status") and known.get("status") in ("completed", "failed") and call.fields.get("title"):
        # At the end, some agents replace the command in the title with a summary.
        known.pop("title", None)
    call.fields |= known
    return call


def note_mediated(session: SessionState, intent: Intent) -> None:
    session.mediated |= intent.subjects


def relay_update(talk: Conversation, case: Case) -> Task[None]:
    session, change = case.session, case.frame.params["update"]
    call = merge(session, change)
    # `in_progress` comes before the agent's question, so only the end of a call shows that it ran.
    finished = change.get("status") in ("completed", "failed")
    done_unasked = _done_unasked(session, call) if finished else None
    verdict, _ = yield from asking.judge(talk, case, done_unasked, unmediated=not session.replaying)
    if finished:
        call_id = as_text(change.get("toolCallId"))
        session.tool_calls.pop(call_id, None)
        session.approved_for_call = {key: at for key, at in session.approved_for_call.items() if at != call_id}
    if (yield from approvals.may_pass(talk, case, verdict)):
        talk.forward(case)
        _report(talk, session, verdict)
    if session.tab:
        session.tab.output_bytes += len(str(change.get("rawInput", "")))
        yield from metering.count_call(talk, session, as_text(change.get("toolCallId")))


def judge_unfinished(talk: Conversation, case: Case) -> Task[None]:
    """At the end of a turn, a call that started and never asked may well have run."""
    for call in list(case.session.tool_calls.values()):
        if call.fields.get("status") == "in_progress" and (intent := _done_unasked(case.session, call)):
            question = asking.question_about(case)
            question.surface, question.unmediated, question.frame_count = "tool", True, 0
            _report(talk, case.session, (yield from asking.ask(talk, case, question, intent)), may_cancel=False)


def _done_unasked(session: SessionState, call: ToolCall) -> Intent | None:
    if call.asked or session.replaying:
        return None
    intent = intent_of_tool_call(call.fields)
    if call.fields.get("status") == "failed":
        # An edit fails when we block the read that comes before it.
        touched = {subject for _, subject in session.mediated}
        return None if all(subject in touched for _, subject in intent.subjects) else intent
    return None if intent.subjects <= session.mediated else intent


def _report(talk: Conversation, session: SessionState, verdict: Verdict, *, may_cancel: bool = True) -> None:
    if not (talk.enforcing and verdict.unmediated):
        return
    if verdict.raw_action in ("confirm", "block"):
        cancels = may_cancel and verdict.severity == "CRITICAL" and bool(session.turn_id)
        headline = "stopped this turn" if cancels else "could not check this first"
        talk.tell(session, headline, f"The agent did or tried this without asking. {wording.explanation(verdict)}")
        if cancels:
            talk.send(TO_AGENT, replies.cancel(session.id))
    if verdict.spans:
        detail = "The agent ran that tool itself, so the model has already seen the secret. Replace it if it is real."
        talk.tell(session, "hid a secret in a tool's output", detail, once=True)
