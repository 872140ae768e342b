"""The files and terminals that the agent asks the editor for."""

from defenseclaw_engine.acp.frames import as_text
from defenseclaw_engine.acp.intent import Intent, intent_of_launch
from defenseclaw_guard.session import approvals, tool_calls
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.state import Case


def read_file(talk: Conversation, case: Case) -> Task[None]:
    return _relay(talk, case, Intent("read", reads=[as_text(case.frame.params.get("path"))]))


def write_file(talk: Conversation, case: Case) -> Task[None]:
    return _relay(talk, case, Intent("edit", writes=[as_text(case.frame.params.get("path"))]))


def create_terminal(talk: Conversation, case: Case) -> Task[None]:
    return _relay(talk, case, intent_of_launch(case.frame.params))


def _relay(talk: Conversation, case: Case, intent: Intent) -> Task[None]:
    tool_calls.note_mediated(case.session, intent)
    return approvals.relay(talk, case, intent)
