"""What a mechanism must offer to confine an agent, and which one this machine gets."""

from typing import Protocol

from defenseclaw_engine.sandbox import bubblewrap
from defenseclaw_engine.sandbox.plan import SandboxPlan


class Backend(Protocol):
    NAME: str

    def why_unavailable(self) -> str: ...

    def command(self, plan: SandboxPlan, *, own_processes: bool) -> list[str]:
        """Put the program to confine after this."""


BACKEND: Backend = bubblewrap
