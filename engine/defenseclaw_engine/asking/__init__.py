"""Makes an agent ask before it acts, without loosening anything that its user has set."""

from collections.abc import Mapping, Sequence

from defenseclaw_engine.asking import gemini, opencode
from defenseclaw_engine.asking.arrangement import Arrangement
from defenseclaw_engine.catalog import Agent, Reach

_ADAPTERS = {"opencode": opencode.arrange, "gemini": gemini.arrange}
_HANDS_OFF_FLAGS: dict[str, Reach] = {
    **dict.fromkeys(("--yolo", "--approval-mode=yolo", "--dangerously-skip-permissions"), "all"),
    **dict.fromkeys(("--approval-mode=auto_edit", "--approval-mode=auto-edit"), "edits"),
}


def arrange(agent: Agent, argv: Sequence[str], env: Mapping[str, str], cwd: str) -> Arrangement:
    """How to launch the agent in action mode."""
    arranged = Arrangement([argv[0]], dict(env), command_in_title=agent.asking.command_in_title, modes=agent.asking)
    flags, rest = _HANDS_OFF_FLAGS | agent.asking.hands_off_flags, list(argv[1:])
    while rest:
        taken = 2 if "=".join(rest[:2]) in flags and len(rest) > 1 else 1
        if reach := flags.get("=".join(rest[:taken]).removesuffix("=true")):
            arranged.hands_off = "all" if "all" in (reach, arranged.hands_off) else reach
        else:
            arranged.argv.append(rest[0])
        del rest[:taken]
    if agent.asking.adapter:
        _ADAPTERS[agent.asking.adapter](arranged, cwd)
    return arranged
