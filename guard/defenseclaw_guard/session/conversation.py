"""The state that every handler shares, and the only ways in which a frame leaves the guard."""

import hashlib
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from defenseclaw_engine.acp.frames import Frame, Json, RequestId
from defenseclaw_engine.asking.arrangement import Arrangement
from defenseclaw_engine.vocabulary import Direction
from defenseclaw_engine.wire.acts import Resolver
from defenseclaw_engine.wire.messages import Place, Question, Terms
from defenseclaw_guard.session import replies, wording
from defenseclaw_guard.session.lanes import Lane
from defenseclaw_guard.session.markers import Markers
from defenseclaw_guard.session.state import MODE, OPPOSITE, TO_AGENT, TO_EDITOR, Case, Pending, SessionState

MAX_SESSIONS = 4096


@dataclass(frozen=True)
class Host:
    """The session's only view of the machine."""

    # With no folders, the place of the guard's own working folder.
    place: Callable[[list[str]], Place]
    real_paths: Resolver
    read_text: Callable[[str], str]
    now: Callable[[], float] = time.time


@dataclass(slots=True)
class Outbox:
    """What the session wants done. Whoever drives it empties these after each call."""

    frames: dict[Direction, list[bytes]] = field(default_factory=lambda: {TO_AGENT: [], TO_EDITOR: []})
    questions: list[Question] = field(default_factory=list)
    stderr: list[bytes] = field(default_factory=list)
    wants_tick: bool = False


class Conversation:
    def __init__(self, *, enforcing: bool, host: Host, markers: Markers, run_id: str) -> None:
        self.enforcing = enforcing
        self.host = host
        self.markers = markers
        # For each file that was read, the value behind each of its markers.
        self.hidden: dict[str, dict[str, str]] = {}
        self.terms = Terms()
        self.agent = Arrangement()
        # Wraps a `terminal/create` request in the agent's sandbox, if it has one.
        self.contain: Callable[[Json], Json] | None = None
        self.out = Outbox()
        self.lanes = {way: Lane(ticket, self.out.questions) for ticket, way in enumerate((TO_AGENT, TO_EDITOR))}
        # By the direction that the request travelled: both sides count their ids from 0.
        self.pending: dict[Direction, dict[RequestId, Pending]] = {TO_AGENT: {}, TO_EDITOR: {}}
        self.sessions: dict[str, SessionState] = {}
        self.no_session = SessionState("", host.place([]))
        # The agent never sees `run_id`, so no id of its own can collide with ours.
        self.id_prefix = f"defenseclaw-{run_id}-"
        self._run_id = run_id
        self.agent_id_prefix = f"defenseclaw-{hashlib.sha256(run_id.encode()).hexdigest()[:12]}-"
        self._serial = itertools.count(1)

    def new_request_id(self) -> str:
        return f"{self.id_prefix}{next(self._serial)}"

    def new_agent_request_id(self) -> str:
        return f"{self.agent_id_prefix}{next(self._serial)}"

    def new_turn_id(self) -> str:
        return f"{self._run_id}-{next(self._serial)}"

    def session(self, session_id: object) -> SessionState:
        """Updates can arrive before the result that names their session."""
        if type(session_id) is not str or not session_id:
            return self.no_session
        if (found := self.sessions.get(session_id)) is None:
            if len(self.sessions) >= MAX_SESSIONS:
                del self.sessions[min(self.sessions, key=lambda known: bool(self.sessions[known].turn_id))]
            found = self.sessions[session_id] = SessionState(session_id, self.no_session.place)
            found.controls[MODE].reach = self.agent.hands_off
        return found

    def send(self, direction: Direction, frame: Frame) -> None:
        if frame.method is None:
            self.pending[OPPOSITE[direction]].pop(frame.id, None)
        self.out.frames[direction].append(frame.to_bytes())

    def forward(self, case: Case, instead: Frame | None = None) -> None:
        case.closed = True
        self.send(case.direction, instead or case.frame)

    def send_back(self, case: Case, response: Frame) -> None:
        """Answer a request in its receiver's place."""
        case.closed = True
        if case.frame.is_request:
            self.send(OPPOSITE[case.direction], response)

    def tell(self, session: SessionState, headline: str, detail: str, *, once: bool = False) -> None:
        """Show a notice in the session's thread; with `once`, not again in this turn."""
        text = wording.notice(headline, detail)
        if session.id and not session.replaying and text not in session.told:
            if once:
                session.told.add(text)
            self.send(TO_EDITOR, replies.message_chunk(session.id, text))
