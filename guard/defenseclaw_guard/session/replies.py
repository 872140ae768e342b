"""The frames that the guard makes up."""

from defenseclaw_engine.acp import methods
from defenseclaw_engine.acp.frames import Frame, Json, RequestId, objects_in

# Zed shows -32000 as "authentication required".
BLOCKED = -32001


def result(request_id: RequestId, value: Json) -> Frame:
    return Frame({"jsonrpc": "2.0", "id": request_id, "result": value})


def error(request_id: RequestId, message: str) -> Frame:
    return Frame({"jsonrpc": "2.0", "id": request_id, "error": {"code": BLOCKED, "message": message}})


def request(request_id: str, method: str, params: Json) -> Frame:
    return Frame({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})


def update(session_id: str, change: Json) -> Frame:
    return Frame({"jsonrpc": "2.0", "method": methods.UPDATE, "params": {"sessionId": session_id, "update": change}})


def message_chunk(session_id: str, text: str) -> Frame:
    return update(session_id, {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}})


def cancel(session_id: str) -> Frame:
    return Frame({"jsonrpc": "2.0", "method": methods.CANCEL, "params": {"sessionId": session_id}})


def choice(options: object, kind: str) -> Json:
    """The answer that picks an option by kind, since ids differ between agents. Without one, `cancelled`."""
    for option in objects_in(options):
        if option.get("kind") == kind:
            return {"outcome": {"outcome": "selected", "optionId": option.get("optionId")}}
    return {"outcome": {"outcome": "cancelled"}}


def with_text(chunk: Frame, text: str) -> Frame:
    change = chunk.params["update"]
    change = {**change, "content": {**change["content"], "text": text}}
    return Frame({**chunk.message, "params": {**chunk.params, "update": change}})
