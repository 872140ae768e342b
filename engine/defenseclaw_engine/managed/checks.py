"""The preconditions of an enrollment, each with its own result, for the console to list."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from defenseclaw_engine.agents.executables import own_guard
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.launch.custody import guard_fault
from defenseclaw_engine.launch.pins import Pinner
from defenseclaw_engine.managed import enrollment
from defenseclaw_engine.managed.inventory import Selector, read_inventory


class Check(NamedTuple):
    title: str
    problem: str
    # An enrollment can go ahead without it.
    is_optional: bool = False


def is_privileged() -> bool:
    return os.geteuid() == 0


def _check(title: str, attempt: Callable[[], object], *, is_optional: bool = False) -> Check:
    try:
        result = attempt()
    except DefenseClawError as error:
        return Check(title, str(error), is_optional)
    return Check(title, result if isinstance(result, str) else "", is_optional)


def run_checks(machine: DataDir, selector: Selector | None = None) -> list[Check]:
    """The checks stop at the first failure that the rest depend on."""
    checks = [
        Check("Running as root", "" if is_privileged() else "you can still fill in the form, and get the sudo command")
    ]
    if not checks[-1].problem:
        checks.append(
            _check("The data folder is managed, and in root's custody", lambda: enrollment.machine_config(machine))
        )
    if checks[-1].problem:
        return checks
    checks.append(_check("The credential inventory is valid", lambda: read_inventory(machine)))
    stopped = "" if daemon.state(machine) else "it is not; users need it to complete their half"
    gateway = Check("The gateway is running", stopped, is_optional=True)
    if selector is None:
        return [*checks, gateway]
    admitted = _check(
        "Central policy names this pair",
        lambda: enrollment.require_admitted(enrollment.machine_config(machine), selector),
    )
    upgrades = _check(
        "Users can take upgrades of the guard", lambda: guard_fault(Pinner(machine).pin(own_guard())), is_optional=True
    )
    return [*checks, admitted, gateway, upgrades]


def sudo_command(verb: str, machine: DataDir, user: str, client: str, agent: str, profile: str) -> str:
    gateway = Path(own_guard()).with_name("defenseclaw-gateway")
    selectors = ["--user", user, "--client", client, "--agent", agent, "--profile", profile]
    return shlex.join(["sudo", str(gateway), "enterprise", "acp", verb, *selectors, "--data-dir", str(machine.root)])
