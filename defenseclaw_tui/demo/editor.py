"""The scripted editor. It serves files from the script, runs nothing, and declines whatever it is asked."""

import subprocess
from pathlib import Path

from defenseclaw_tui.demo.peer import Json, Peer
from defenseclaw_tui.demo.scenes import FILES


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
        self._guard.kill()
        self._guard.wait()

    def _call(self, method: str, **params: object) -> Json:
        response = self._agent.call(method, **params)
        if "error" in response:
            raise EOFError(response["error"]["message"])
        result: Json = response["result"]
        return result

    def _handle(self, method: str, params: Json) -> Json:
        if method == "fs/read_text_file":
            return {"content": next((text for name, text in FILES.items() if params["path"].endswith(name)), "")}
        if method == "session/request_permission":
            return {"outcome": {"outcome": "selected", "optionId": params["options"][-1]["optionId"]}}
        return {"terminalId": "demo"} if method == "terminal/create" else {}
