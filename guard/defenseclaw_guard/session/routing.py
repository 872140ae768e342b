"""Which handler, surface and text layout each frame gets."""

from typing import NamedTuple

from defenseclaw_engine.acp import methods, texts
from defenseclaw_engine.base.json_values import as_object
from defenseclaw_engine.model.vocabulary import Direction
from defenseclaw_guard.session import gate
from defenseclaw_guard.session.context import FrameContext, Handler
from defenseclaw_guard.session.features import (
    editor_requests,
    metering,
    modes,
    permissions,
    protocol,
    streams,
    tool_reports,
    turns,
)
from defenseclaw_guard.session.outbox import TO_AGENT, TO_EDITOR


class Route(NamedTuple):
    handler: Handler
    layout: texts.Layout = texts.VERBATIM


# A response goes to whatever its request's handler named.
_ROUTES: dict[Direction, dict[str, Route]] = {
    TO_AGENT: {
        methods.CANCEL_REQUEST: Route(turns.cancel_request),
        methods.INITIALIZE: Route(protocol.initialize),
        **dict.fromkeys(methods.OPEN_SESSION, Route(turns.open_session)),
        **dict.fromkeys(methods.CLOSE_SESSION, Route(turns.close_session)),
        **dict.fromkeys((methods.SET_MODE, methods.SET_OPTION), Route(modes.choose)),
        methods.SET_MODEL: Route(turns.set_model),
        methods.PROMPT: Route(turns.prompt, texts.PROMPT),
        methods.CANCEL: Route(turns.cancel, texts.CONTENT),
    },
    TO_EDITOR: {
        methods.CANCEL_REQUEST: Route(turns.cancel_request),
        methods.MCP_MESSAGE: Route(editor_requests.call_mcp_tool),
        methods.READ_FILE: Route(editor_requests.read_file),
        methods.WRITE_FILE: Route(editor_requests.write_file),
        methods.CREATE_TERMINAL: Route(editor_requests.create_terminal),
        **dict.fromkeys((methods.TERMINAL_OUTPUT, "terminal/wait_for_exit"), Route(editor_requests.read_terminal)),
        methods.PERMISSION: Route(permissions.relay_request, texts.TOOL_CALL),
    },
}
_UPDATES: dict[str, Handler] = {
    **dict.fromkeys(("current_mode_update", "config_option_update"), modes.relay_report),
    "usage_update": turns.usage_update,
}


def route(context: FrameContext) -> Handler:
    """Also gives the context its surface and layout."""
    method, direction, is_response = context.method, context.direction, context.frame.method is None
    context.surface = methods.SURFACES.get(method, "tool")
    if not is_response and (found := _ROUTES[direction].get(method)):
        context.layout = found.layout
        return found.handler
    if direction == TO_EDITOR:
        context.layout = texts.OUTPUT
        if context.frame.method in methods.UPDATES:
            return _route_update(context)
    else:
        # Sign-in and settings carry credentials that the agent is meant to have.
        configures = (context.surface == "protocol" and not is_response) or methods.is_sign_in(method)
        context.layout = texts.VERBATIM if configures else texts.CONTENT
    return (is_response and context.request and context.request.on_response) or gate.relay


def _route_update(context: FrameContext) -> Handler:
    if streams.chunk_in(context.frame):
        if meta := context.frame.params["update"].get("_meta"):
            metering.note_chunk(context.session, meta)
        return streams.relay
    kind = as_object(context.frame.params.get("update")).get("sessionUpdate")
    if kind in methods.TOOL_UPDATES:
        context.surface, context.layout = "tool", texts.TOOL_CALL
        return tool_reports.relay_update
    return _UPDATES.get(kind, gate.relay) if type(kind) is str else gate.relay
