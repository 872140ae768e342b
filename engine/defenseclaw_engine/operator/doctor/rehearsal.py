"""The guard's sandbox, proxy and signing relays, tried by the guard's own code in a process of its own."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

import msgspec

from defenseclaw_engine.base.errors import DefenseClawError

_SECONDS = 30


class Rehearsal(msgspec.Struct):
    # Empty if none works here.
    backend: str = ""
    is_complete: bool = False
    shortfall: str = ""
    gaps: tuple[str, ...] = ()
    # Each is empty if that part worked.
    wall_fault: str = ""
    proxy_fault: str = ""
    ssh_fault: str = ""
    gpg_fault: str = ""
    has_signed_with_ssh: bool = False
    locked_keys: list[str] = []


def rehearse() -> Rehearsal:
    # The user's own ssh agent could ask for a touch or a password, so it is never asked to sign.
    env = {name: value for name, value in os.environ.items() if name != "SSH_AUTH_SOCK"}
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        argv = [sys.executable, "-I", "-m", "defenseclaw_guard.rehearsal", os.path.realpath(folder)]
        os.mkdir(temp := f"{folder}/tmp")
        null, pipe, report = subprocess.DEVNULL, subprocess.PIPE, b""
        with subprocess.Popen(
            argv, stdin=null, stdout=pipe, stderr=errors, cwd="/", env=env | {"TMPDIR": temp}, start_new_session=True
        ) as guard:
            try:
                with suppress(subprocess.TimeoutExpired):
                    report = guard.communicate(timeout=_SECONDS)[0]
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(guard.pid, signal.SIGKILL)
        if report:
            return msgspec.json.decode(report, type=Rehearsal)
        errors.seek(0)
        last = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
    raise DefenseClawError(f"the trial launch failed: {last or f'it did not finish in {_SECONDS} s'}")
