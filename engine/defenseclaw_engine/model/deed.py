"""An action as an operator reads it: what was done, who allowed it, and how it ended."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from defenseclaw_engine.model.vocabulary import Action, Severity

Verb = Literal[
    "",
    "run",
    "edit",
    "delete",
    "move",
    "change",
    "read",
    "search",
    "fetch",
    "tool",
    "connect",
    "wall",
    "secret",
    "finding",
    "turn",
]
# `rules`: judged first, and nobody was asked. `grant`: an earlier answer, a mode or a setting. `agent`: it did not ask.
AllowedBy = Literal["", "rules", "user", "grant", "agent"]
RUNNING = "running"


class Deed(msgspec.Struct, array_like=True, gc=False):
    """With no verb, the event is a step of an action that has a record of its own."""

    verb: Verb = ""
    target: bytes = b""
    project: str = ""
    allowed_by: AllowedBy = ""
    # Such as `done`, `exit 1`, `failed`, `blocked`, `refused` or `cancelled`.
    ending: str = ""
    # What the rules made of an action that went ahead.
    flag: Action | Literal[""] = ""
    reason: str = ""
    rule_ids: Sequence[str] = ()
    severity: Severity = "INFO"


def verb_of(kind: str, commands: Sequence[object], writes: Sequence[object], reads: Sequence[object]) -> Verb:
    if commands:
        return "run"
    if writes:
        return "delete" if kind == "delete" else "move" if kind == "move" else "edit"
    return "search" if kind == "search" else "fetch" if kind == "fetch" else "read" if reads else "tool"
