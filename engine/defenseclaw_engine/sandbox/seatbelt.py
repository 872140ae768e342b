"""The sandbox as a macOS Seatbelt profile. It cannot change for a running program."""

import json
import os
from typing import ClassVar

from defenseclaw_engine.sandbox import ssh
from defenseclaw_engine.sandbox.backend import Setup, Spawn, enter_command, write_entry
from defenseclaw_engine.sandbox.plan import SandboxPlan


class Seatbelt:
    name: ClassVar[str] = "Seatbelt"
    is_complete: ClassVar[bool] = False
    gaps: ClassVar[tuple[str, ...]] = (
        "a program that ignores the proxy settings reaches the network",
        "the agent's own tools get a new folder only when it restarts",
        "this back end has never been run on macOS by its authors, and only its probe vouches for it",
    )

    def __init__(self, plan: SandboxPlan, setup: Setup) -> None:
        self._plan, self._setup = plan, setup

    @staticmethod
    def explain(fault: str) -> str:
        return f"Seatbelt does not work here ({fault})"

    def start(self, argv: list[str], spawn: Spawn) -> None:
        self._setup.env |= ssh.environment(self._setup.ssh_agent, "/tmp")
        self.update(self._plan)
        spawn([*enter_command(self._setup), "--agent", *argv], [])

    def release(self) -> None:
        pass

    def why_not_replaceable(self, name: str) -> str:
        return ""

    def is_lost(self, path: str) -> bool:
        return False

    def update(self, plan: SandboxPlan) -> None:
        write_entry(self._setup, prefix=["/usr/bin/sandbox-exec", "-p", profile_for(plan)])

    def close(self) -> None:
        pass


def profile_for(plan: SandboxPlan) -> str:
    """The last rule that matches wins, so paths go from the shortest to the longest."""

    def rule(effect: str, operations: str, path: str, scope: str = "subpath") -> str:
        return f"({effect} {operations} ({scope} {json.dumps(path, ensure_ascii=False)}))"

    paths = sorted({*plan.writable, *plan.read_only, *plan.replaceable})
    closed = plan.read_only + plan.locked + plan.hidden
    rules = ["(version 1)", "(allow default)", "(deny file-write*)", rule("allow", "file-write*", "/dev")]
    rules += [rule("allow" if plan.is_writable(path) else "deny", "file-write*", path) for path in paths]
    # Renaming the folder above a closed path would move it out from under its rule.
    rules += [
        rule("deny", "file-write-unlink", folder, "literal") for folder in sorted(set(map(os.path.dirname, closed)))
    ]
    rules += [rule("deny", "file-write*", path) for path in plan.locked]
    rules += [rule("deny", "file-read-data file-write*", path) for path in plan.hidden]
    rules += [rule("allow", "file-read-data", path) for path in (*plan.shown, *ssh.public_files())]
    rules += [rule("allow", "file-read-data file-write*", path) for path in ssh.host_lists()]
    return "\n".join(rules)
