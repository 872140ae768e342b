"""Makes an agent ask before it acts, without loosening anything that its user has set."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import cast

from defenseclaw_engine.agents.adapter import Adapter, Arrangement
from defenseclaw_engine.agents.catalog import HandsOffScope, load_catalog

_HANDS_OFF_FLAGS: dict[str, HandsOffScope] = {
    **dict.fromkeys(("--yolo", "--approval-mode=yolo", "--dangerously-skip-permissions"), "all"),
    **dict.fromkeys(("--approval-mode=auto_edit", "--approval-mode=auto-edit"), "edits"),
}


def arrange(agent_id: str, argv: Sequence[str], env: Mapping[str, str], cwd: str) -> Arrangement:
    """How to launch the agent in action mode."""
    agent = load_catalog().agents[agent_id]
    arranged = Arrangement([argv[0]], dict(env), asking=agent.asking)
    flags, rest = _HANDS_OFF_FLAGS | agent.asking.hands_off_flags, list(argv[1:])
    while rest:
        taken = 2 if "=".join(rest[:2]) in flags and len(rest) > 1 else 1
        if scope := flags.get("=".join(rest[:taken]).removesuffix("=true")):
            arranged.hands_off = "all" if "all" in (scope, arranged.hands_off) else scope
        else:
            arranged.argv.append(rest[0])
        del rest[:taken]
    if find_spec(name := f"{__package__}.adapters.{agent_id}"):
        cast(Adapter, import_module(name)).arrange(arranged, cwd)
    return arranged
