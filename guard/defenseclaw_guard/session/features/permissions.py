"""The agent's own permission requests, and the user's answers to them."""

from dataclasses import dataclass

from defenseclaw_engine.acp.intent import edits_in, intent_of_tool_call
from defenseclaw_engine.base.json_values import Json, as_object, as_text, objects_in
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.refusals import DENIED_BY_AGENT_SETTINGS
from defenseclaw_engine.model.verdict import Ruling, Verdict
from defenseclaw_guard.session import gate, judging, replies, wording
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.conversation import Session
from defenseclaw_guard.session.features import (
    actions,
    grants,
    hosts,
    metering,
    model_sightings,
    modes,
    secret_files,
    taint_and_approvals,
    tool_calls,
    walls,
)
from defenseclaw_guard.session.lanes import Task

_DENIED_BY_USER = Ruling("block", DENIED_BY_AGENT_SETTINGS)


def relay_request(context: FrameContext) -> Task[None]:
    params, session, conversation = context.frame.params, context.session, context.conversation
    call = tool_calls.merge(session, as_object(params.get("toolCall")))
    intent, call_id = intent_of_tool_call(call.fields), as_text(call.fields.get("toolCallId"))
    tool_calls.note_mediated(session, intent, call)
    context.intent = intent
    # Some agents ask under an id that none of their tool calls has, and that is not a second call.
    if stopped := (yield from metering.count_call(session, call_id if tool_calls.open_calls(session) == 1 else "")):
        gate.block(context, stopped, explain=False)
        return
    if not (yield from secret_files.keeps_secrets(context, call.fields, intent, edits_in(call.fields, intent))):
        return
    # The user may have been asked already, when the call came from the model.
    is_answered = _may_answer(context) and model_sightings.take_approval(session, intent)
    verdict, _ = yield from judging.judge_and_redact(context, intent, is_answered=is_answered)
    programs = [step.source for step in verdict.steps] or intent.commands
    own = conversation.agent.own_settings(session.workspace, modes.current(session), intent, programs)
    if verdict.action == "block":
        gate.block(context, verdict)
        return
    if own == "deny":
        yield from gate.apply_ruling(context, _DENIED_BY_USER)
        return
    by_editor = intent.kind in conversation.agent.asking.editor_does
    if (yield from gate.is_futile(context, verdict, intent, by_editor=by_editor)):
        return
    taint_and_approvals.note_passed(session, verdict, context.surface)
    needed = grants.needed_for(session, call.fields, intent, verdict)
    actions.note(session, "question", call_id, intent, name=as_text(call.fields.get("title")), verdict=verdict)
    if is_answered:
        taint_and_approvals.approve_for_call(session, verdict, call_id)
        _start(session, intent, verdict, is_users_yes=True)
        context.answer(replies.choice(context.frame.id, params["options"], "allow_once"))
        return
    if verdict.action == "confirm":
        _add_reason(context, verdict, intent, call.fields)
    elif _may_answer(context) and needed and grants.is_covered(session, intent, needed, is_own_rule=own == "allow"):
        _start(session, intent, verdict, is_users_yes=bool(verdict.approvals))
        actions.note(session, "question", call_id, intent, allowed_by="rules" if own == "allow" else "grant")
        context.answer(replies.choice(context.frame.id, params["options"], "allow_once"))
        return
    context.forward(_Asked(call_id, params.get("options"), intent, verdict, needed).relay_answer)


def _start(session: Session, intent: Intent, verdict: Verdict, *, is_users_yes: bool) -> None:
    hosts.note_passed(session, intent, was_approved=bool(verdict.approvals))
    walls.begin_call(session, intent, verdict, is_approved=is_users_yes)


def _is_yes_or_no(options: object) -> bool:
    """Several ways to say yes make it a question, which only the user can answer."""
    return sum(option.get("kind") == "allow_once" for option in objects_in(options)) == 1


def _may_answer(context: FrameContext) -> bool:
    is_live = bool(context.session.id) and not context.session.is_cancelled
    return context.conversation.is_enforcing and is_live and _is_yes_or_no(context.frame.params.get("options"))


@dataclass(frozen=True)
class _Asked:
    call_id: str
    options: object
    intent: Intent
    verdict: Verdict
    needed: frozenset[str]

    def relay_answer(self, context: FrameContext) -> Task[None]:
        session, response_id = context.session, context.frame.id
        verdict, _ = yield from judging.judge_and_redact(context)
        if verdict.action in ("block", "confirm"):
            context.frame = replies.choice(response_id, self.options, "reject_once")
            context.forward()
            return
        chosen = replies.chosen_kind(context.frame, self.options)
        context.intent = self.intent
        if chosen.startswith("allow"):
            actions.note(session, "question", self.call_id, self.intent, allowed_by="user")
        elif self.verdict.action == "confirm":
            actions.note_stopped(session, "question", self.call_id, self.intent)
        else:
            actions.note_end(session, "question", self.call_id, "refused" if chosen else "cancelled")
        if self.verdict.action == "confirm" and (yield from gate.record_answer(context, self.verdict, chosen)):
            taint_and_approvals.approve_for_call(session, self.verdict, self.call_id)
        if chosen.startswith("allow"):
            _start(session, self.intent, self.verdict, is_users_yes=True)
        if context.conversation.is_enforcing and chosen == "allow_always" and _is_yes_or_no(self.options):
            grants.remember(session, self.needed)
            # Told "always", the agent would stop asking. That costs nothing for a tool with nothing in it to judge,
            # and only the agent knows which of its tools the answer covers.
            if self.intent.kind not in ("", "other", "switch_mode") or self.intent.subjects:
                context.frame = replies.choice(response_id, self.options, "allow_once")
        context.forward()


def _add_reason(context: FrameContext, verdict: Verdict, intent: Intent, call: Json) -> None:
    shown = as_object(context.frame.params.get("toolCall"))
    # Earlier text was redacted on its way to the editor, but not in our copy, so only diffs are carried over.
    diffs = [item for item in objects_in(call.get("content")) if item.get("type") == "diff"]
    title, text = wording.question("this action", verdict, intent)
    content = [replies.text_content(text), *(objects_in(shown.get("content")) or diffs)]
    context.frame = context.frame.with_value(("params", "toolCall"), shown | {"title": title, "content": content})
