"""Works out what an entry runs, so that the guard can run the same."""

import os
from dataclasses import replace

from defenseclaw_engine.agents import executables
from defenseclaw_engine.agents.catalog import Agent
from defenseclaw_engine.agents.recognise import AgentLaunch, fetched_package, guard_launch
from defenseclaw_engine.agents.wrappers import InnerCommand, unwrap
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.editors.settings import Entry
from defenseclaw_engine.launch.lock import ContractLock
from defenseclaw_engine.operator.entries import WantedEntry
from defenseclaw_engine.operator.found import FoundAgent
from defenseclaw_engine.operator.local_agent import require_node, zeds_copy


def take_over(found: FoundAgent, agent: Agent | None, old: ContractLock | None) -> tuple[str, WantedEntry]:
    """The executable to pin, and the entry to write. With no agent, it is a custom one."""
    entry, pinned = found.entry, executables.locate(old.agent_pin.path) if old else None
    assert entry
    if agent and found.launch:
        launcher, want = _known(agent, found, entry, found.launch, pinned)
    elif found.kind == "foreign" or found.is_default:
        launcher, want = _unknown(entry, pinned)
    else:
        launcher, want = _from_registry(agent, found, entry, pinned)
    # Removing the binding deletes the entry that overrides a default.
    return launcher, replace(want, replaced=None, env=entry.env | want.env) if found.is_default else want


def _wanted(entry: Entry, inner: InnerCommand, args: list[str]) -> WantedEntry:
    if not inner.literal:
        raise DefenseClawError("its arguments come from the shell and cannot be pinned; write them out in the entry")
    return WantedEntry(entry.pointer, args, {}, inner.env, inner.rewrap)


def _own_program(program: str, search_path: str | None, pinned: str | None) -> str | None:
    own = executables.locate(program, search_path)
    if own and pinned and os.path.realpath(own) != os.path.realpath(pinned):
        raise DefenseClawError(f"it launches {own}, and its binding pins {pinned}; point both at one")
    return own and (pinned or own)


def _installed(agent: Agent, search_path: str | None) -> str | None:
    launch = executables.installed_launch(agent, search_path) or executables.installed_launch(agent)
    return launch[0] if launch else None


def _not_installed(agent: Agent, program: str | None = None, package: str | None = None) -> DefenseClawError:
    hint = f"`npm install -g {package}`" if package in agent.npm else agent.install_hint
    missing = program or agent.launches[0][0]
    return DefenseClawError(f"there is no local `{missing}` to pin; install it with {hint}, and adopt again")


def _known(
    agent: Agent, found: FoundAgent, entry: Entry, launch: AgentLaunch, pinned: str | None
) -> tuple[str, WantedEntry]:
    want, search_path = _wanted(entry, launch.inner, launch.args), (entry.env | launch.inner.env).get("PATH")
    # The user did not choose a default's program, so it gives way to the one that is pinned.
    if launch.program and not (found.is_default and pinned):
        if launcher := _own_program(launch.program, search_path, pinned):
            return launcher, want
        raise _not_installed(agent, launch.program)
    package = fetched_package(launch.inner.argv)
    namesake = next((name for name, *_ in agent.launches if name == os.path.basename(package or "")), None)
    launcher = pinned or (namesake and executables.locate(namesake, search_path)) or _installed(agent, search_path)
    if not launcher:
        raise _not_installed(agent, namesake, package)
    # `uvx hermes-agent` may stand for a launcher that needs no arguments, where ours does.
    if not any(needed and set(needed) <= set(launch.args) for _, *needed in agent.launches):
        missing = [arg for arg in executables.acp_args(agent, launcher) if arg not in launch.args]
        want = replace(want, agent_args=missing + launch.args)
    return launcher, want


def _unknown(entry: Entry, pinned: str | None) -> tuple[str, WantedEntry]:
    """In a shell script, the agent is the last command: those before it prepare the way."""
    commands = list(unwrap(entry.argv))
    if not commands or guard_launch(entry.argv):
        raise DefenseClawError("it launches no program that the guard could run")
    program, *args = (inner := commands[-1]).argv
    want = _wanted(entry, inner, args)
    if "/" in program and not program.startswith(("/", "~")):
        raise DefenseClawError(f"{program} is another file in each project; give its whole path in the entry")
    if not (launcher := _own_program(program, (entry.env | inner.env).get("PATH"), pinned)):
        raise DefenseClawError(f"there is no local `{program}` to pin; give its whole path in the entry")
    return launcher, want


def _from_registry(agent: Agent | None, found: FoundAgent, entry: Entry, pinned: str | None) -> tuple[str, WantedEntry]:
    copy, search_path = zeds_copy(found.path, agent, found.key), entry.env.get("PATH")
    if copy and pinned in (None, copy.launcher):
        try:
            require_node(copy.launcher, search_path)
        except DefenseClawError:
            if not (agent and _installed(agent, search_path)):
                raise
        else:
            args = copy.args if copy.args is not None else executables.acp_args(agent, copy.launcher) if agent else []
            env = {name: value for name, value in copy.env.items() if name not in entry.env}
            return copy.launcher, WantedEntry(entry.pointer, args, {}, env)
    if agent is None:
        raise DefenseClawError("no copy that Zed installed was found; install it, and use `acp setup --custom-agent`")
    if not (launcher := pinned or _installed(agent, search_path)):
        raise _not_installed(agent)
    return launcher, WantedEntry(entry.pointer, executables.acp_args(agent, launcher), {})
