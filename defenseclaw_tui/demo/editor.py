"""The scripted editor. It runs nothing, says yes to the agent's questions and no to the guard's."""

import subprocess
from pathlib import Path

from defenseclaw_tui.demo.peer import Json, Peer


class ScriptedEditor:
    def __init__(self, argv: list[str], project: Path) -> None:
        self._project = project
        self._guard = subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=project
        )
        assert self._guard.stdin and self._guard.stdout
        self._agent = Peer(self._guard.stdout, self._guard.stdin, self._handle)
        self._session = ""

    def prompt(self, text: str) -> None:
        if not self._session:
            abilities = {"fs": {"readTextFile": True, "writeTextFile": True}, "terminal": True}
            self._call("initialize", protocolVersion=1, clientCapabilities=abilities)
            self._session = self._call("session/new", cwd=str(self._project), mcpServers=[])["sessionId"]
        self._call("session/prompt", sessionId=self._session, prompt=[{"type": "text", "text": text}])

    def close(self) -> None:
        self._guard.communicate()

    def kill(self) -> None:
        self._guard.kill()

    def _call(self, method: str, **params: object) -> Json:
        response = self._agent.call(method, **params)
        if "error" in response:
            raise EOFError(response["error"]["message"])
        result: Json = response["result"]
        return result

    def _handle(self, method: str, params: Json) -> Json:
        if method == "session/request_permission":
            kind = "reject_once" if params["toolCall"].get("title", "").startswith("DefenseClaw") else "allow_once"
            chosen = next((option for option in params["options"] if option["kind"] == kind), params["options"][-1])
            return {"outcome": {"outcome": "selected", "optionId": chosen["optionId"]}}
        if not (method.startswith("fs/") and (path := Path(params["path"])).is_relative_to(self._project)):
            return {"content": ""}
        if method == "fs/read_text_file":
            return {"content": path.read_text() if path.exists() else ""}
        write_file(path, params["content"])
        return {}


def write_file(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
