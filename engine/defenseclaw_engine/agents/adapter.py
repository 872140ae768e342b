"""How an agent is launched, and what the guard must know to answer it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Literal, Protocol, cast

from defenseclaw_engine.agents.catalog import Asking, HandsOffScope, agent_for, load_catalog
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


_HANDS_OFF_FLAGS: dict[str, HandsOffScope] = {
    **dict.fromkeys(("--yolo", "--approval-mode=yolo", "--dangerously-skip-permissions"), "all"),
    **dict.fromkeys(("--approval-mode=auto_edit", "--approval-mode=auto-edit"), "edits"),
}


def arrange(agent_id: str, argv: Sequence[str], env: Mapping[str, str], cwd: str) -> Arrangement:
    """How to launch the agent in action mode."""
    agent = agent_for(agent_id, argv[0])
    arranged = Arrangement([argv[0]], dict(env), asking=agent.asking)
    flags, rest = _HANDS_OFF_FLAGS | agent.asking.hands_off_flags, list(argv[1:])
    while rest:
        taken = 2 if "=".join(rest[:2]) in flags and len(rest) > 1 else 1
        if scope := flags.get("=".join(rest[:taken]).removesuffix("=true")):
            arranged.hands_off = "all" if "all" in (scope, arranged.hands_off) else scope
        else:
            arranged.argv.append(rest[0])
        del rest[:taken]
    for variable in agent.asking.hands_off_variables:
        if arranged.env.pop(variable, "").lower() in ("1", "true", "yes", "on", "y"):
            arranged.hands_off = "all"
    if agent_id in load_catalog().agents and find_spec(name := f"{__package__}.adapters.{agent_id}"):
        cast(Adapter, import_module(name)).arrange(arranged, cwd)
    return arranged
