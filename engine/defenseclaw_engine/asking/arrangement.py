"""How an agent is launched, and what the guard must know to answer it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from defenseclaw_engine.acp.intent import Intent
from defenseclaw_engine.catalog import Asking, Reach
from defenseclaw_engine.wire.messages import Place

Permission = Literal["allow", "ask", "deny"]
# Given a session's place and mode, a request, and each program in its commands.
OwnSettings = Callable[[Place, str, Intent, list[str]], Permission]


@dataclass
class Arrangement:
    argv: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    # What a no-prompts flag, now taken off the command line, would have let through.
    hands_off: Reach | None = None
    # What the user's own settings say. "allow" means that the agent asks only because we made it.
    own_settings: OwnSettings = lambda *_: "ask"
    command_in_title: bool = False
    modes: Asking = field(default_factory=Asking)
