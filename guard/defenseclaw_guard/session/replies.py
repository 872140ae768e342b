"""The frames that the guard makes up."""

from defenseclaw_engine.acp import methods
from defenseclaw_engine.acp.frames import Frame, RequestId
from defenseclaw_engine.base.json_values import Json, as_object, as_text, objects_in

# Zed shows -32000 as "authentication required".
BLOCKED = -32001
_CANCELLED = -32800


def result(request_id: RequestId, value: Json) -> Frame:
    return Frame({"jsonrpc": "2.0", "id": request_id, "result": value})


def error(request_id: RequestId, message: str, *, is_cancelled: bool = False) -> Frame:
    fault = {"code": _CANCELLED, "message": "Cancelled"} if is_cancelled else {"code": BLOCKED, "message": message}
    return Frame({"jsonrpc": "2.0", "id": request_id, "error": fault})


def request(request_id: str, method: str, params: Json) -> Frame:
    return Frame({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})


def notification(method: str, params: Json) -> Frame:
    return Frame({"jsonrpc": "2.0", "method": method, "params": params})


def update(session_id: str, change: Json) -> Frame:
    return notification(methods.UPDATE, {"sessionId": session_id, "update": change})


def message_chunk(session_id: str, text: str) -> Frame:
    return update(session_id, {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}})


def cancel(session_id: str) -> Frame:
    return notification(methods.CANCEL, {"sessionId": session_id})


def text_content(text: str) -> Json:
    return {"type": "content", "content": {"type": "text", "text": text}}


def question(request_id: str, session_id: str, title: str, content: list[Json], options: list[Json]) -> Frame:
    call = {"toolCallId": request_id, "title": title, "kind": "other", "status": "pending", "content": content}
    return request(request_id, methods.PERMISSION, {"sessionId": session_id, "toolCall": call, "options": options})


def question_ended(request_id: str, session_id: str, *, is_allowed: bool) -> Frame:
    status = "completed" if is_allowed else "failed"
    return update(session_id, {"sessionUpdate": "tool_call_update", "toolCallId": request_id, "status": status})


def choice(request_id: RequestId, options: object, kind: str) -> Frame:
    """The answer that picks an option by kind, since ids differ between agents. Without one, `cancelled`."""
    for option in objects_in(options):
        if option.get("kind") == kind:
            return result(request_id, {"outcome": {"outcome": "selected", "optionId": option.get("optionId")}})
    return result(request_id, {"outcome": {"outcome": "cancelled"}})


def chosen_option(response: Frame, options: object) -> Json:
    outcome = as_object(as_object(response.message.get("result")).get("outcome"))
    chosen = (option for option in objects_in(options) if option.get("optionId") == outcome.get("optionId"))
    return next(chosen, {}) if outcome.get("outcome") == "selected" else {}


def chosen_kind(response: Frame, options: object) -> str:
    return as_text(chosen_option(response, options).get("kind"))
