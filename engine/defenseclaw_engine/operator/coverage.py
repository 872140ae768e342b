"""What a binding stops before the fact, what it contains, and what it can only report."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from defenseclaw_engine.agents.catalog import agent_for
from defenseclaw_engine.agents.evidence import CLAIMS, nearest_build
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.launch.lock import ContractLock
from defenseclaw_engine.launch.memo import MemoFile
from defenseclaw_engine.operator.named_code import other_cores
from defenseclaw_engine.sandbox.plan import SandboxPlan, plan_sandbox
from defenseclaw_engine.sandbox.probe import choose_backend

_ALWAYS = "prompts, output, and whatever the agent asks the editor for"
_NETWORK = {"ask": "you are asked about unknown hosts", "strict": "listed hosts only", "open": "open"}
_UNASKED = "whatever it does without asking, since"


@dataclass
class Coverage:
    enforced: list[str] = field(default_factory=list)
    reported: list[str] = field(default_factory=list)
    contained: bool = False
    # The profile asks for a sandbox, and a better one could be had on this machine.
    lacks_sandbox: bool = False
    sandbox: str = ""
    network: str = ""
    writable: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    read_only: list[str] = field(default_factory=list)
    unprotected: list[str] = field(default_factory=list)

    @property
    def rows(self) -> list[tuple[str, str]]:
        rows = [
            ("Enforced", "; ".join(self.enforced)),
            ("Only reported", "; ".join(self.reported)),
            ("Sandbox", self.sandbox),
            ("Network", self.network),
            ("Writable", ", ".join(self.writable)),
            ("Hidden", ", ".join(self.hidden)),
            ("Read-only", ", ".join(self.read_only)),
            ("Not protected", "; ".join(self.unprotected)),
        ]
        return [(name, text.replace(f"{Path.home()}/", "~/")) for name, text in rows if text]


def coverage_of(data_dir: DataDir, lock: ContractLock, profile: Profile | None) -> Coverage:
    """A managed user has no profile to read, and gets the defaults."""
    if lock.mode == "observe":
        return Coverage(reported=["everything, since observe mode changes nothing"], sandbox="off in observe mode")
    profile, agent = profile or Profile(), agent_for(lock.agent, lock.agent_pin.path)
    coverage = _claims(data_dir, lock, profile)
    backend, shortfall = (None, "") if profile.sandbox == "never" else choose_backend()
    coverage.lacks_sandbox = bool(shortfall)
    is_closed = bool(backend and backend.is_complete)
    coverage.network = _NETWORK[profile.network.mode]
    if not (is_closed or profile.network.mode == "open"):
        coverage.network += ", for programs that heed the proxy settings"
    if backend is None:
        coverage.sandbox = f"none: {shortfall}" if shortfall else "off, as the profile says"
        return coverage
    plan = plan_sandbox(data_dir, lock, agent.located(agent.state_folders, os.environ), profile.denied_paths)
    coverage.contained = backend.is_complete
    coverage.sandbox = backend.name + (f". For the full sandbox: {shortfall}" if shortfall else "")
    coverage.writable = ["each session's project", *plan.with_folders(profile.allowed_paths).writable]
    coverage.hidden, coverage.read_only = list(plan.hidden), ["everything else", *["git hooks"] * backend.is_complete]
    coverage.unprotected = [*backend.gaps, *_gaps(plan, profile)]
    return coverage


def _claims(data_dir: DataDir, lock: ContractLock, profile: Profile) -> Coverage:
    """No more than was measured on this very version, less what has turned up unjudged here."""
    version, memo = lock.agent_pin.version, MemoFile(data_dir, lock.binding).read()
    build = nearest_build(lock.agent, version)
    if profile.model_traffic == "pass":
        return Coverage([_ALWAYS], [f"{_UNASKED} the profile has `model_traffic: pass`"])
    unjudged = memo.unjudged if memo.agent_sha256 == lock.agent_pin.sha256 else []
    if "secrets" in unjudged:
        return Coverage([_ALWAYS], [f"{_UNASKED} its calls to its model bypass the guard"])
    reported = [f"some {claim}, which were seen to run unjudged" for claim in unjudged]
    if build is None:
        return Coverage([_ALWAYS], [f"{_UNASKED} it has not been tested"])
    held = [claim for claim in CLAIMS if claim in build.held and claim not in unjudged]
    cores = [f"the program in {name}" for name in other_cores(lock)]
    if cores or build.version != version:
        expected = f"; on {build.version}, {', '.join(held)} were checked first" if held else ""
        unmeasured = cores[0] if cores else version or "this build"
        return Coverage([_ALWAYS], [f"{_UNASKED} {unmeasured} has not been measured{expected}", *reported])
    return Coverage([_ALWAYS, *held], reported + [claim for claim in CLAIMS if claim not in build.held])


def _gaps(plan: SandboxPlan, profile: Profile) -> Iterator[str]:
    for pattern in profile.denied_paths:
        if not pattern.startswith(("/", "~")):
            yield f"{pattern} names no one place, so only the rules guard it"
    runtime = os.environ.get("XDG_RUNTIME_DIR", "/nonexistent")
    for socket in "/var/run/docker.sock", f"{runtime}/docker.sock", f"{runtime}/podman/podman.sock", f"{runtime}/bus":
        if os.access(socket, os.W_OK) and not plan.is_hidden(os.path.realpath(socket)):
            yield f"{socket} can start programs outside the sandbox; list it in denied_paths to hide it"
