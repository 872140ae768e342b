"""The life of a conversation: initializing, opening sessions, prompting and cancelling."""

from defenseclaw_engine.acp import methods
from defenseclaw_engine.acp.frames import as_object, as_text, objects_in
from defenseclaw_engine.acp.intent import Intent, intent_of_launch
from defenseclaw_engine.vocabulary import PROTOCOL_VERSION
from defenseclaw_engine.wire.messages import Place, Ruling
from defenseclaw_guard.session import approvals, asking, metering, modes, replies, streams, tool_calls, wording
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import AwaitAnswer, Task
from defenseclaw_guard.session.state import Case


def _is_newer(version: object) -> bool:
    return type(version) is int and version > PROTOCOL_VERSION


def initialize(talk: Conversation, case: Case) -> Task[None]:
    # Version 2 has no `fs/*` or `terminal/*`, so the agent would do that work unseen.
    if talk.enforcing and _is_newer(case.frame.params.get("protocolVersion")):
        case.frame.params["protocolVersion"], case.frame.raw = PROTOCOL_VERSION, None
    return approvals.relay(talk, case)


def initialized(talk: Conversation, case: Case) -> Task[None]:
    if not _is_newer(as_object(case.frame.message.get("result")).get("protocolVersion")):
        yield from approvals.relay(talk, case)
        return
    ruling = Ruling("block", f"The agent does not speak protocol version {PROTOCOL_VERSION}.", kind="refusal")
    if (yield from approvals.may_pass(talk, case, (yield from asking.record(case, ruling, frame_count=1)))):
        talk.forward(case)


def open_session(talk: Conversation, case: Case) -> Task[None]:
    params = case.frame.params
    extra = params.get("additionalDirectories")
    folders = [as_text(params.get("cwd")), *map(as_text, extra if type(extra) is list else [])]
    place = talk.host.place([folder for folder in folders if folder and "\0" not in folder])
    if case.request:
        case.request.note = place
    if case.session.id and case.method != "session/fork":
        case.session.place = place
    servers = [line for server in objects_in(params.get("mcpServers")) for line in intent_of_launch(server).commands]
    intent = Intent("mcp", servers, cwd=place.cwd) if servers else None
    verdict, _ = yield from asking.judge(talk, case, intent)
    if (yield from approvals.may_pass(talk, case, verdict, intent)):
        case.session.replaying = case.method == methods.LOAD_SESSION and bool(case.session.id)
        talk.forward(case)


def session_opened(talk: Conversation, case: Case) -> Task[None]:
    case.session.replaying = False
    if opened := as_text(as_object(case.frame.message.get("result")).get("sessionId")):
        case.session = talk.session(opened)
        if case.request and isinstance(case.request.note, Place):
            case.session.place = case.request.note
    return modes.reported(talk, case)


def session_closed(talk: Conversation, case: Case) -> Task[None]:
    if "result" in case.frame.message:
        talk.sessions.pop(case.session.id, None)
    return approvals.relay(talk, case)


def prompt(talk: Conversation, case: Case) -> Task[None]:
    session = case.session
    if session.switching:
        yield AwaitAnswer(session.switching, session.id)
        if session.switching:
            talk.send_back(case, replies.result(case.frame.id, {"stopReason": "cancelled"}))
            return
    earlier_turn = session.turn_id
    session.turn_id = turn_id = talk.new_turn_id()
    tab = metering.open_tab(talk, case)
    if case.request:
        case.request.note = turn_id, tab
    verdict, _ = yield from asking.judge(talk, case, metering=metering.reservation(tab) if tab else None)
    passes = yield from approvals.may_pass(talk, case, verdict)
    if passes and tab and verdict.action == "confirm":
        # The gateway reserves only for a prompt that it lets pass, and this one waited for the user.
        passes = yield from approvals.may_pass(
            talk, case, (yield from metering.ask(talk, tab, metering.reservation(tab)))
        )
    if not passes:
        session.turn_id = earlier_turn
        return
    if verdict.spans:
        yield from streams.release(talk, session)
        talk.tell(session, "redacted a secret in your message", f"The agent gets a marker. {wording.cause(verdict)}")
    talk.forward(case)
    if tab:
        session.tab, tab.started = tab, talk.host.now()
        tab.stopped_by = verdict if verdict.raw_action == "block" else None
        yield from metering.report(talk, session)


def turn_ended(talk: Conversation, case: Case) -> Task[None]:
    session = case.session
    turn_id, tab = (case.request and case.request.note) or ("", None)
    yield from tool_calls.judge_unfinished(talk, case)
    if tab:
        yield from metering.close_tab(talk, tab, case.frame.message)
    yield from approvals.relay(talk, case)
    if turn_id == session.turn_id:
        session.end_turn()


def usage_update(talk: Conversation, case: Case) -> Task[None]:
    yield from approvals.relay(talk, case)
    yield from metering.note_usage(talk, case.session, case.frame.params["update"])


def set_model(talk: Conversation, case: Case) -> Task[None]:
    case.session.model = as_text(case.frame.params.get("modelId"))
    return approvals.relay(talk, case)


def cancel(talk: Conversation, case: Case) -> Task[None]:
    yield from approvals.relay(talk, case)
    approvals.resume(talk, session_id=case.session.id)
