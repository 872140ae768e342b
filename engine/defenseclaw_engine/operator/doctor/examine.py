"""Runs every check, side by side."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.operator.doctor import checkpoints, gateway, proxy, sandbox, settings, signing
from defenseclaw_engine.operator.doctor.databases import unwritable
from defenseclaw_engine.operator.doctor.machine import Machine
from defenseclaw_engine.operator.doctor.results import Report, Result, sentence
from defenseclaw_engine.sandbox.probe import choose_backend

Check = Callable[[Machine], Iterable[Result]]

CHECKS: dict[str, Check] = {
    "config": settings.check_config,
    "gateway": gateway.check,
    "bindings": settings.check_bindings,
    "sandbox": sandbox.check,
    "proxy": proxy.check,
    "signing": signing.check,
    "checkpoints": checkpoints.check,
    "notifications": settings.check_notifications,
}


def examine(data_dir: DataDir) -> Report:
    own = data_dir.root, data_dir.acp, data_dir.cache, data_dir.gateway_log, data_dir.gateway_lock
    # Every check would only repeat this.
    if closed := unwritable(*own):
        return Report({"config": [closed]})
    # A console that has stayed open may have seen bubblewrap installed since.
    choose_backend.cache_clear()
    with ThreadPoolExecutor(len(CHECKS)) as threads:
        found = threads.map(partial(results_of, machine=Machine(data_dir)), CHECKS.values())
        return Report(dict(zip(CHECKS, found, strict=True)))


def results_of(check: Check, machine: Machine) -> list[Result]:
    """A check that cannot finish is a problem, and the others still run."""
    results: list[Result] = []
    try:
        for result in check(machine):
            results.append(result)
    except (DefenseClawError, OSError, UnicodeError) as error:
        results.append(Result("problem", f"This could not be tried. {sentence(error)}"))
    return results
