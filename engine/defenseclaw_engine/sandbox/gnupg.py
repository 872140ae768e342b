"""Lets GnuPG sign with its keys hidden. An agent that started inside would have none, and hold the user's socket."""

import os
import shutil
import socket
import subprocess
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from defenseclaw_engine.sandbox.places import gnupg_folder


class Daemon(NamedTuple):
    name: str
    # Where gpg looks for it, and the socket that the sandbox is to reach there.
    usual_socket: str
    offered_socket: str


def has_keys() -> bool:
    return any(gnupg_folder().glob("private-keys-v1.d/*.key"))


def answers(path: str) -> bool:
    """Whether a daemon greets at this socket. Unlike gpg's own tools, it starts none."""
    with suppress(OSError), socket.socket(socket.AF_UNIX) as daemon:
        daemon.settimeout(2)
        daemon.connect(path)
        return daemon.recv(1000).startswith(b"OK")
    return False


def _gpgconf(*arguments: str) -> str:
    """Nothing for a user who has no keys."""
    if has_keys() and (program := shutil.which("gpgconf")):
        with suppress(OSError, subprocess.SubprocessError):
            done = subprocess.run(
                [program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, cwd="/", timeout=10, check=False,
                start_new_session=True,
            )  # fmt: skip
            return os.fsdecode(done.stdout)
    return ""


def daemons() -> list[Daemon]:
    """The agent's restricted socket signs, but exports no key and cannot stop it. dirmngr would reach the network."""
    places = {
        name: unquote(path) for name, _, path in (line.partition(":") for line in _gpgconf("--list-dirs").splitlines())
    }
    wanted = [("gpg-agent", "agent-socket", "agent-extra-socket")]
    wanted += [("keyboxd", "keyboxd-socket", "keyboxd-socket")] if "use-keyboxd" in _common_options() else []
    return [Daemon(name, places[usual], places[offered]) for name, usual, offered in wanted if offered in places]


def start(daemon: Daemon) -> None:
    """The user's ordinary one, as their own next use of gpg would start it. A running one is left alone."""
    _gpgconf("--launch", daemon.name)


def _common_options() -> str:
    with suppress(OSError):
        return (gnupg_folder() / "common.conf").read_text(errors="replace")
    return ""
