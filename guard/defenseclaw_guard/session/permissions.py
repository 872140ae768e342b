"""The agent's own permission requests, and the user's answers to them."""

from typing import NamedTuple

from defenseclaw_engine.acp.frames import as_object, as_text, objects_in
from defenseclaw_engine.acp.intent import Intent, intent_of_tool_call
from defenseclaw_engine.wire.messages import Verdict
from defenseclaw_guard.session import approvals, asking, replies, tool_calls, write_back
from defenseclaw_guard.session.blocks import block
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.state import Case


class Asked(NamedTuple):
    call_id: str
    options: object
    verdict: Verdict


def relay_request(talk: Conversation, case: Case) -> Task[None]:
    params, session = case.frame.params, case.session
    call = tool_calls.merge(session, as_object(params.get("toolCall")))
    call.asked = True
    intent = intent_of_tool_call(call.fields)
    tool_calls.note_mediated(session, intent)
    markers = write_back.markers_in(talk, call.fields)
    if (yield from write_back.resolve(talk, case, markers, [] if intent.commands else intent.writes)) is None:
        return
    verdict, _ = yield from asking.judge(talk, case, intent)
    if verdict.action == "block":
        block(talk, case, verdict)
        return
    if verdict.action == "confirm":
        _add_reason(case, verdict, intent, objects_in(call.fields.get("content")))
    if case.request:
        case.request.note = Asked(as_text(call.fields.get("toolCallId")), params.get("options"), verdict)
    talk.forward(case)


def relay_answer(talk: Conversation, case: Case) -> Task[None]:
    asked = case.request and case.request.note
    if not isinstance(asked, Asked):
        yield from approvals.relay(talk, case)
        return
    verdict, _ = yield from asking.judge(talk, case)
    if verdict.action in ("block", "confirm"):
        talk.forward(case, replies.result(case.frame.id, replies.choice(asked.options, "reject_once")))
        return
    chosen = approvals.chosen_kind(case.frame.message.get("result"), asked.options)
    if asked.verdict.action == "confirm" and (yield from approvals.record_answer(case, asked.verdict, chosen)):
        case.session.approved_for_call |= dict.fromkeys(asked.verdict.approvals, asked.call_id)
    talk.forward(case)


def _add_reason(case: Case, verdict: Verdict, intent: Intent, content: list[dict[str, object]]) -> None:
    shown = as_object(case.frame.params.get("toolCall"))
    # Earlier text was redacted on its way to the editor, but not in our copy, so only diffs are carried over.
    kept = objects_in(shown.get("content")) or [item for item in content if item.get("type") == "diff"]
    case.frame.params["toolCall"] = shown | {"content": [approvals.reason_block(verdict, intent), *kept]}
    case.frame.raw = None
