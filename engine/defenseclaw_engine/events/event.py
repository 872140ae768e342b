"""One thing that happened, before it is stored or shown."""

import os
import socket
import time
from typing import Any, Literal

import msgspec

from defenseclaw_engine import __version__
from defenseclaw_engine.model.vocabulary import Action, Direction, Mode, Severity, Surface

HOST = socket.gethostname()

# An evaluation judges frames. A refusal turns a binding or frame away unjudged. A change is an
# operator's. The rest are the gateway's own; a lifecycle event is something like an unclean stop.
EventKind = Literal["evaluation", "refusal", "change", "lifecycle", "retention", "posture"]


class Event(msgspec.Struct, gc=False):
    time_us: int
    kind: EventKind = "evaluation"
    client: str = ""
    agent: str = ""
    profile: str = ""
    mode: Mode | Literal[""] = ""
    principal: str = ""
    method: str = ""
    direction: Direction | Literal[""] = ""
    surface: Surface = "protocol"
    session_id: str = ""
    request_id: str = ""
    turn_id: str = ""
    raw_action: Action = "allow"
    effective_action: Action = "allow"
    severity: Severity = "INFO"
    rule_ids: tuple[str, ...] = ()
    finding_count: int = 0
    reason: str = ""
    evidence: str = ""
    unmediated: bool = False
    frame_count: int = 0
    latency_us: int = 0
    config_generation: int = 0
    version: str = __version__
    host: str = HOST


def now_us() -> int:
    return time.time_ns() // 1000


def own_principal() -> str:
    return f"uid:{os.geteuid()}"


def change_event(reason: str, **fields: Any) -> Event:
    return Event(now_us(), "change", reason=reason, **{"principal": own_principal(), **fields})
