"""Sessions and turns: opening, prompting, cancelling and closing."""

from functools import partial

from defenseclaw_engine.acp import methods, texts
from defenseclaw_engine.acp.intent import files_in_prompt, intent_of_launch
from defenseclaw_engine.base.json_values import as_object, as_text, objects_in
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.verdict import Ruling
from defenseclaw_engine.model.workspace import Workspace
from defenseclaw_guard.session import gate, judging, replies
from defenseclaw_guard.session.context import FrameContext
from defenseclaw_guard.session.features import (
    actions,
    checkpoints,
    claims,
    dialogs,
    hosts,
    metering,
    modes,
    project_policy,
    refusals,
    secret_files,
    stops,
    taint_and_approvals,
    tool_reports,
    walls,
)
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.outbox import TO_AGENT

_ENDINGS = {
    "end_turn": "done",
    "cancelled": "cancelled",
    "refusal": "the model declined",
    **dict.fromkeys(("max_tokens", "max_turn_requests"), "at the agent's limit"),
}


def open_session(context: FrameContext) -> Task[None]:
    params, session = context.frame.params, context.session
    extra = params.get("additionalDirectories")
    folders = [as_text(params.get("cwd")), *map(as_text, extra if type(extra) is list else [])]
    folders = [folder for folder in folders if folder and "\0" not in folder]
    workspace = context.conversation.host.workspace(folders)
    servers = [line for server in objects_in(params.get("mcpServers")) for line in intent_of_launch(server).commands]
    if (yield from gate.check(context, Intent("mcp", servers, cwd=workspace.cwd) if servers else None)):
        session.is_replaying = context.method == methods.LOAD_SESSION and bool(session.id)
        hosts.note_servers(session, [as_text(server.get("url")) for server in objects_in(params.get("mcpServers"))])
        walls.begin_opening(session, workspace)
        context.forward(partial(_session_opened, workspace, checkpoints.prepare(context.conversation, folders)))


def _session_opened(workspace: Workspace, folders: list[str], context: FrameContext) -> Task[None]:
    origin, result = context.session, context.frame.message.get("result")
    origin.is_replaying = False
    if opened := as_text(as_object(result).get("sessionId")):
        context.session = context.conversation.session(opened)
        context.conversation.host.remember_opening(context.method, as_object(result))
        # A fork holds all that its origin has seen.
        if origin.id:
            taint_and_approvals.inherit_taint(context.session, origin)
    if context.session.id and "result" in context.frame.message:
        context.session.workspace = workspace
        yield from project_policy.open_session(context.session, folders)
        checkpoints.note_folders(context.session, folders)
    walls.end_opening(context.session, workspace)
    yield from modes.relay_report(context)


def close_session(context: FrameContext) -> Task[None]:
    return gate.relay(context, on_response=_session_closed)


def _session_closed(context: FrameContext) -> Task[None]:
    if "result" in context.frame.message:
        dialogs.withdraw(context.session)
        context.conversation.sessions.pop(context.session.id, None)
        walls.follow(context.session)
    return gate.relay(context)


def prompt(context: FrameContext) -> Task[None]:
    session = context.session
    if not (yield from modes.await_switch(session)):
        context.answer(replies.result(context.frame.id, {"stopReason": "cancelled"}))
        return
    if refusal := (yield from project_policy.begin_turn(session)):
        yield from gate.apply_ruling(context, Ruling("block", refusal, severity="MEDIUM", applies_in_observe_mode=True))
        return
    context.turn_id = context.conversation.new_turn_id()
    usage = metering.estimate(context)
    context.conversation.refresh_known_secrets(searches_again=True)
    # The agent reads a linked file itself. An attached one comes as text, which is scanned.
    linked, attached = files_in_prompt(context.frame.params.get("prompt"))
    intent = Intent("read", reads=linked) if linked else None
    verdict, hidden = yield from judging.judge_and_redact(
        context, intent, reservation=usage.reservation, source="your message", exposure="kept"
    )
    if not (yield from gate.may_pass(context, verdict, intent)):
        return
    # The gateway reserves only for a prompt that it lets pass, and this one waited for the user.
    if verdict.action == "confirm" and not (yield from gate.may_pass(context, (yield from usage.reserve()))):
        return
    yield from checkpoints.begin_turn(context)
    if hidden:
        for path, text in attached:
            secret_files.remember(session, path, {marker: value for marker, value in hidden.items() if value in text})
    if linked and verdict.action == "confirm":
        taint_and_approvals.approve_for_call(session, verdict, context.turn_id)
    session.turn_id, session.is_cancelled = context.turn_id, False
    hosts.note_prompt(
        session, "\n".join(as_text(block.get("text")) for block in objects_in(context.frame.params.get("prompt")))
    )
    walls.begin_turn(session)
    context.forward(partial(_turn_ended, context.turn_id, usage))
    actions.begin_turn(session)
    yield from usage.start(verdict)


