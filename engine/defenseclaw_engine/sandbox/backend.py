"""What a mechanism must offer to confine an agent."""

import marshal
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Protocol

from defenseclaw_engine.base.files import write_atomically
from defenseclaw_engine.sandbox.plan import SandboxPlan

# Starts a command line, with these descriptors left open in it.
Spawn = Callable[[list[str], Sequence[int]], None]


@dataclass
class Setup:
    # The launch's own, which no sandbox can write.
    folder: Path
    # What every confined command gets in its environment.
    env: dict[str, str] = field(default_factory=dict)
    # The port of the proxy that is to be the only way out, on the sandbox's own loopback.
    proxy_port: int | None = None
    # Names to give an address there.
    forwarded: dict[str, str] = field(default_factory=dict)
    ssh_agent: Path | None = None
    # Each place where gpg looks for a daemon, with the socket to put there.
    gnupg_sockets: dict[str, Path] = field(default_factory=dict)
    # A probe tries the walls alone, without all that ordinary work needs.
    is_probe: bool = False


class Backend(Protocol):
    name: ClassVar[str]
    # It can change the walls around a running agent, and give it a network of its own.
    is_complete: ClassVar[bool]
    # What it leaves open, for `acp status`.
    gaps: ClassVar[tuple[str, ...]]

    def __init__(self, plan: SandboxPlan, setup: Setup) -> None:
        """May raise DefenseClawError where the mechanism is not installed."""

    @staticmethod
    def explain(fault: str) -> str:
        """Why it does not work here, and how to mend that."""

    def start(self, argv: list[str], spawn: Spawn) -> None:
        """Raises DefenseClawError where the mechanism does not work. The program may wait for `release`."""

    def release(self) -> None: ...

    def why_not_replaceable(self, name: str) -> str:
        """Why a call cannot be let to make, replace or delete this name with its neighbours kept safe."""

    def is_lost(self, path: str) -> bool:
        """Whether the agent cannot read this file only because it is newer than the agent."""

    def update(self, plan: SandboxPlan) -> None:
        """For commands that start from now on, and for the agent too if the back end is complete."""

    def close(self) -> None: ...


def script_command(name: str) -> list[str]:
    """The scripts load no packages, and nothing from the project's folder or environment."""
    return [sys.executable, "-IS", str(Path(__file__).with_name("scripts") / f"{name}.py")]


def enter_command(setup: Setup) -> list[str]:
    """Put a command after this to run it inside the walls."""
    return [*script_command("enter"), str(setup.folder / "entry")]


def write_entry(setup: Setup, **how: object) -> None:
    write_atomically(setup.folder / "entry", marshal.dumps({"env": setup.env, **how}), is_durable=False)
