"""Finds the agent's and the guard's executables."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from defenseclaw_engine.agents.catalog import Agent
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.launch.command_line import GUARD_COMMAND
from defenseclaw_engine.launch.launchers import python_of

# Cursor's alias, which many other programs are called too.
_TOO_COMMON = "agent"


def locate(program: str, search_path: str | None = None) -> str | None:
    """The launcher itself and not a symlink's target, which is often a versioned path that the next update removes."""
    found = shutil.which(os.path.expanduser(program), path=search_path)
    return os.path.abspath(found) if found else None


def is_launch_of(agent: Agent, program: str) -> bool:
    """False only for a program whose name is too common to tell, and whose real path does not settle it."""
    if Path(program).name != _TOO_COMMON:
        return True
    return agent.name.lower() in os.path.realpath(locate(program) or program).lower()


def installed_launch(agent: Agent, search_path: str | None = None) -> list[str] | None:
    for program, *args in agent.launches:
        if (path := locate(program, search_path)) and is_launch_of(agent, path):
            return [path, *args]
    return None


def acp_args(agent: Agent, launcher: str) -> list[str]:
    """An agent can have a second launcher that needs no arguments."""
    return next((args for program, *args in agent.launches if program == Path(launcher).name), agent.launches[0][1:])


def args_after_move(agent: Agent, args: list[str], former: str, launcher: str) -> list[str]:
    """`hermes acp` and `hermes-acp` are one agent, and neither takes the other's arguments."""
    dropped, needed = acp_args(agent, former), acp_args(agent, launcher)
    return args if dropped == needed else needed + [arg for arg in args if arg not in dropped]


def require_executable(given: str, option: str) -> str:
    if (path := locate(given) or locate(os.path.join(os.curdir, given))) is None:
        raise DefenseClawError(f"{option} {given} is not an executable file")
    return path


def own_guard() -> str:
    """The guard that was installed with the running code."""
    folders = [sysconfig.get_path("scripts"), os.path.dirname(os.path.realpath(sys.argv[0]))]
    if (path := locate(GUARD_COMMAND, os.pathsep.join(folders)) or locate(GUARD_COMMAND)) is None:
        raise DefenseClawError(f"cannot find {GUARD_COMMAND}; name it with --guard-binary")
    return path


def guard_command(guard: str) -> list[str]:
    """`-I` keeps a project's PYTHONPATH and `sitecustomize` out; a console script alone would load them first."""
    python = python_of(Path(guard))
    return [str(python), "-I", guard] if python else [guard]
