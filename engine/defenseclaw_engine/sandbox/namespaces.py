"""Reaches into a running sandbox from outside, through a helper process that the agent cannot see."""

import json
import socket
import subprocess
from typing import Any

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.sandbox.backend import script_command

_SECONDS = 10
# Each path with its identity.
Files = list[tuple[str, tuple[int, ...]]]


class HelperGone(DefenseClawError):
    pass


class Namespaces:
    def __init__(self) -> None:
        """A process with threads cannot join a user namespace, so the guard cannot do this itself."""
        self._link, theirs = socket.socketpair()
        self._link.settimeout(_SECONDS)
        with theirs:
            self._helper = subprocess.Popen(
                script_command("namespace_helper"), stdin=theirs.fileno(), stdout=theirs.fileno(), env={}
            )

    def join(self, pid: int) -> None:
        self._call("join", pid)

    def mount(self, wanted: list[tuple[str, bool]], unwanted: list[str], from_launch: list[str]) -> None:
        """Makes each path writable or not. Then it takes the unwanted away: ours, and those named as the launch's."""
        self._call("mount", wanted, unwanted, from_launch)

    def visible(self, files: Files) -> list[str]:
        """Those that the sandbox sees as they are outside."""
        paths: list[str] = self._call("visible", files)[0]
        return paths

    def cover(self, path: str, kept: list[tuple[str, str, bool]], made_up: dict[str, str]) -> None:
        self._call("cover", path, kept, made_up)

    def uncover(self, files: Files) -> None:
        self._call("uncover", files)

    def socket(self, family: int, kind: int = socket.SOCK_STREAM, protocol: int = 0) -> socket.socket:
        """In the sandbox's network, wherever it is used."""
        return socket.socket(fileno=self._call("socket", family, kind, protocol)[1][0])

    def add_address(self, address: str) -> None:
        self._call("add_address", address)

    def close(self) -> None:
        self._link.close()
        self._helper.wait()

    def _call(self, *request: object) -> tuple[Any, list[int]]:
        reply, descriptors = b"", list[int]()
        try:
            self._link.sendall(json.dumps(request).encode() + b"\n")
            while not reply.endswith(b"\n"):
                data, more, _, _ = socket.recv_fds(self._link, 1 << 16, 1)
                reply, descriptors = reply + data, descriptors + more
                if not data:
                    raise ConnectionError
        except OSError:
            raise HelperGone("the sandbox's helper process has ended") from None
        number, result = json.loads(reply)
        if number:
            raise OSError(number, result)
        return result, descriptors
