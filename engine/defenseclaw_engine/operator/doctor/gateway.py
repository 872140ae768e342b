"""The gateway: a running one must prove itself, and a stopped one must be able to start."""

import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from defenseclaw_engine import __version__
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.models import Config
from defenseclaw_engine.events.schema import STORE_VERSION
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.launch.command_line import gateway_url
from defenseclaw_engine.managed.inquiry import greet
from defenseclaw_engine.operator.doctor.databases import database_fault
from defenseclaw_engine.operator.doctor.machine import Machine
from defenseclaw_engine.operator.doctor.results import Result, sentence
from defenseclaw_engine.operator.port import free_port

_RESTART = "defenseclaw-gateway restart"


def check(machine: Machine) -> Iterator[Result]:
    data_dir = machine.data_dir
    for gateway, token_file in {lock.gateway: lock.token_file for lock in machine.locks if lock.managed}.items():
        yield _central(gateway, Path(token_file))
    if machine.status.is_managed:
        return
    if running := machine.status.gateway:
        yield from _running(machine, running)
    elif machine.config:
        yield _stopped(machine, machine.config)
    else:
        yield Result("note", "It is not running, and cannot start until the config is mended.")
    faults = [database_fault(data_dir.events, STORE_VERSION, "The record starts afresh.")]
    if machine.config and machine.config.gateway.ledger_url:
        yield Result("note", "The shared ledger was not contacted.", "To try it, run:", "defenseclaw budget status")
    else:
        faults.append(database_fault(data_dir.ledger, None, "Budgets start afresh."))
    yield from filter(None, faults)


def _central(gateway: str, token_file: Path) -> Result:
    try:
        greet(gateway, token_file)
    except DefenseClawError as error:
        return Result("problem", sentence(error))
    return Result("ok", f"Your administrator's gateway at {gateway} proved itself, and knows your credential.")


def _running(machine: Machine, running: daemon.GatewayState) -> Iterator[Result]:
    if fault := _why_silent(machine, running.port):
        yield Result("problem", f"It is running (pid {running.pid}), but {fault}.", "Run:", _RESTART)
    elif running.version != __version__:
        yield Result("problem", f"It runs release {running.version}, and this is {__version__}.", "Run:", _RESTART)
    else:
        yield Result("ok", f"It answers on 127.0.0.1:{running.port} (pid {running.pid}).")
    if running.config_error:
        yield Result("problem", f"It keeps its last good policy, because {running.config_error}", "Mend that.")
    if running.store_error:
        fix = "Free some disk space, or mend that file. It resumes by itself."
        yield Result("problem", sentence(f"Action mode blocks everything, because it {running.store_error}"), fix)
    if running.export_error:
        fix = "Check `gateway.otlp`, and that the collector is up."
        yield Result("problem", sentence(f"The OTLP export {running.export_error}"), fix)


def _why_silent(machine: Machine, port: int) -> str:
    """With a binding's own credential where there is one, as a guard would."""
    has_credential = any(not lock.managed for lock in machine.locks) and not any(
        drift.subject == "token" for binding in machine.status.bindings for drift in binding.drifts
    )
    try:
        if has_credential:
            greet(gateway_url(port), machine.data_dir.acp_token)
            return ""
        with socket.create_connection(("127.0.0.1", port), 3) as peer:
            peer.sendall(b"GET /health HTTP/1.0\r\nHost: localhost\r\n\r\n")
            return "" if b" 200 " in peer.recv(64) else "its port gives a wrong answer"
    except (DefenseClawError, OSError):
        return (
            "it does not answer, or does not accept the bindings' credential"
            if has_credential
            else "it does not answer"
        )


def _stopped(machine: Machine, config: Config) -> Result:
    port = config.gateway.api_port
    # Before the first setup, a default port that is taken is replaced.
    if ("api_port" in config.gateway.model_fields_set or machine.locks) and not _is_free(port):
        fix = f"End that program, or set `gateway.api_port: {free_port()}` in {machine.data_dir.config} and run:"
        return Result("problem", f"Another program holds its port, {port}.", fix, "defenseclaw acp refresh")
    if config.is_managed:
        return Result(
            "problem", "It is not running, and users' guards cannot start it.", "Run:", "defenseclaw-gateway start"
        )
    # A gateway that has never run would first compile its rules, which takes seconds.
    compiled = list(machine.data_dir.cache.glob("rules-*"))
    if fault := _why_no_start(compiled) if compiled else _why_no_import():
        return Result("problem", sentence(f"A trial gateway did not start: {fault}"), "Install DefenseClaw again.")
    tried = "a trial one started" if compiled else "its code loads"
    return Result("ok", f"It is not running. A guard starts it when needed, and {tried}.")


def _is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def _why_no_import() -> str:
    argv = [sys.executable, "-I", "-c", "import defenseclaw_gateway.service"]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", check=False)
    return (done.stderr.strip().rpartition("\n")[2] or f"it exited with {done.returncode}") if done.returncode else ""


def _why_no_start(compiled: list[Path]) -> str:
    """In a folder and on a port of its own, so that it records nothing and sends nothing."""
    with tempfile.TemporaryDirectory() as folder:
        (trial := DataDir(Path(folder))).create()
        trial.config.write_text(f"gateway: {{api_port: {free_port()}}}\n")
        for rules in compiled:
            shutil.copy(rules, trial.cache)
        try:
            daemon.start(trial)
        except DefenseClawError as error:
            log = trial.gateway_log.read_text(errors="replace") if trial.gateway_log.exists() else ""
            return log.strip().rpartition("\n")[2] or str(error)
        finally:
            daemon.stop(trial)
    return ""
