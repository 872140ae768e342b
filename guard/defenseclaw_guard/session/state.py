"""What the guard remembers about a session, a request and a frame."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from defenseclaw_engine.acp.frames import Frame, Json
from defenseclaw_engine.acp.texts import Layout
from defenseclaw_engine.catalog import Reach
from defenseclaw_engine.vocabulary import Direction, Surface
from defenseclaw_engine.wire.messages import Place, Verdict

TO_AGENT: Direction = "client_to_agent"
TO_EDITOR: Direction = "agent_to_client"
OPPOSITE: dict[Direction, Direction] = {TO_AGENT: TO_EDITOR, TO_EDITOR: TO_AGENT}
MODE = ""


class Chunk(NamedTuple):
    """Streamed text, with the frame that carried it."""

    frame: Frame
    text: str


@dataclass(slots=True)
class Stream:
    """One kind of streamed text, such as messages or thoughts."""

    look_behind: bytes = b""
    carry: str = ""


@dataclass(slots=True)
class ToolCall:
    """A `tool_call` and its updates, merged."""

    fields: Json = field(default_factory=dict)
    asked: bool = False


@dataclass(slots=True)
class Control:
    """The session's mode, or one of its config options."""

    option_id: str = ""
    # The agent takes `session/set_mode`.
    settable: bool = False
    choices: list[object] = field(default_factory=list)
    real: object = None
    shown: object = None
    # What the guard approves in the agent's place while `shown` differs from `real`.
    reach: Reach | None = None
    last_asking: object = None
    # The no-prompts value that the agent is being asked to leave.
    left: object = None


@dataclass(slots=True)
class Tab:
    """What a metered turn has used."""

    case: "Case"
    id: str
    started: float
    input_tokens: float
    reported: float = 0
    output_bytes: int = 0
    tool_calls: set[str] = field(default_factory=set)
    stopped_by: Verdict | None = None


@dataclass(slots=True)
class SessionState:
    id: str
    place: Place
    turn_id: str = ""
    # `session/load` replays history, which is not new activity.
    replaying: bool = False
    tainted: bool = False
    streams: dict[str, Stream] = field(default_factory=dict)
    held: list[Chunk] = field(default_factory=list)
    held_key: tuple[str, object] = ("", None)
    held_at: float = 0
    judging_stream: bool = False
    tool_calls: dict[str, ToolCall] = field(default_factory=dict)
    # Commands and paths that were judged before the fact in this turn.
    mediated: set[tuple[str, str]] = field(default_factory=set)
    approved_for_session: set[str] = field(default_factory=set)
    # Approval key to tool call: an agent that asked, and then has the editor do the work, is asked once.
    approved_for_call: dict[str, str] = field(default_factory=dict)
    grants: set[str] = field(default_factory=set)
    controls: dict[str, Control] = field(default_factory=lambda: {MODE: Control()})
    # The id of our own request to the agent to go back to asking, until it is answered.
    switching: str = ""
    tab: Tab | None = None
    model: str = ""
    context_tokens: float = 0
    # The agent's figure for the whole session, and how much of it is settled, if that is known.
    cost_reported: float = 0
    cost_charged: float | None = 0
    charged_by_cost: bool = False
    told: set[str] = field(default_factory=set)

    def end_turn(self) -> None:
        self.turn_id = ""
        for per_turn in self.tool_calls, self.mediated, self.approved_for_call, self.told:
            per_turn.clear()


@dataclass(slots=True)
class Pending:
    """A request that has no answer yet."""

    method: str
    session: SessionState
    # Whatever the request's handler leaves for the response's.
    note: Any = None


@dataclass(slots=True)
class Case:
    """A frame on its way through. A response carries its request's method and surface."""

    frame: Frame
    direction: Direction
    method: str
    surface: Surface
    layout: Layout
    session: SessionState
    request: Pending | None = None
    text: str = ""
    stream_key: tuple[str, object] | None = None
    # Forwarded or answered.
    closed: bool = False
