"""The sandbox as Landlock rules, which need no privilege and no package. They cannot change for a running program."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.sandbox import ssh
from defenseclaw_engine.sandbox.backend import Setup, Spawn, enter_command, write_entry
from defenseclaw_engine.sandbox.places import Paths, identity
from defenseclaw_engine.sandbox.plan import SandboxPlan, nearest

_WRITE_FILE, _READ_FILE, _TRUNCATE = 1 << 1, 1 << 2, 1 << 14
# Removing and making each kind of entry, and moving one between folders.
_CHANGE_FOLDER = (1 << 14) - (1 << 4)
_CREATE_RULESET, _ASK_VERSION = 444, 1
# The first that can refuse to truncate a file: Linux 6.2.
_MIN_VERSION = 3


class Landlock:
    name: ClassVar[str] = "Landlock"
    is_complete: ClassVar[bool] = False
    gaps: ClassVar[tuple[str, ...]] = (
        "a program that ignores the proxy settings reaches the network",
        "git hooks, and the modes and times of files outside the project, can be changed",
        "the agent's own tools get a new folder only when it restarts",
        "they cannot read what is made or saved anew directly in the home, such as ~/.gitconfig, until then",
        "a path that is hidden after the launch stays readable to them until then",
    )

    def __init__(self, plan: SandboxPlan, setup: Setup) -> None:
        self._plan, self._setup = plan, setup
        self._readable_at_launch: dict[str, tuple[int, ...]] = {}

    @staticmethod
    def explain(fault: str) -> str:
        return f"Landlock does not work here ({fault})"

    def start(self, argv: list[str], spawn: Spawn) -> None:
        if (
            ctypes.CDLL(None).syscall(_CREATE_RULESET, None, ctypes.c_long(0), ctypes.c_long(_ASK_VERSION))
            < _MIN_VERSION
        ):
            raise DefenseClawError("it needs Linux 6.2 or later, with Landlock turned on")
        if not self._setup.is_probe:
            self._setup.env |= ssh.environment(self._setup.ssh_agent, self._private_temp())
        self.update(self._plan)
        self._readable_at_launch = {path: identity(path) for path in _all_but("/", self._plan.hidden)}
        spawn([*enter_command(self._setup), "--agent", *argv], [])

    def release(self) -> None:
        pass

    def why_not_replaceable(self, name: str) -> str:
        return "Landlock could only open all of its folder. `defenseclaw doctor` says how to get the full sandbox."

    def is_lost(self, path: str) -> bool:
        """A rule holds for the file that it was made for, and not for its name."""
        allowed = nearest(path, self._readable_at_launch)
        is_allowed = bool(allowed) and self._readable_at_launch[allowed] == identity(allowed)
        return os.path.isfile(path) and os.access(path, os.R_OK) and not is_allowed

    def update(self, plan: SandboxPlan) -> None:
        home = os.path.realpath(os.path.expanduser("~"))
        # A folder with a closed path in it can take no new entries, so a project's own closed paths stay open.
        closed = (*plan.locked, *plan.hidden, *(path for path in plan.read_only if is_within(home, path)))
        writable = [*plan.writable, *ssh.host_lists(), *filter(None, [self._setup.env.get("TMPDIR")])]
        readable = [*_all_but("/", plan.hidden), *plan.shown, *ssh.public_files(), *ssh.host_lists()]
        rules = [(path, _READ_FILE) for path in readable] + [("/dev", _WRITE_FILE | _TRUNCATE)]
        for root in (root for root in writable if plan.can_open(root) or root in ssh.host_lists()):
            for path in _all_but(root, tuple(path for path in closed if path != root)):
                rules.append((path, _READ_FILE | _WRITE_FILE | _TRUNCATE | _CHANGE_FOLDER * os.path.isdir(path)))
        write_entry(self._setup, handled=_READ_FILE | _WRITE_FILE | _TRUNCATE | _CHANGE_FOLDER, rules=rules)

    def close(self) -> None:
        pass

    def _private_temp(self) -> str:
        """Where something closed lies in the temp folder, no new file can be made there, so another is named."""
        usual = os.path.realpath(os.environ.get("TMPDIR") or "/tmp")
        if not any(is_within(path, usual) for path in self._plan.locked + self._plan.hidden):
            return usual
        self._setup.env["TMPDIR"] = folder = os.path.expanduser("~/.cache/defenseclaw-tmp")
        os.makedirs(folder, 0o700, exist_ok=True)
        return folder


def _all_but(root: str, closed: Paths) -> Iterator[str]:
    """Landlock can only allow, so a tree with a hole in it is allowed piece by piece."""
    if not (inside := tuple(path for path in closed if is_within(path, root))):
        yield root
    elif root not in inside:
        with suppress(OSError):
            for entry in list(os.scandir(root)):
                yield from () if entry.is_symlink() else _all_but(entry.path, inside)