def _turn_ended(turn_id: str, usage: metering.TurnUsage, context: FrameContext) -> Task[None]:
    session = context.session
    secret_files.repair(session)
    if error := context.frame.message.get("error"):
        yield from refusals.explain(session, "\n".join(texts.strings_in(error)), Intent())
    yield from refusals.await_answers(session)
    yield from tool_reports.judge_unfinished(context)
    yield from usage.settle(context.frame)
    if stops.stopped_by(session) and "error" in context.frame.message:
        # It is the agent's report of our own refusal, which the thread has shown.
        context.frame = replies.result(context.frame.id, {"stopReason": "cancelled"})
    yield from claims.check_model_is_seen(context)
    yield from checkpoints.end_turn(context, turn_id)
    yield from gate.relay(context)
    if turn_id == session.turn_id:
        actions.end_turn(session, _ending(context))
        dialogs.withdraw(session, but_prompts=True)
        taint_and_approvals.end_calls(session)
        walls.end_calls(session)
        session.turn_id, session.is_cancelled = "", False
        session.turn_states.clear()


def _ending(context: FrameContext) -> str:
    reason = as_text(as_object(context.frame.message.get("result")).get("stopReason"))
    return "stopped" if stops.stopped_by(context.session) else _ENDINGS.get(reason, "failed")


def usage_update(context: FrameContext) -> Task[None]:
    if (yield from gate.check(context)):
        context.forward()
        yield from metering.note_usage(context.session, context.frame.params["update"])


def set_model(context: FrameContext) -> Task[None]:
    def answered(response: FrameContext) -> Task[None]:
        if "result" in response.frame.message:
            metering.note_model(context.session, as_text(context.frame.params.get("modelId")))
        return gate.relay(response)

    return gate.relay(context, on_response=answered)


def cancel_at_once(context: FrameContext) -> None:
    """Stop does not wait its turn for the gateway, unless it would overtake its own prompt or carries anything more."""
    conversation, session = context.conversation, context.session
    conversation.out.is_urgent = True
    requests = conversation.open_requests[TO_AGENT].values()
    is_overtaking = any(request.session is session and not request.is_forwarded for request in requests)
    if session.turn_id and not is_overtaking and context.frame.message == replies.cancel(session.id).message:
        context.forward()
        session.is_cancelled = True


def cancel(context: FrameContext) -> Task[None]:
    session = context.session
    if context.is_done:
        yield from judging.judge_and_redact(context)
    else:
        yield from gate.relay(context)
        session.is_cancelled = bool(session.turn_id)
    dialogs.withdraw(session)
    modes.stop_waiting(session)


def cancel_request(context: FrameContext) -> Task[None]:
    request_id = context.frame.params.get("requestId")
    is_id = isinstance(request_id, str | int | float)
    request = context.conversation.open_requests[context.direction].get(request_id) if is_id else None
    if request:
        request.is_cancelled = True
        dialogs.withdraw(request.session, request)
    # The other side has never heard of a request that we were still holding.
    if (yield from gate.check(context)) and not (request and not request.is_forwarded):
        context.forward()
