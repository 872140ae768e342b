"""Starts the agent, and makes sure that nothing of it outlives the guard."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.base.errors import DefenseClawError

# Leads the agent's process group and kills it when our end of its pipe closes, which covers a SIGKILL of the guard.
_WATCHDOG = """trap '' TERM INT HUP; read line; [ -z "$1" ] || rm -rf "$1"; kill -s KILL 0"""
_COMMAND_NOT_FOUND = 127


class AgentProcess:
    def __init__(self, folder: Path | None = None) -> None:
        """`folder` is the launch's own, and goes when it ends."""
        self._folder, argv = folder, ["/bin/sh", "-c", _WATCHDOG, "sh", str(folder or "")]
        self._watchdog = subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env={"PATH": os.defpath}, cwd="/", process_group=0
        )
        self.group = self._watchdog.pid

    def start(self, argv: list[str], descriptors: Sequence[int], env: Mapping[str, str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                argv, stdin=pipe, stdout=pipe, bufsize=0, env=env, process_group=self.group, pass_fds=descriptors
            )
        except OSError as error:
            self.kill()
            raise DefenseClawError(f"cannot start {argv[0]}: {error.strerror}") from None
        assert self._process.stdin and self._process.stdout
        self.stdin, self.stdout = self._process.stdin, self._process.stdout

    def wait(self) -> int:
        return self._process.wait()

    def terminate(self) -> None:
        self._signal(signal.SIGTERM)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _signal(self, number: int) -> None:
        # The watchdog is never reaped, so its group id cannot pass to a stranger.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.group, number)


def require_interpreter(launcher: str, env: Mapping[str, str]) -> None:
    """Editors often start with a shorter PATH than the user's shell, and `node` is then the usual casualty."""
    with suppress(OSError), open(launcher, "rb") as file:
        words = os.fsdecode(file.readline(512)).split()
        if words[:1] == ["#!/usr/bin/env"]:
            program = next((word for word in words[1:] if word[0] != "-" and "=" not in word), "sh")
            if not shutil.which(program, path=env.get("PATH")):
                raise DefenseClawError(
                    f"the agent needs `{program}`, which is not on the editor's PATH; "
                    "start the editor from a shell where it is, or install it system-wide"
                )


def describe_exit(status: int) -> str:
    if status < 0:
        return f"the agent was killed by signal {-status}; start a new thread to relaunch it"
    if status == _COMMAND_NOT_FOUND:
        return "the agent exited with status 127: a program that it needs, such as node, is not on the editor's PATH"
    return f"the agent exited with status {status}; its own messages are in the editor's log"
