"""Carries out verdicts: forwards a frame, asks the user about it, or blocks it."""

from defenseclaw_engine.acp import methods
from defenseclaw_engine.base.json_values import as_object, as_text
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.channel.messages import Origin, Record
from defenseclaw_engine.model.deed import AllowedBy, Deed
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.refusals import NOT_APPROVED
from defenseclaw_engine.model.verdict import Ruling, Verdict
from defenseclaw_guard.session import judging, replies, wording
from defenseclaw_guard.session.context import FrameContext, Handler
from defenseclaw_guard.session.conversation import Session
from defenseclaw_guard.session.features import actions, dialogs, hosts, streams, taint_and_approvals, walls
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.outbox import TO_AGENT


def relay(context: FrameContext, intent: Intent | None = None, on_response: Handler | None = None) -> Task[None]:
    """The usual path: judge the frame, and forward it if it may pass."""
    if (yield from check(context, intent)):
        context.forward(on_response)


def check(context: FrameContext, intent: Intent | None = None) -> Task[bool]:
    verdict, _ = yield from judging.judge_and_redact(context, intent)
    return (yield from may_pass(context, verdict, intent))


def may_pass(context: FrameContext, verdict: Verdict, intent: Intent | None = None) -> Task[bool]:
    """Block the frame or ask the user, as the verdict says. True if the caller should forward it."""
    is_terminal = context.frame.method == methods.CREATE_TERMINAL
    if verdict.action in ("block", "confirm"):
        yield from streams.release(context.session)
        if is_terminal and (yield from is_futile(context, verdict, intent, by_editor=True)):
            return False
        # Without a session there is no thread to ask in, and no approval means block.
        if verdict.action == "block" or not context.session.id:
            block(context, verdict)
            return False
        title, text = wording.question(_thing(context), verdict, intent)
        is_new_work = context.method == methods.PROMPT
        chosen = yield from dialogs.ask(context.session, title, text, context.request, even_if_cancelled=is_new_work)
        if not (yield from record_answer(context, verdict, chosen, frame_count=1 if chosen else 0)):
            block(context, verdict, explain=False)
            return False
    taint_and_approvals.note_passed(context.session, verdict, context.surface)
    if context.intent and not context.deed:
        allowed_by: AllowedBy = (
            "user"
            if verdict.action == "confirm"
            else "grant"
            if verdict.action != "allow" and verdict.approvals
            else "rules"
        )
        actions.note(context.session, *place_of(context), context.intent, allowed_by=allowed_by, verdict=verdict)
    if is_terminal and intent:
        walls.begin_terminal(context.session, intent, verdict)
    hosts.note_passed(context.session, intent, was_approved=bool(verdict.approvals))
    return True


def is_futile(context: FrameContext, verdict: Verdict, intent: Intent | None, *, by_editor: bool) -> Task[bool]:
    """Blocks a call that the sandbox would stop whatever the user answered."""
    if ruling := walls.ruling_if_futile(context.session, verdict, intent, by_editor=by_editor):
        yield from apply_ruling(context, ruling)
        return True
    return False


def record_answer(context: FrameContext, verdict: Verdict, chosen: str, *, frame_count: int = 0) -> Task[bool]:
    origin = judging.origin_of(context, frame_count)
    if context.source:
        origin.deed = Deed("finding", to_utf8(context.source))
    return record_choice(context.session, origin, verdict, chosen, context.intent)


def record_choice(
    session: Session, origin: Origin, verdict: Verdict, chosen: str, intent: Intent | None = None
) -> Task[bool]:
    approved = chosen in ("allow_once", "allow_always")
    if intent:
        origin.deed = Deed() if approved else actions.deed_of(session, intent, ending="refused")
    if approved and intent and intent.reads and not (intent.commands or intent.writes):
        # An agent reads a file several times for one edit, and the first yes has shown it all.
        taint_and_approvals.approve_for_call(session, verdict, session.turn_id)
    if chosen == "allow_always":
        taint_and_approvals.approve_for_session(session, verdict)
    reason = f"{'Approved by the user.' if approved else NOT_APPROVED} {verdict.reason}"
    yield Record(
        0, origin, Ruling("alert" if approved else "block", reason, "".join(verdict.rule_ids[:1]), verdict.severity)
    )
    return approved


def apply_ruling(context: FrameContext, ruling: Ruling) -> Task[None]:
    """Block for a reason of the guard's own. Observe mode only records it, unless the ruling holds in both modes."""
    verdict = yield from judging.record(context, ruling, frame_count=1)
    if verdict.action == "block" or ruling.applies_in_observe_mode:
        verdict.reason = ruling.reason
        yield from streams.release(context.session)
        block(context, verdict)
    else:
        context.forward()


def block(context: FrameContext, verdict: Verdict, *, explain: bool = True) -> None:
    """Each side is told in the way that lets it go on."""
    frame, session = context.frame, context.session
    if context.intent:
        actions.note_stopped(session, *place_of(context), context.intent)
    if explain:
        # Agents retry, and the user need not hear of each attempt.
        retried = context.method == methods.READ_FILE or not frame.is_request
        session.tell(f"blocked {_thing(context)}", wording.explanation(verdict), once=retried)
    is_cancelled = bool(context.request and context.request.is_cancelled)
    error = replies.error(frame.id, f"Blocked by DefenseClaw: {wording.cause(verdict)}", is_cancelled=is_cancelled)
    if frame.method is None:
        if context.request:
            context.frame = error
            context.forward()
    elif context.method == methods.PROMPT and session.id:
        # `stopReason: refusal` would make Zed delete the user's message and hide the reason.
        context.answer(replies.result(frame.id, {"stopReason": "cancelled" if is_cancelled else "end_turn"}))
    elif context.method == methods.PERMISSION and "options" in frame.params:
        # An error reply fails some agents' whole turn.
        context.answer(replies.choice(frame.id, frame.params["options"], "reject_once"))
    elif context.method == methods.CANCEL and session.id:
        # The user can always stop the agent, with a frame that carries nothing unjudged.
        context.conversation.out.send(TO_AGENT, replies.cancel(session.id))
    else:
        context.answer(error)
    context.is_done = True


def place_of(context: FrameContext) -> tuple[str, str]:
    """Where an action is being seen, and its id there."""
    if context.method == methods.PERMISSION:
        return "question", as_text(as_object(context.frame.params.get("toolCall")).get("toolCallId"))
    return "editor", str(context.frame.id)


def _thing(context: FrameContext) -> str:
    return wording.thing(context.method, context.direction, is_response=context.frame.method is None)
