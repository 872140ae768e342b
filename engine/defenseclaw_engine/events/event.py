"""One thing that happened, before it is stored or shown."""

import os
import socket
import time
from contextlib import suppress
from typing import Annotated, Any, Literal, NamedTuple, get_type_hints

import msgspec

from defenseclaw_engine import __version__
from defenseclaw_engine.model.deed import AllowedBy, Verb
from defenseclaw_engine.model.secrets import Exposure
from defenseclaw_engine.model.vocabulary import Action, Direction, Mode, Severity, Surface

HOST = socket.gethostname()

# An evaluation judges frames. An action is something that an agent did, or a turn's start or end.
# A refusal turns a binding or frame away unjudged. A change is an operator's.
# The rest are the gateway's own; a lifecycle event is something like an unclean stop.
EventKind = Literal["evaluation", "action", "refusal", "change", "lifecycle", "retention", "posture"]


class Column(NamedTuple):
    """Where a field is stored, and how it is exported."""

    # A `shape` is a set of values that many events repeat, and is stored once. A `row` belongs to one event.
    part: Literal["shape", "row"]
    # Its name in the exported record's body, after `defenseclaw.`.
    body_name: str = ""
    field_class: Literal["metadata", "identifier", "reason", "evidence"] = "metadata"


def now_us() -> int:
    return time.time_ns() // 1000


class Event(msgspec.Struct, kw_only=True, gc=False):
    """A new field is one line here: text, a number, a bool or, in the shape, a tuple of words. Never rename one."""

    time_us: Annotated[int, Column("row")] = msgspec.field(default_factory=now_us)
    kind: Annotated[EventKind, Column("shape", "acp.event.kind")] = "evaluation"
    client: Annotated[str, Column("shape", "acp.client")] = ""
    agent: Annotated[str, Column("shape", "acp.agent")] = ""
    profile: Annotated[str, Column("shape", "acp.profile")] = ""
    mode: Annotated[Mode | Literal[""], Column("shape", "guardrail.mode")] = ""
    principal: Annotated[str, Column("shape", "acp.principal", "identifier")] = ""
    method: Annotated[str, Column("shape", "acp.method")] = ""
    direction: Annotated[Direction | Literal[""], Column("shape")] = ""
    surface: Annotated[Surface, Column("shape", "acp.surface")] = "protocol"
    session_id: Annotated[str, Column("row")] = ""
    request_id: Annotated[str, Column("row")] = ""
    turn_id: Annotated[str, Column("row")] = ""
    raw_action: Annotated[Action, Column("shape", "guardrail.raw_action")] = "allow"
    effective_action: Annotated[Action, Column("shape", "guardrail.effective_action")] = "allow"
    severity: Annotated[Severity, Column("shape", "security.severity")] = "INFO"
    rule_ids: Annotated[tuple[str, ...], Column("shape", "guardrail.rule_ids")] = ()
    finding_count: Annotated[int, Column("row", "guardrail.finding_count")] = 0
    reason: Annotated[str, Column("row", "guardrail.reason", "reason")] = ""
    evidence: Annotated[str, Column("row", "guardrail.evidence_summary", "evidence")] = ""
    unmediated: Annotated[bool, Column("shape", "acp.unmediated")] = False
    frame_count: Annotated[int, Column("row", "acp.frame_count")] = 0
    latency_us: Annotated[int, Column("row")] = 0
    config_generation: Annotated[int, Column("row")] = 0
    version: Annotated[str, Column("shape")] = __version__
    host: Annotated[str, Column("shape", "acp.host", "identifier")] = HOST
    # An action's whole command, paths or address; a connection's `host:port`; or the file or command that held a secret.
    target: Annotated[str, Column("row", "acp.target", "evidence")] = ""
    exposure: Annotated[Exposure, Column("shape", "acp.secret_exposure")] = ""
    user: Annotated[str, Column("shape", "acp.user", "identifier")] = ""
    project: Annotated[str, Column("shape", "acp.project", "evidence")] = ""
    verb: Annotated[Verb, Column("shape", "acp.verb")] = ""
    allowed_by: Annotated[AllowedBy, Column("shape", "acp.allowed_by")] = ""
    ending: Annotated[str, Column("shape", "acp.ending")] = ""
    flag: Annotated[Action | Literal[""], Column("shape", "acp.flag")] = ""
    # In usertokens.
    cost: Annotated[int, Column("row", "acp.cost_usertokens")] = 0
    tokens: Annotated[int, Column("row", "acp.tokens")] = 0


_HINTS = get_type_hints(Event, include_extras=True)
COLUMNS: dict[str, Column] = {name: hint.__metadata__[0] for name, hint in _HINTS.items()}


def own_principal() -> str:
    return f"uid:{os.geteuid()}"


def user_of(principal: str) -> str:
    """The account's name, or else the principal itself."""
    with suppress(ImportError, KeyError, ValueError):
        import pwd

        return pwd.getpwuid(int(principal.removeprefix("uid:"))).pw_name
    return principal


def change_event(reason: str, **fields: Any) -> Event:
    return Event(
        kind="change", reason=reason, **{"principal": own_principal(), "user": user_of(own_principal()), **fields}
    )
