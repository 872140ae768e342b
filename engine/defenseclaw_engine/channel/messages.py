"""What the guard and the gateway say to each other."""

from typing import Literal

import msgspec

from defenseclaw_engine.model.deed import Deed
from defenseclaw_engine.model.metering import Metering
from defenseclaw_engine.model.project_file import ProjectFile
from defenseclaw_engine.model.subject import Subject
from defenseclaw_engine.model.verdict import Ruling, Verdict
from defenseclaw_engine.model.vocabulary import AgentUpdates, Direction, FailMode, Mode, NetworkMode, Surface


class Origin(msgspec.Struct, array_like=True, gc=False):
    """Where a question comes from, for its event."""

    direction: Direction
    method: str
    surface: Surface
    session_id: str = ""
    request_id: str = ""
    turn_id: str = ""
    frame_count: int = 1
    target: str = ""
    deed: Deed | None = None
    # The key of the project's files that govern it, if any do.
    layer: str = ""


class Question(msgspec.Struct, array_like=True, gc=False):
    # A serial number, which the answer repeats.
    id: int
    origin: Origin


class Evaluate(Question, tag=0):
    subject: Subject
    # A prompt that passes takes this hold on the budget.
    reservation: Metering | None = None


class Record(Question, tag=1):
    ruling: Ruling


class FindSecrets(Question, tag=2):
    """In a text that is not being forwarded, so nothing is recorded."""

    subject: Subject


class Charge(Question, tag=3):
    metering: Metering


class Remember(Question, tag=4):
    """The user has answered "always", so the profile is to list this."""

    kind: Literal["host", "folder"]
    value: str


class Allow(msgspec.Struct, array_like=True, gc=False):
    origin: Origin
    quoted: bytes
    time_us: int
    latency_us: int
    unmediated: bool
    # It is no verdict, but the record of an action or a turn.
    is_action: bool = False


class Cleared(Question, tag=5):
    """What the guard has let pass by itself, and what the agent has done, for the record."""

    allows: list[Allow]


class Layers(Question, tag=6):
    """The project files that the sessions now have, by key. The settings for each come before the answer."""

    layers: dict[str, list[ProjectFile]]


class Answer(msgspec.Struct, array_like=True, tag=0, gc=False):
    id: int
    verdict: Verdict
    # The record can be written, so the guard may go on clearing clean frames itself.
    may_clear: bool = False


class Declaration(msgspec.Struct, tag=1):
    """A connection's first record: the binding that the guard was launched for."""

    client: str
    agent: str
    profile: str
    mode: Mode
    # Why the guard will not start the agent, such as drift from the lock. It is recorded as a refusal.
    problem: str = ""
    # An agent update that the profile tolerates. It is recorded as an alert.
    notice: str = ""
    # As in `Layers`, with the key for the folder that the agent is launched in.
    layers: dict[str, list[ProjectFile]] = {}
    launch_layer: str = ""
    # That folder's policy may choose another mode than the pinned one, which then lasts until the agent ends.
    running_mode: Mode | None = None


class Inquiry(msgspec.Struct, tag=2):
    """A connection's only record: a managed user's command asks for a binding's settings."""

    client: str
    agent: str
    # Empty for the credential's own.
    profile: str


class ProjectReport(msgspec.Struct, frozen=True, array_like=True):
    """What came of a project's files."""

    problems: tuple[str, ...] = ()
    # The keys that loosen without the user's trust.
    ignored: tuple[str, ...] = ()
    # Why the agent may not work there.
    refusal: str = ""
    # The settings that differ from the profile's, and that only a launch can put into effect.
    tighter_at_launch: tuple[str, ...] = ()
    looser_at_launch: tuple[str, ...] = ()


class GuardSettings(msgspec.Struct, array_like=True, tag=1):
    """The part of a profile that the guard carries out itself. Sent again when it changes."""

    fail_mode: FailMode = "closed"
    auto_approve: tuple[str, ...] = ()
    hands_off: Literal["emulate", "refuse"] = "emulate"
    sandbox: Literal["auto", "required", "never"] = "auto"
    denied_paths: tuple[str, ...] = ()
    profile: str = ""
    mode: Mode = "action"
    agent_updates: AgentUpdates = "ask"
    metered: bool = False
    allowed_paths: tuple[str, ...] = ()
    network_mode: NetworkMode = "ask"
    forward: tuple[str, ...] = ()
    model_traffic: Literal["inspect", "pass"] = "inspect"
    model_endpoints: tuple[str, ...] = ()
    # A managed user cannot change the profile.
    may_remember: bool = False
    # Differs for each policy, so that the guard drops what it has concluded from the last.
    generation: int = 0
    # For `policy.portable`. A managed gateway sends none, and judges every frame itself.
    policy: bytes = b""
    checkpoints: bool = True
    layer: str = ""
    # An agent changes none of these without the user's yes.
    policy_files: tuple[str, ...] = ()
    excepts_paths: bool = False
    project: ProjectReport = ProjectReport()


class Stop(msgspec.Struct, array_like=True, tag=2):
    reason: str


class Interrupt(msgspec.Struct, array_like=True, tag=3):
    """An operator has stopped this session's turn."""

    session_id: str


Reply = Answer | GuardSettings | Stop | Interrupt
encode = msgspec.msgpack.Encoder().encode
decode_opening = msgspec.msgpack.Decoder(Declaration | Inquiry).decode
decode_question = msgspec.msgpack.Decoder(Evaluate | Record | FindSecrets | Charge | Remember | Cleared | Layers).decode
decode_reply = msgspec.msgpack.Decoder(Reply).decode
