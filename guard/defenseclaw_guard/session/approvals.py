"""Asks the user in the editor, and carries out verdicts."""

from defenseclaw_engine.acp import methods
from defenseclaw_engine.acp.frames import Json, as_object, as_text, objects_in
from defenseclaw_engine.acp.intent import Intent
from defenseclaw_engine.inert import inert
from defenseclaw_engine.wire.messages import Ruling, Verdict
from defenseclaw_guard.session import asking, replies, streams, wording
from defenseclaw_guard.session.blocks import block
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import AwaitAnswer, Task
from defenseclaw_guard.session.state import TO_EDITOR, Case

_OPTIONS = [
    {"optionId": "once", "name": "Allow once", "kind": "allow_once"},
    {"optionId": "session", "name": "Allow for this session", "kind": "allow_always"},
    {"optionId": "block", "name": "Block", "kind": "reject_once"},
]


def relay(talk: Conversation, case: Case, intent: Intent | None = None) -> Task[None]:
    """The usual path: judge the frame, and forward it if it may pass."""
    verdict, _ = yield from asking.judge(talk, case, intent)
    if verdict.action == "allow" or (yield from may_pass(talk, case, verdict, intent)):
        talk.forward(case)


def may_pass(talk: Conversation, case: Case, verdict: Verdict, intent: Intent | None = None) -> Task[bool]:
    """Block the frame or ask the user, as the verdict says. True if the caller should forward it."""
    if verdict.action not in ("block", "confirm"):
        return True
    yield from streams.release(talk, case.session)
    # Without a session there is no thread to ask in, and no approval means block.
    if verdict.action == "block" or not case.session.id:
        block(talk, case, verdict)
        return False
    chosen = yield from _ask_user(talk, case, verdict, intent)
    approved = yield from record_answer(case, verdict, chosen, frame_count=1 if chosen else 0)
    if not approved:
        block(talk, case, verdict, explain=False)
    return approved


def chosen_kind(result: object, options: object) -> str:
    outcome = as_object(as_object(result).get("outcome"))
    if outcome.get("outcome") != "selected":
        return ""
    kinds = (option.get("kind") for option in objects_in(options) if option.get("optionId") == outcome.get("optionId"))
    return as_text(next(kinds, ""))


def record_answer(case: Case, verdict: Verdict, chosen: str, *, frame_count: int = 0) -> Task[bool]:
    approved = chosen in ("allow_once", "allow_always")
    if chosen == "allow_always":
        case.session.approved_for_session.update(verdict.approvals)
    reason = f"{'Approved' if approved else 'Not approved'} by the user. {verdict.reason}"
    ruling = Ruling("alert" if approved else "block", reason, "".join(verdict.rule_ids[:1]), verdict.severity)
    yield from asking.record(case, ruling, frame_count=frame_count)
    return approved


def reason_block(verdict: Verdict, intent: Intent | None) -> Json:
    """Our reason with the real command, since a tool call's title can say anything."""
    subject = "\n".join(intent.commands[:1] or intent.writes or intent.reads) if intent else ""
    text = f"**DefenseClaw asks first.** {wording.cause(verdict)}\n\n{wording.code(subject or verdict.evidence)}"
    if verdict.evidence and subject and verdict.evidence not in inert(subject):
        text += f"\n\nBecause of:\n\n{wording.code(verdict.evidence)}"
    return {"type": "content", "content": {"type": "text", "text": text}}


def _ask_user(talk: Conversation, case: Case, verdict: Verdict, intent: Intent | None) -> Task[str]:
    request_id, session = talk.new_request_id(), case.session
    call = {
        "toolCallId": request_id,
        "title": f"DefenseClaw: allow {wording.thing(case)}?",
        "kind": "other",
        "status": "pending",
        "content": [reason_block(verdict, intent)],
    }
    params = {"sessionId": session.id, "toolCall": call, "options": _OPTIONS}
    talk.send(TO_EDITOR, replies.request(request_id, methods.PERMISSION, params))
    chosen = chosen_kind((yield AwaitAnswer(request_id, session.id)), _OPTIONS)
    status = "completed" if chosen.startswith("allow") else "failed"
    done = {"sessionUpdate": "tool_call_update", "toolCallId": request_id, "status": status}
    talk.send(TO_EDITOR, replies.update(session.id, done))
    return chosen


def resume(talk: Conversation, *, request_id: object = None, session_id: str = "", result: object = None) -> None:
    for lane in talk.lanes.values():
        lane.unpark(request_id, session_id, result)
