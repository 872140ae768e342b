"""The scripted agent. It changes real files, but only in the demo's home."""

import http.client
import os
import secrets
import select
import sys
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from defenseclaw_tui.demo.peer import Json, Peer
from defenseclaw_tui.demo.scenes import SCENES, Step

_OPTIONS = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")]


class Agent:
    def __init__(self) -> None:
        self.editor = Peer(sys.stdin.buffer, sys.stdout.buffer, self._handle)
        self._session, self._is_cancelled = secrets.token_hex(4), False

    def _handle(self, method: str, params: Json) -> Json:
        self._is_cancelled = method == "session/cancel"
        if method == "initialize":
            return {"protocolVersion": 1, "agentCapabilities": {}}
        if method == "session/new":
            return {"sessionId": self._session, "models": {"currentModelId": "claude-sonnet-4-6"}}
        if method != "session/prompt":
            return {}
        steps = SCENES.get(params["prompt"][0]["text"], [])
        for step in (step for step in steps if not self._is_cancelled):
            self._take(step)
        tokens = {"inputTokens": 4000 * len(steps), "outputTokens": 300 * len(steps), "totalTokens": 4300 * len(steps)}
        return {"stopReason": "cancelled" if self._is_cancelled else "end_turn", "usage": tokens}

    def _take(self, step: Step) -> None:
        path = os.path.abspath(os.path.expanduser(step.subject))
        if step.verb == "say":
            for word in f"{step.subject}\n".split(" "):
                self._report("agent_message_chunk", content={"type": "text", "text": f"{word} "})
        elif step.verb == "read":
            self.editor.call("fs/read_text_file", sessionId=self._session, path=path)
        elif step.verb == "write":
            self.editor.call("fs/write_text_file", sessionId=self._session, path=path, content=step.text)
        else:
            self._run(step)

    def _run(self, step: Step) -> None:
        id = secrets.token_hex(4)
        call = {"toolCallId": id, "kind": "execute", "title": step.subject, "rawInput": {"command": step.subject}}
        self._report("tool_call", status="pending", **call)
        answer = self.editor.call(
            "session/request_permission", sessionId=self._session, toolCall=call, options=_OPTIONS
        )
        if answer.get("result", {}).get("outcome", {}).get("optionId") != "allow_once":
            self._report("tool_call_update", toolCallId=id, status="failed")
            return
        output = self._bring_about(step)
        result = {} if self._is_cancelled else {"rawOutput": {"output": output, "exit_code": step.exit_code}}
        self._report(
            "tool_call_update", toolCallId=id, status="failed" if self._is_cancelled else "completed", **result
        )

    def _bring_about(self, step: Step) -> str:
        """Returns the command's output."""
        if step.seconds and select.select([sys.stdin], [], [], step.seconds)[0]:
            # A request of any kind lets the cancellation in.
            self.editor.call("_demo/wait")
        for name in step.deletes:
            Path(name).unlink(missing_ok=True)
        if step.calls:
            _ask_proxy_for(step.calls)
        try:
            if step.strays_to:
                Path(step.strays_to).expanduser().write_text("Installed.\n")
        except OSError as error:
            return f"sh: cannot create {error.filename}: {error.strerror}"
        return ""

    def _report(self, kind: str, /, **fields: object) -> None:
        change = {"sessionUpdate": kind, **fields}
        self.editor.send(method="session/update", params={"sessionId": self._session, "update": change})


def _ask_proxy_for(host: str) -> None:
    """The demo's environment has no proxy but the guard's, and without that one nothing is tried."""
    if (proxy := urlsplit(os.environ.get("HTTPS_PROXY", ""))).hostname:
        with suppress(OSError), closing(http.client.HTTPConnection(proxy.hostname, proxy.port, timeout=5)) as tunnel:
            tunnel.set_tunnel(host, 443)
            tunnel.connect()


if __name__ == "__main__":
    with suppress(EOFError):
        Agent().editor.serve()
