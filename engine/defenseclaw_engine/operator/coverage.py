"""What a binding stops before the fact, what it contains, and what it can only report."""

from dataclasses import dataclass, field
from pathlib import Path

from defenseclaw_engine.agents.catalog import Asking, load_catalog
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.launch.lock import ContractLock
from defenseclaw_engine.sandbox.backend import BACKEND
from defenseclaw_engine.sandbox.plan import plan_sandbox

_ALWAYS = "prompts, output, and whatever the agent asks the editor for"
_KINDS = {"execute": "commands", "edit": "file edits", "read": "file reads"}


@dataclass
class Coverage:
    enforced: list[str] = field(default_factory=list)
    reported: list[str] = field(default_factory=list)
    contained: bool = False
    sandbox: str = ""
    hidden: list[str] = field(default_factory=list)
    read_only: list[str] = field(default_factory=list)
    unprotected: list[str] = field(default_factory=list)

    @property
    def rows(self) -> list[tuple[str, str]]:
        rows = [
            ("Enforced", "; ".join(self.enforced)),
            ("Only reported", "; ".join(self.reported)),
            ("Sandbox", self.sandbox),
            ("Hidden", ", ".join(self.hidden)),
            ("Read-only", ", ".join(self.read_only)),
            ("Not protected", "; ".join(self.unprotected)),
        ]
        return [(name, text.replace(f"{Path.home()}/", "~/")) for name, text in rows if text]


def coverage_of(data_dir: DataDir, lock: ContractLock, profile: Profile | None) -> Coverage:
    """A managed user has no profile to read, and gets the defaults."""
    if lock.mode == "observe":
        return Coverage(reported=["everything, since observe mode changes nothing"], sandbox="off in observe mode")
    profile, agent = profile or Profile(), load_catalog().agents.get(lock.agent)
    asking = agent.asking if agent else Asking()
    coverage = Coverage([_ALWAYS, *(name for kind, name in _KINDS.items() if kind in asking.asks_before)])
    coverage.reported = asking.unasked
    if profile.sandbox == "never":
        coverage.sandbox = "off, as the profile says"
    elif why := BACKEND.why_unavailable():
        coverage.sandbox = f"none: {why}"
    else:
        plan = plan_sandbox(data_dir, lock, profile.denied_paths)
        coverage.contained, coverage.sandbox, coverage.unprotected = True, BACKEND.NAME, plan.unprotected
        coverage.hidden, coverage.read_only = list(map(str, plan.hidden)), list(map(str, plan.read_only))
    return coverage
