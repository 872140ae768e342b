"""Which handler, surface and text layout each frame gets."""

from collections.abc import Callable

from defenseclaw_engine.acp import methods, texts
from defenseclaw_engine.acp.frames import Frame, as_object
from defenseclaw_engine.vocabulary import Direction
from defenseclaw_guard.session import approvals, callbacks, modes, permissions, streams, tool_calls, turns
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.lanes import Task
from defenseclaw_guard.session.state import TO_AGENT, TO_EDITOR, Case, Pending, SessionState

Handler = Callable[[Conversation, Case], Task[None]]
Route = tuple[Handler, texts.Layout]

# By the direction of the request: its route, then its response's.
_ROUTES: dict[Direction, dict[str, tuple[Route, Route]]] = {
    TO_AGENT: {
        methods.INITIALIZE: ((turns.initialize, texts.VERBATIM), (turns.initialized, texts.VERBATIM)),
        methods.PROMPT: ((turns.prompt, texts.PROMPT), (turns.turn_ended, texts.OUTPUT)),
        **dict.fromkeys(
            (methods.SET_MODE, methods.SET_OPTION), ((modes.choose, texts.VERBATIM), (modes.chosen, texts.OUTPUT))
        ),
        methods.SET_MODEL: ((turns.set_model, texts.VERBATIM), (approvals.relay, texts.OUTPUT)),
        methods.CANCEL: ((turns.cancel, texts.CONTENT), (approvals.relay, texts.OUTPUT)),
        **dict.fromkeys(
            methods.OPEN_SESSION, ((turns.open_session, texts.VERBATIM), (turns.session_opened, texts.OUTPUT))
        ),
        **dict.fromkeys(
            methods.CLOSE_SESSION, ((approvals.relay, texts.VERBATIM), (turns.session_closed, texts.OUTPUT))
        ),
    },
    TO_EDITOR: {
        methods.READ_FILE: ((callbacks.read_file, texts.VERBATIM), (callbacks.file_content, texts.CONTENT)),
        methods.WRITE_FILE: ((callbacks.write_file, texts.VERBATIM), (approvals.relay, texts.CONTENT)),
        methods.CREATE_TERMINAL: ((callbacks.create_terminal, texts.VERBATIM), (approvals.relay, texts.CONTENT)),
        methods.PERMISSION: ((permissions.relay_request, texts.TOOL_CALL), (permissions.relay_answer, texts.CONTENT)),
    },
}


def route(frame: Frame, direction: Direction, session: SessionState, request: Pending | None) -> tuple[Case, Handler]:
    is_response = frame.method is None
    method = frame.method or (request.method if request else "")
    surface = methods.SURFACES.get(method, "tool")
    case = Case(frame, direction, method, surface, texts.OUTPUT, session, request)
    if frame.method == methods.UPDATE and direction == TO_EDITOR:
        return case, _route_update(case)

    asked_by_editor = (direction == TO_AGENT) != is_response
    if routes := _ROUTES[TO_AGENT if asked_by_editor else TO_EDITOR].get(method):
        handler, case.layout = routes[is_response]
        return case, handler
    if direction == TO_AGENT:
        # Sign-in and settings carry credentials that the agent is meant to have.
        configures = (surface == "protocol" and not is_response) or "auth" in method.lower()
        case.layout = texts.VERBATIM if configures else texts.CONTENT
    return case, approvals.relay


def _route_update(case: Case) -> Handler:
    change = as_object(case.frame.params.get("update"))
    kind = change.get("sessionUpdate")
    if kind in methods.TEXT_UPDATES:
        text = as_object(change.get("content")).get("text")
        if type(text) is str and not case.frame.is_request:
            case.text, case.stream_key = text, (kind, change.get("messageId"))
            return streams.relay
    elif kind in methods.TOOL_UPDATES:
        case.surface, case.layout = "tool", texts.TOOL_CALL
        return tool_calls.relay_update
    elif kind in ("current_mode_update", "config_option_update"):
        return modes.reported
    elif kind == "usage_update":
        return turns.usage_update
    return approvals.relay
