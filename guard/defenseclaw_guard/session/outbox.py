"""What the session wants done. Whoever drives the session empties it after each call."""

import itertools
import traceback
from collections.abc import Callable
from typing import Any

from defenseclaw_engine.acp.frames import Frame
from defenseclaw_engine.channel.messages import Answer, Question
from defenseclaw_engine.model.vocabulary import Direction

TO_AGENT: Direction = "client_to_agent"
TO_EDITOR: Direction = "agent_to_client"
OPPOSITE: dict[Direction, Direction] = {TO_AGENT: TO_EDITOR, TO_EDITOR: TO_AGENT}


class Outbox:
    def __init__(self) -> None:
        self.frames: dict[Direction, list[bytes]] = {TO_AGENT: [], TO_EDITOR: []}
        self.questions: list[Question] = []
        self.stderr: list[bytes] = []
        self.wants_tick = False
        # The user has pressed Stop, and must not be kept waiting for a gateway that is away.
        self.is_urgent = False
        self._serial = itertools.count()
        self._unanswered: dict[int, Callable[[Any], None]] = {}

    def send(self, direction: Direction, frame: Frame) -> None:
        """The one way in which a frame leaves the guard."""
        self.frames[direction].append(frame.to_bytes())

    def log(self, error: Exception) -> None:
        """The exception's text could quote a frame, so only its type and place are logged."""
        self.stderr.append("".join([*traceback.format_tb(error.__traceback__), f"{type(error)}\n"]).encode())

    def ask(self, question: Question, on_answer: Callable[[Any], None]) -> None:
        question.id = next(self._serial)
        self._unanswered[question.id] = on_answer
        self.questions.append(question)

    def deliver(self, answer: Answer) -> None:
        self._unanswered.pop(answer.id)(answer.verdict)
