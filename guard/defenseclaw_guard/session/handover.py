"""Repeats to the agent what the waiting room answered for it, and from then on translates the stand-in sessions' ids."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterable

from defenseclaw_engine.acp import frames
from defenseclaw_engine.acp.frames import Frame
from defenseclaw_engine.base.json_values import Json, as_object, as_text
from defenseclaw_guard.session import replies
from defenseclaw_guard.session.waiting_room import STAND_IN, Answered

_REPEAT = "defenseclaw-repeat"
# Inside a string its quotes would be escaped, so this is always a member of an object.
_SESSION_ID = re.compile(rb'(?<!\\)("sessionId"\s*:\s*)("(?:[^"\\]|\\.)*")')


class Handover:
    def __init__(
        self, known_ids: dict[str, str], remember: Callable[[str, str], None], answered: Iterable[Answered] = ()
    ) -> None:
        self._real, self._remember = dict(known_ids), remember
        self._shown = {real: stand_in for stand_in, real in known_ids.items()}
        self._to_repeat, self._waiting, self._early = deque(answered), list[bytes](), list[bytes]()
        # Why a session could not be opened; under no id, why none can.
        self._failures: dict[str, Json] = {}
        self.to_relay: list[bytes] = []
        self.to_editor: list[bytes] = []
        self._repeat_next()

    def from_editor(self, line: bytes) -> None:
        # The agent may need an answer from the editor before it can open a session.
        if self._to_repeat and frames.envelope_of(line).method is not None:
            self._waiting.append(line)
        elif (failure := self._failure_for(line)) and (request := frames.envelope_of(line)).is_request:
            self.to_editor.append(Frame({"jsonrpc": "2.0", "id": request.id, "error": failure}).to_bytes())
        else:
            self.to_relay.append(_translated(line, self._real))

    def from_relay(self, line: bytes) -> None:
        envelope = frames.envelope_of(line) if self._to_repeat else None
        if envelope and envelope.id == _REPEAT and envelope.method is None:
            self._take_result(frames.parse(line))
        elif envelope and envelope.method and not envelope.is_request:
            # It may come before the result that names its session.
            self._early.append(line)
        else:
            self.to_editor.append(_translated(line, self._shown))

    def _failure_for(self, line: bytes) -> Json | None:
        named = [json.loads(found[2]) for found in _SESSION_ID.finditer(line)] if self._failures else []
        return next((self._failures[id] for id in ("", *named) if id in self._failures), None)

    def _repeat_next(self) -> None:
        while self._to_repeat and not self._failures.keys().isdisjoint(("", self._to_repeat[0].session_id)):
            self._to_repeat.popleft()
        if self._to_repeat:
            request = self._to_repeat[0].request.with_value(("id",), _REPEAT)
            self.to_relay.append(_translated(request.to_bytes(), self._real))
        while self._waiting and not self._to_repeat:
            self.from_editor(self._waiting.pop(0))

    def _take_result(self, response: Frame) -> None:
        request, session_id = self._to_repeat.popleft()
        result = as_object(response.message.get("result"))
        if "error" in response.message and not as_text(request.method).startswith(("session/set_", "authenticate")):
            self._failures[session_id] = as_object(response.message["error"])
        if (
            session_id.startswith(STAND_IN)
            and session_id not in self._real
            and (real := as_text(result.get("sessionId")))
        ):
            self._real[session_id], self._shown[real] = real, session_id
            self._remember(session_id, real)
        self.to_editor += [_translated(line, self._shown) for line in self._early]
        self._early.clear()
        # The editor was shown the last launch's choices.
        if options := result.get("configOptions"):
            self._update(session_id, {"sessionUpdate": "config_option_update", "configOptions": options})
        mode = as_object(result.get("modes")).get("currentModeId") or request.params.get("modeId")
        if mode and "result" in response.message:
            self._update(session_id, {"sessionUpdate": "current_mode_update", "currentModeId": mode})
        self._repeat_next()

    def _update(self, session_id: str, change: Json) -> None:
        self.to_editor.append(replies.update(session_id, change).to_bytes())


def _translated(line: bytes, ids: dict[str, str]) -> bytes:
    def other(found: re.Match[bytes]) -> bytes:
        new = ids.get(found[2][1:-1].decode(errors="replace"))
        return found[1] + json.dumps(new).encode() if new else found[0]

    return _SESSION_ID.sub(other, line) if b'"sessionId"' in line else line
