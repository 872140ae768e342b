"""Lets GnuPG sign with its keys hidden. An agent that started inside would have none, and hold the user's socket."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote


def _gpgconf(*arguments: str) -> str:
    """Nothing for a user who has no keys."""
    keys = Path(os.environ.get("GNUPGHOME") or "~/.gnupg", "private-keys-v1.d").expanduser()
    if any(keys.glob("*.key")) and (program := shutil.which("gpgconf")):
        with suppress(OSError, subprocess.SubprocessError):
            done = subprocess.run(
                [program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, cwd="/", timeout=10, check=False,
                start_new_session=True,
            )  # fmt: skip
            return os.fsdecode(done.stdout)
    return ""


def start_agent() -> None:
    """The user's ordinary one, as their own next use of gpg would start it. A running one is left alone."""
    _gpgconf("--launch", "gpg-agent")
    if "use-keyboxd" in _common_options():
        _gpgconf("--launch", "keyboxd")


def _common_options() -> str:
    with suppress(OSError):
        return Path(os.environ.get("GNUPGHOME") or "~/.gnupg", "common.conf").expanduser().read_text(errors="replace")
    return ""


def socket_replacements() -> list[tuple[str, str]]:
    """The agent's restricted socket signs, but exports no key and cannot stop it. dirmngr would reach the network."""
    sockets = {
        name: unquote(path) for name, _, path in (line.partition(":") for line in _gpgconf("--list-dirs").splitlines())
    }
    pairs = [
        (sockets.get("agent-extra-socket"), sockets.get("agent-socket")),
        (os.devnull, sockets.get("dirmngr-socket")),
    ]
    return [(source, target) for source, target in pairs if source and target and os.path.exists(target)]
