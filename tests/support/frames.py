"""Builders and readers for ACP frames."""

import json

OPTIONS = [
    {"optionId": "yes", "name": "Allow", "kind": "allow_once"},
    {"optionId": "ever", "name": "Always", "kind": "allow_always"},
    {"optionId": "no", "name": "Reject", "kind": "reject_once"},
]


def request(id, method, session="s1", **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": {"sessionId": session, **params}}


def result(id, **value):
    return {"jsonrpc": "2.0", "id": id, "result": value}


def update(kind, session="s1", /, **fields):
    params = {"sessionId": session, "update": {"sessionUpdate": kind, **fields}}
    return {"jsonrpc": "2.0", "method": "session/update", "params": params}


def chunk(text, session="s1", kind="agent_message_chunk"):
    return update(kind, session, content={"type": "text", "text": text})


def prompt(id, text, session="s1"):
    return request(id, "session/prompt", session, prompt=[{"type": "text", "text": text}])


def cancel(session="s1"):
    return {"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": session}}


def permission(id, session="s1", **call):
    return request(
        id, "session/request_permission", session, toolCall={"toolCallId": f"c{id}", **call}, options=OPTIONS
    )


def may_run(id, command, session="s1"):
    return permission(id, session, kind="execute", title="Shell", rawInput={"command": command})


def selected(id, option):
    return result(id, outcome={"outcome": "selected", "optionId": option})


def answer(asked, kind):
    return selected(asked["id"], next(o["optionId"] for o in asked["params"]["options"] if o["kind"] == kind))


def text_of(frames):
    updates = (frame["params"]["update"] for frame in frames if frame.get("method") == "session/update")
    return "".join(u["content"]["text"] for u in updates if u["sessionUpdate"].endswith("_chunk"))


def line(message):
    return json.dumps(message).encode() + b"\n"
