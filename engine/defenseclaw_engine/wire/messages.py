"""What the guard and the gateway say to each other."""

from typing import Literal

import msgspec

from defenseclaw_engine.vocabulary import Action, Direction, FailMode, Mode, Role, Severity, Surface


class Place(msgspec.Struct, frozen=True, array_like=True, cache_hash=True):
    """Where a session works. A managed gateway has another uid and home, so the guard tells it."""

    cwd: str
    home: str
    workspace: tuple[str, ...] = ()
    temp: tuple[str, ...] = ()
    agent_state: tuple[str, ...] = ()
    guard_files: tuple[str, ...] = ()
    remotes: tuple[str, ...] = ()


class Acts(msgspec.Struct, array_like=True, gc=False):
    """Commands to run and files to touch. Text is UTF-8 that may hold lone surrogates."""

    place: Place
    kind: str
    cwd: bytes
    commands: list[bytes]
    reads: list[bytes]
    writes: list[bytes]
    # The real paths that each spelling leads to, after globs and symlinks.
    real_paths: dict[bytes, list[bytes]]


class Ruling(msgspec.Struct, array_like=True, gc=False):
    """Something that the guard found or did itself, for the record."""

    action: Action
    reason: str
    rule_id: str = ""
    severity: Severity = "INFO"
    kind: Literal["evaluation", "refusal"] = "evaluation"
    holds_in_observe_mode: bool = False


class Metering(msgspec.Struct, array_like=True, gc=False):
    """A turn's totals so far, never its increments, so that asking twice counts once."""

    step: Literal["reserve", "report", "settle", "void"]
    turn: str
    model: str
    # Fresh input, output, cache read and cache write.
    tokens: tuple[float, float, float, float]
    cost_usd: float = 0
    tool_calls: int = 0
    elapsed_ms: float = 0
    estimated: bool = False
    # The turn has been told that it is over budget, and need not be again.
    is_stopped: bool = False


class Question(msgspec.Struct, array_like=True, omit_defaults=True, tag=0, gc=False):
    ticket: int
    direction: Direction
    method: str
    surface: Surface
    session_id: str = ""
    request_id: str = ""
    turn_id: str = ""
    frame_count: int = 1
    texts: list[tuple[Role, bytes]] = []
    acts: Acts | None = None
    # How many bytes at the start of the first text were judged before, and the state that they left.
    look_behind: int = 0
    carry: str = ""
    is_response: bool = False
    # The session has seen a secret or an injection.
    tainted: bool = False
    approved: list[str] = []
    # The agent has done this already.
    unmediated: bool = False
    ruling: Ruling | None = None
    # Only find the secrets: nothing is forwarded, so nothing is recorded.
    lookup: bool = False
    metering: Metering | None = None


class Span(msgspec.Struct, array_like=True, gc=False):
    """A secret's bytes in one of the question's texts."""

    text: int
    start: int
    end: int


class Step(msgspec.Struct, array_like=True, gc=False):
    """One program in a permission request's command, and what an "always allow" of it would cover."""

    source: str
    grant: str


class Verdict(msgspec.Struct, array_like=True, omit_defaults=True, tag=0, gc=False):
    ticket: int
    action: Action = "allow"
    raw_action: Action = "allow"
    carry: str = ""
    # Not a decision yet: ask again with the real paths of these spellings.
    unresolved: list[bytes] = []
    steps: list[Step] = []
    severity: Severity = "INFO"
    rule_ids: list[str] = []
    finding_count: int = 0
    reason: str = ""
    evidence: str = ""
    spans: list[Span] = []
    # One key for each rule and target that an approval would cover.
    approvals: list[str] = []
    taints: bool = False
    unmediated: bool = False
    # Made up by the guard, because the gateway could not be asked.
    offline: bool = False


class Declaration(msgspec.Struct, tag=1):
    """A connection's first record: the binding that the guard was launched for."""

    client: str
    agent: str
    profile: str
    mode: Mode
    # Drift that stops this launch, or an agent update that does not.
    problem: str = ""
    notice: str = ""
    # Only asks for the terms, whatever their mode. An empty profile means the credential's own.
    inquiry: bool = False


class Terms(msgspec.Struct, array_like=True, tag=1):
    """The part of a profile that the guard carries out itself. Sent again when it changes."""

    fail_mode: FailMode = "closed"
    auto_approve: tuple[str, ...] = ()
    hands_off: Literal["emulate", "refuse"] = "emulate"
    sandbox: Literal["auto", "required", "never"] = "auto"
    denied_paths: tuple[str, ...] = ()
    profile: str = ""
    mode: Mode = "action"
    agent_updates: Literal["stop", "record"] = "stop"
    metered: bool = False


class Stop(msgspec.Struct, array_like=True, tag=2):
    reason: str


encode = msgspec.msgpack.Encoder().encode
decode_declaration = msgspec.msgpack.Decoder(Declaration).decode
decode_question = msgspec.msgpack.Decoder(Question).decode
decode_reply = msgspec.msgpack.Decoder(Verdict | Terms | Stop).decode
