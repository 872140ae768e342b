"""The scripted agent."""

import os
import secrets
import sys
from contextlib import suppress

from defenseclaw_tui.demo.peer import Json, Peer
from defenseclaw_tui.demo.scenes import FILES, Step, steps_for


class Agent:
    def __init__(self) -> None:
        self.editor = Peer(sys.stdin.buffer, sys.stdout.buffer, self._handle)

    def _handle(self, method: str, params: Json) -> Json:
        if method == "initialize":
            return {"protocolVersion": 1, "agentCapabilities": {}}
        if method == "session/new":
            return {"sessionId": f"demo-{secrets.token_hex(3)}", "models": {"currentModelId": "claude-sonnet-4-6"}}
        if method != "session/prompt":
            return {}
        steps = steps_for(params["prompt"][0]["text"])
        for step in steps:
            self._take(step, params["sessionId"])
        tokens = {"inputTokens": 4000 * len(steps), "outputTokens": 300 * len(steps), "totalTokens": 4300 * len(steps)}
        return {"stopReason": "end_turn", "usage": tokens}

    def _take(self, step: Step, session: str) -> None:
        path = os.path.abspath(os.path.expanduser(step.subject))
        if step.verb == "say":
            for word in f"{step.subject}\n".split(" "):
                change = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": f"{word} "}}
                self.editor.send(method="session/update", params={"sessionId": session, "update": change})
        elif step.verb == "read":
            self.editor.call("fs/read_text_file", sessionId=session, path=path)
        elif step.verb == "write":
            self.editor.call("fs/write_text_file", sessionId=session, path=path, content=FILES[step.subject])
        else:
            self.editor.call("terminal/create", sessionId=session, command=step.subject)


if __name__ == "__main__":
    with suppress(EOFError):
        Agent().editor.serve()
