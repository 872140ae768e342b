"""Finds the best back end that really confines a write on this machine. One can be installed and yet unusable."""

import functools
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.sandbox.backend import Backend, Setup
from defenseclaw_engine.sandbox.bubblewrap import Bubblewrap
from defenseclaw_engine.sandbox.landlock import Landlock
from defenseclaw_engine.sandbox.plan import SandboxPlan
from defenseclaw_engine.sandbox.seatbelt import Seatbelt

# Best first.
_BACKENDS: dict[str, list[type[Backend]]] = {"linux": [Bubblewrap, Landlock], "darwin": [Seatbelt]}
_WRITES = 'echo > "$1/open/file"; echo > "$1/file"'
_SECONDS = 10
_ahead: list[threading.Thread] = []


class Choice(NamedTuple):
    backend: type[Backend] | None
    # Why there is no better one.
    shortfall: str


@functools.cache
def choose_backend() -> Choice:
    faults: list[str] = []
    for backend in _BACKENDS.get(sys.platform, []):
        if not (fault := why_unusable(backend)):
            return Choice(backend, "; ".join(faults))
        faults.append(fault)
    return Choice(None, "; ".join(faults) or "the sandbox needs Linux or macOS")


@contextmanager
def probing_ahead() -> Iterator[None]:
    """The probe mostly waits for other processes, so it can run while the guard loads."""
    (thread := threading.Thread(target=choose_backend)).start()
    _ahead.append(thread)
    yield
    thread.join()


def probed_backend() -> Choice:
    for thread in _ahead:
        thread.join()
    return choose_backend()


def why_unusable(backend: type[Backend]) -> str:
    """Empty if a write to an open folder works, and one beside it fails."""
    started: list[subprocess.Popen[str]] = []

    def spawn(argv: list[str], descriptors: Sequence[int]) -> None:
        null = subprocess.DEVNULL
        started.append(
            subprocess.Popen(argv, stdin=null, stderr=subprocess.PIPE, pass_fds=descriptors, env={}, text=True)
        )

    with tempfile.TemporaryDirectory() as temporary:
        folder, fault = Path(os.path.realpath(temporary)), ""
        (folder / "open").mkdir()
        try:
            sandbox = backend(SandboxPlan((f"{folder}/open",)), Setup(folder, proxy_port=1, is_probe=True))
        except (DefenseClawError, OSError) as error:
            return backend.explain(str(error))
        with closing(sandbox):
            try:
                sandbox.start(["/bin/sh", "-c", _WRITES, "sh", str(folder)], spawn)
            except (DefenseClawError, OSError) as error:
                fault = str(error)
            sandbox.release()
            said = " ".join(started[0].communicate(timeout=_SECONDS)[1].split()) if started else ""
        wrote, leaked = (folder / "open/file").exists(), (folder / "file").exists()
    if wrote and not (leaked or fault):
        return ""
    return backend.explain("it did not stop a write" if leaked else fault if wrote else said or fault)
