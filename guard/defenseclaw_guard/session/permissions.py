"""The agent's own permission requests, and the user's answers to them."""

from typing import NamedTuple

from defenseclaw_engine.acp.frames import Json, as_object, as_text, objects_in
from defenseclaw_engine.acp.intent import WRITING_KINDS, Intent, intent_of_tool_call
from defenseclaw_engine.wire.messages import Ruling, Verdict
from defenseclaw_guard.session import approvals, asking, metering, replies, tool_calls, write_back
from defenseclaw_guard.session.blocks import block
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.state import MODE, Case, ToolCall

_DENIED_BY_USER = Ruling("block", "The agent's own settings deny this.")


class Asked(NamedTuple):
    call_id: str
    options: object
    verdict: Verdict
    grants: set[str]


def relay_request(talk: Conversation, case: Case) -> Task[None]:
    params, session = case.frame.params, case.session
    call = tool_calls.merge(session, as_object(params.get("toolCall")))
    intent = intent_of_tool_call(call.fields)
    call.asked = call.asked or bool(intent.subjects)
    tool_calls.note_mediated(session, intent)
    # Some agents ask under an id that none of their tool calls has, and that is not a second call.
    call_id = as_text(call.fields.get("toolCallId")) if len(session.tool_calls) == 1 else ""
    if stopped := (yield from metering.count_call(talk, session, call_id)):
        call.asked = True
        block(talk, case, stopped, explain=False)
        return
    markers = write_back.markers_in(talk, call.fields)
    if (yield from write_back.resolve(talk, case, markers, [] if intent.commands else intent.writes)) is None:
        return
    verdict, _ = yield from asking.judge(talk, case, intent)
    mode, programs = as_text(session.controls[MODE].real), [step.source for step in verdict.steps]
    own = talk.agent.own_settings(session.place, mode, intent, programs or intent.commands)
    if own == "deny" and verdict.action != "block":
        verdict = yield from asking.record(case, _DENIED_BY_USER)
    if verdict.action == "block":
        call.asked = True
        block(talk, case, verdict)
        return

    grants = _grants_for(talk, intent, verdict)
    if verdict.action == "confirm":
        _add_reason(case, verdict, intent, objects_in(call.fields.get("content")))
    elif (
        talk.enforcing
        and grants
        and _is_yes_or_no(params)
        and (own == "allow" or _is_granted(talk, case, intent, grants))
    ):
        talk.send_back(case, replies.result(case.frame.id, replies.choice(params["options"], "allow_once")))
        return
    if case.request:
        case.request.note = Asked(as_text(call.fields.get("toolCallId")), params.get("options"), verdict, grants)
    talk.forward(case)


def _grants_for(talk: Conversation, intent: Intent, verdict: Verdict) -> set[str]:
    """What an "always allow" of this request covers. Nothing, where the guard may never answer for the user."""
    if intent.kind == "switch_mode":
        return set()
    if intent.kind != "execute" and not intent.commands:
        return {intent.kind}
    found = intent.commands and (talk.agent.command_in_title or not intent.command_is_title)
    return {step.grant for step in verdict.steps} or {"no program"} if found else set()


def _is_yes_or_no(params: Json) -> bool:
    """Several ways to say yes make it a question, which only the user can answer."""
    return sum(option.get("kind") == "allow_once" for option in objects_in(params.get("options"))) == 1


def _is_granted(talk: Conversation, case: Case, intent: Intent, grants: set[str]) -> bool:
    kind = "execute" if intent.commands and intent.kind not in ("read", "search") else intent.kind
    reaches = (
        {control.reach for control in case.session.controls.values()} if talk.terms.hands_off == "emulate" else set()
    )
    hands_off = "all" in reaches or ("edits" in reaches and kind in WRITING_KINDS)
    return hands_off or kind in talk.terms.auto_approve or grants <= case.session.grants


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
    is_mode_choice = case.session.tool_calls.get(asked.call_id, ToolCall()).fields.get("kind") == "switch_mode"
    if talk.enforcing and chosen == "allow_always" and _is_yes_or_no({"options": asked.options}) and not is_mode_choice:
        # Told "always", the agent would stop asking, and the guard would stop seeing.
        case.session.grants |= asked.grants
        talk.forward(case, replies.result(case.frame.id, replies.choice(asked.options, "allow_once")))
    else:
        talk.forward(case)


def _add_reason(case: Case, verdict: Verdict, intent: Intent, content: list[Json]) -> None:
    shown = as_object(case.frame.params.get("toolCall"))
    # Earlier text was redacted on its way to the editor, but not in our copy, so only diffs are carried over.
    kept = objects_in(shown.get("content")) or [item for item in content if item.get("type") == "diff"]
    case.frame.params["toolCall"] = shown | {"content": [approvals.reason_block(verdict, intent), *kept]}
    case.frame.raw = None
