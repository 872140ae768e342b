"""Chooses the executable on this machine that a binding pins."""

import os
from pathlib import Path

from defenseclaw_engine.agents import executables
from defenseclaw_engine.agents.catalog import Agent
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.editors import zed
from defenseclaw_engine.launch.command_line import Launch
from defenseclaw_engine.launch.launchers import needs_node
from defenseclaw_engine.launch.lock import ContractLock
from defenseclaw_engine.operator.unbound import in_this_home


def zeds_copy(settings_path: Path, agent: Agent | None, registry_id: str) -> zed.InstalledCopy | None:
    programs = [program for program, *_ in agent.launches] if agent else []
    return zed.installed_copy(settings_path, (agent and agent.registry_id) or registry_id, programs)


def require_node(launcher: str, search_path: str | None = None) -> None:
    """Zed runs its copies with a Node of its own, which an entry with a command does not get."""
    if needs_node(Path(launcher)) and not (executables.locate("node", search_path) or executables.locate("node")):
        raise DefenseClawError("the copy that Zed installed needs `node` on PATH; install Node.js, and try again")


def find_launcher(
    agent_id: str, agent: Agent | None, old: ContractLock | None, inherited: Launch | None, zed_settings: Path | None
) -> str:
    """The one that is pinned; else the one that the entry names, or its like; else any that is installed."""
    places = [*([old.agent_pin.path] if old else []), *(_places_like(inherited) if inherited else [])]
    if found := next(filter(None, map(executables.locate, places)), None):
        return found
    copy = zeds_copy(zed_settings, agent, agent_id) if zed_settings else None
    was_zeds = bool(zed_settings and places and "/external_agents/" in places[0])
    if (launch := agent and executables.installed_launch(agent)) and not (copy and was_zeds):
        return launch[0]
    if copy:
        require_node(copy.launcher)
        return copy.launcher
    install = f"install {agent.install_hint}" if agent else "install it"
    if was_zeds:
        problem = f"Zed has no copy of {agent_id} at {places[0]} any more"
    elif agent:
        problem = f"`{agent.launches[0][0]}` is not on PATH"
    else:
        problem = f"{places[0]} is missing" if places else f"it is not known what {agent_id} launches"
    raise DefenseClawError(f"{problem}; {install}, or name it with `acp setup --agent-binary`")


def _places_like(launch: Launch) -> list[str]:
    """The other machine's path, the same place in this home, and the same name on PATH."""
    program = launch.agent_argv[0]
    return [program, in_this_home(program, launch), os.path.basename(program)]
