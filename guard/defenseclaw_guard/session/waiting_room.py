"""Answers the editor in place of an agent whose new code may not run yet, and asks the user to accept that code.

An editor shows a question only in a session, and only the agent could open one. So the sessions are stand-ins, and
`handover.py` opens the real ones afterwards.
"""

import itertools
import secrets
from typing import NamedTuple

from defenseclaw_engine.acp import frames, methods
from defenseclaw_engine.acp.frames import Frame, InvalidFrame, Noise
from defenseclaw_engine.base.json_values import Json, as_text, objects_in
from defenseclaw_engine.launch.memo import Memo
from defenseclaw_engine.model.vocabulary import PROTOCOL_VERSION
from defenseclaw_guard.session import replies, wording

STAND_IN = "defenseclaw-session-"
_MAX_ANSWERED = 1000
_OPTIONS = [
    {"optionId": "accept", "name": "Accept and continue", "kind": "allow_once"},
    {"optionId": "later", "name": "Not now", "kind": "reject_once"},
]
_REPEATED_LATER = ("authenticate", methods.SET_MODE, methods.SET_MODEL, *methods.CLOSE_SESSION)


class Answered(NamedTuple):
    request: Frame
    session_id: str


class WaitingRoom:
    def __init__(self, memo: Memo, title: str, text: str, problem: str) -> None:
        self._memo, self._title, self._text, self._problem = memo, title, text, problem
        self._serial, self._offered = itertools.count(), set[str]()
        # The id of the open question, its session, and whether a prompt was waiting when it was asked.
        self._question: tuple[str, str, bool] | None = None
        self._prompts: list[Frame] = []
        self.to_editor: list[Frame] = []
        self.answered: list[Answered] = []
        # For the agent, once it runs.
        self.waiting: list[bytes] = []
        self.is_accepted = False

    def receive(self, line: bytes) -> None:
        if self.is_accepted:
            self.waiting.append(line)
            return
        try:
            frame = frames.parse(line)
        except (Noise, InvalidFrame):
            frame = frames.envelope_of(line)
        if frame.method is None:
            self._take_answer(frame)
        elif frame.method == methods.PROMPT and frame.is_request:
            self._prompts.append(frame)
            self._ask(as_text(frame.params.get("sessionId")))
        elif frame.method == methods.CANCEL:
            self._end_prompts("cancelled", as_text(frame.params.get("sessionId")))
        elif frame.is_request:
            self._answer(frame)

    def offer(self) -> None:
        """Asks in a session that has just opened, without waiting for its first prompt."""
        for _, session_id in self.answered:
            if session_id and session_id not in self._offered and not self.is_accepted:
                self._ask(session_id)

    def _answer(self, request: Frame) -> None:
        session_id, result = as_text(request.params.get("sessionId")), dict[str, object]()
        if request.method == methods.INITIALIZE:
            result = self._memo.initialized | {"protocolVersion": PROTOCOL_VERSION}
        elif request.method in ("session/new", "session/fork"):
            result = self._memo.opened | {"sessionId": (session_id := STAND_IN + secrets.token_hex(8))}
        elif request.method in methods.OPEN_SESSION:
            result = self._memo.opened
        elif request.method == methods.SET_OPTION:
            result = {"configOptions": self._options_after(request.params.get("configId"), request.params.get("value"))}
        elif request.method not in _REPEATED_LATER or len(self.answered) >= _MAX_ANSWERED:
            is_list = request.method == "session/list"
            self.to_editor.append(
                replies.result(request.id, {"sessions": []}) if is_list else replies.error(request.id, self._problem)
            )
            return
        self.answered.append(Answered(request, session_id))
        self.to_editor.append(replies.result(request.id, result))

    def _options_after(self, option_id: object, value: object) -> list[Json]:
        options = objects_in(self._memo.opened.get("configOptions"))
        for option in options:
            option |= {"currentValue": value} if option.get("id") == option_id else {}
        return options

    def _ask(self, session_id: str) -> None:
        self._offered.add(session_id)
        if not self._question:
            self._question = id, _, _ = f"defenseclaw-update-{next(self._serial)}", session_id, bool(self._prompts)
            self.to_editor.append(
                replies.question(id, session_id, self._title, [replies.text_content(self._text)], _OPTIONS)
            )

    def _take_answer(self, response: Frame) -> None:
        if not (self._question and response.id == self._question[0]):
            return
        (id, session_id, had_prompt), self._question = self._question, None
        chosen = replies.chosen_kind(response, _OPTIONS)
        self.is_accepted = chosen == "allow_once"
        self.to_editor.append(replies.question_ended(id, session_id, is_allowed=self.is_accepted))
        if self.is_accepted:
            self.waiting = [prompt.to_bytes() for prompt in self._prompts]
        elif self._prompts and not (chosen or had_prompt):
            # Editors dismiss an open question when the user sends a prompt.
            self._ask(as_text(self._prompts[0].params.get("sessionId")))
        else:
            self._end_prompts("end_turn")

    def _end_prompts(self, reason: str, session_id: str = "") -> None:
        for prompt in [prompt for prompt in self._prompts if session_id in ("", prompt.params.get("sessionId"))]:
            self._prompts.remove(prompt)
            notice = wording.notice("has not started the agent", "Send a message to be asked about its update again.")
            self.to_editor.append(replies.message_chunk(as_text(prompt.params.get("sessionId")), notice))
            self.to_editor.append(replies.result(prompt.id, {"stopReason": reason}))
