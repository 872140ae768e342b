"""How an agent is launched, and what the guard must know to answer it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from defenseclaw_engine.agents.catalog import Asking, HandsOffScope
from defenseclaw_engine.model.intent import Intent
from defenseclaw_engine.model.workspace import Workspace

Permission = Literal["allow", "ask", "deny"]
# Given a session's workspace and mode, a request, and each program in its commands.
OwnSettings = Callable[[Workspace, str, Intent, list[str]], Permission]


@dataclass
class Arrangement:
    argv: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    # What a no-prompts flag, now taken off the command line, would have let through.
    hands_off: HandsOffScope | None = None
    # What the user's own settings say. "allow" means that the agent asks only because we made it.
    own_settings: OwnSettings = lambda *_: "ask"
    asking: Asking = field(default_factory=Asking)


class Adapter(Protocol):
    """A module in `adapters/`."""

    def arrange(self, arranged: Arrangement, cwd: str) -> None: ...
