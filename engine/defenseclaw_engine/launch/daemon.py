"""Starts, finds and stops the gateway process. A gateway holds a file lock for life, so a stale pid never misleads."""

import hashlib
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import PRIVATE, file_lock, read_bytes

if TYPE_CHECKING:
    from filelock import BaseFileLock

READY = b"ready"
NOTIFICATIONS = "Notifications:"
_START_SECONDS = 60
_STOP_SECONDS = 5
_RELOAD_SECONDS = 30
# Where the editors' settings are, and where the desktop takes notifications.
_KEPT_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "DBUS_SESSION_BUS_ADDRESS")


class GatewayState(msgspec.Struct):
    pid: int
    port: int
    version: str
    started_us: int
    config_generation: int
    # Of the last config.yaml that it read, whether or not that was valid.
    config_sha256: str
    config_error: str = ""
    store_error: str = ""
    export_error: str = ""
    notify_error: str = ""

    @property
    def problems(self) -> list[str]:
        problems = {
            "The gateway keeps its last good policy, because": self.config_error,
            "Action mode blocks everything, because the gateway": self.store_error,
            "The OTLP export": self.export_error,
            NOTIFICATIONS: self.notify_error,
        }
        return [f"{subject} {problem}" for subject, problem in problems.items() if problem]


def config_digest(data: bytes | None) -> str:
    return hashlib.sha256(data or b"").hexdigest()


def life_lock(data_dir: DataDir, seconds: float = 0) -> "BaseFileLock":
    return file_lock(data_dir.gateway_lock, seconds)


def _is_alive(data_dir: DataDir) -> bool:
    if not data_dir.gateway_lock.exists():
        return False
    try:
        with life_lock(data_dir):
            return False
    except TimeoutError:
        return True


def state(data_dir: DataDir) -> GatewayState | None:
    """The running gateway's own report, or None if there is none."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        if (data := read_bytes(data_dir.gateway_state)) and _is_alive(data_dir):
            return msgspec.json.decode(data, type=GatewayState)
    return None


def report(running: GatewayState | None) -> dict[str, object]:
    return {"running": running is not None, **(msgspec.structs.asdict(running) if running else {})}


def describe(running: GatewayState | None) -> str:
    if running is None:
        return "The gateway is not running."
    return f"The gateway is running on 127.0.0.1:{running.port} (pid {running.pid})."


def start(data_dir: DataDir) -> GatewayState:
    """Returns once a gateway is serving, whether or not this call started it."""
    data_dir.create()
    try:
        with file_lock(data_dir.root / "gateway-start.lock", 2 * _START_SECONDS):
            if running := _settled_state(data_dir):
                return running
            report = _spawn(data_dir)
            if running := state(data_dir):
                return running
    except OSError as error:
        raise DefenseClawError(f"the gateway cannot start: {error}") from None
    why = "" if report == READY else report.decode(errors="replace")
    raise DefenseClawError(why or f"the gateway did not start; see {data_dir.gateway_log}")


def _settled_state(data_dir: DataDir) -> GatewayState | None:
    """Waits for a gateway that holds the lock and has not yet said who it is."""
    if not _wait(lambda: state(data_dir) is not None or not _is_alive(data_dir), _START_SECONDS):
        raise DefenseClawError(f"a process holds {data_dir.gateway_lock} and does not answer; end it")
    return state(data_dir)


def _spawn(data_dir: DataDir) -> bytes:
    kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    ready, report = os.pipe()
    log = os.open(data_dir.gateway_log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, PRIVATE)
    try:
        # A guard starts this from inside a project, whose folder and environment must not reach the gateway.
        subprocess.run(
            [sys.executable, "-I", "-m", "defenseclaw_gateway.detach", str(data_dir.root), str(report)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[report],
            cwd="/",
            env={"HOME": str(Path.home()), "PATH": os.defpath, "LANG": "C.UTF-8", **kept},
            start_new_session=True,
            check=False,
        )
    finally:
        os.close(report)
        os.close(log)
    with open(ready, "rb", buffering=0) as pipe:
        return (pipe.read(4096) or b"") if select.select([pipe], [], [], _START_SECONDS)[0] else b""


def stop(data_dir: DataDir) -> bool:
    """False if it was not running."""
    if (running := _settled_state(data_dir)) is None:
        return False
    for number in signal.SIGTERM, signal.SIGKILL:
        with suppress(ProcessLookupError):
            os.kill(running.pid, number)
        if _wait(lambda: not _is_alive(data_dir), _STOP_SECONDS):
            return True
    raise DefenseClawError(f"the gateway (pid {running.pid}) did not stop")


def restart(data_dir: DataDir) -> GatewayState:
    stop(data_dir)
    return start(data_dir)


def await_current_config(data_dir: DataDir) -> None:
    """Returns once a running gateway serves config.yaml as it now stands."""

    def caught_up() -> bool:
        running = state(data_dir)
        return running is None or running.config_sha256 == config_digest(read_bytes(data_dir.config))

    if not _wait(caught_up, _RELOAD_SECONDS):
        raise DefenseClawError(
            "the change is saved, but the gateway has not loaded it; run `defenseclaw-gateway restart`"
        )
    if (running := state(data_dir)) and running.config_error:
        raise DefenseClawError(f"the change is saved, but the gateway keeps its old policy: {running.config_error}")


def _wait(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return met
