"""The files and terminals that the agent asks the editor for."""

from defenseclaw_engine.acp.frames import Frame, as_text
from defenseclaw_engine.acp.intent import Intent, intent_of_launch
from defenseclaw_guard.session import approvals, asking, markers, metering, tool_calls, write_back
from defenseclaw_guard.session.blocks import block
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.state import Case


def read_file(talk: Conversation, case: Case) -> Task[None]:
    params = case.frame.params
    intent = Intent("read", reads=[as_text(params.get("path"))])
    if case.request:
        case.request.note = intent.reads[0], params.get("line")
    tool_calls.note_mediated(case.session, intent)
    return approvals.relay(talk, case, intent)


def file_content(talk: Conversation, case: Case) -> Task[None]:
    path, line = (case.request and case.request.note) or ("", None)
    before = write_back.text_before_line(talk, write_back.real_path(talk, case, path), line) if line else b""
    verdict, hidden = yield from asking.judge(talk, case, preceded_by=before)
    if hidden:
        write_back.remember(talk, write_back.real_path(talk, case, path), hidden)
    if verdict.action == "allow" or (yield from approvals.may_pass(talk, case, verdict)):
        talk.forward(case)


def write_file(talk: Conversation, case: Case) -> Task[None]:
    params = case.frame.params
    intent = Intent("edit", writes=[as_text(params.get("path"))])
    if not (yield from _may_start(talk, case, intent)):
        return
    values = yield from write_back.resolve(talk, case, write_back.markers_in(talk, params), intent.writes)
    if values is None:
        return
    # Judged with its markers, so that the user's own secret does not raise an alert on every save.
    verdict, _ = yield from asking.judge(talk, case, intent)
    if (yield from approvals.may_pass(talk, case, verdict, intent)):
        if values and type(params.get("content")) is str:
            params["content"], case.frame.raw = markers.restore(params["content"], values), None
        talk.forward(case)


def create_terminal(talk: Conversation, case: Case) -> Task[None]:
    intent = intent_of_launch(case.frame.params)
    if not (yield from _may_start(talk, case, intent)):
        return
    if (yield from write_back.resolve(talk, case, write_back.markers_in(talk, case.frame.params), [])) is None:
        return
    verdict, _ = yield from asking.judge(talk, case, intent)
    if (yield from approvals.may_pass(talk, case, verdict, intent)):
        contained = talk.contain and Frame(case.frame.message | {"params": talk.contain(case.frame.params)})
        talk.forward(case, contained)


def _may_start(talk: Conversation, case: Case, intent: Intent) -> Task[bool]:
    session = case.session
    tool_calls.note_mediated(session, intent)
    # Work that belongs to no announced tool call counts as one.
    if stopped := (
        yield from metering.count_call(talk, session, "" if session.tool_calls else f"request {case.frame.id}")
    ):
        block(talk, case, stopped, explain=False)
    return not stopped
