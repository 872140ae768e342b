"""The config, the bindings and the notification URLs."""

import shlex
from collections.abc import Iterator

from defenseclaw_engine.launch import daemon
from defenseclaw_engine.managed.inventory import delivered_tokens
from defenseclaw_engine.notify.endpoints import url_problems
from defenseclaw_engine.operator.doctor.machine import Machine
from defenseclaw_engine.operator.doctor.results import Result, sentence
from defenseclaw_engine.operator.policy_check import problems_in
from defenseclaw_engine.operator.status import BindingStatus

_EDIT = "Edit that file. A running gateway loads it as soon as it is saved."


def check_config(machine: Machine) -> Iterator[Result]:
    data_dir = machine.data_dir
    if problems := problems_in(data_dir):
        yield from (Result("problem", problem, _EDIT) for problem in problems)
    elif machine.status.is_managed:
        yield Result("ok", "Your administrator keeps the policy.")
    elif data_dir.config.exists():
        yield Result("ok", f"{data_dir.config} passes `policy check`.")
    else:
        yield Result("ok", f"There is no {data_dir.config} yet, so the defaults hold.")


def check_bindings(machine: Machine) -> Iterator[Result]:
    if machine.config and machine.config.is_managed:
        yield Result("ok", "This is the machine's data folder. Each user's bindings are in their own.")
    elif not machine.status.bindings:
        yield Result("note", "No agent is guarded yet.", "See what your editors launch:", "defenseclaw acp detect")
    used = {lock.token_file for lock in machine.locks}
    for path, enrolled in delivered_tokens(machine.data_dir).items():
        if str(path) not in used:
            command = f"{enrolled.command('setup')} --managed --token-file {shlex.quote(str(path))}"
            yield Result("note", f"You are enrolled for {enrolled}, and have not set it up.", "Run:", command)
    for binding in machine.status.bindings:
        yield from _about(binding, machine.status.config_error)


def _about(binding: BindingStatus, config_error: str) -> Iterator[Result]:
    for drift in (drift for drift in binding.drifts if not drift.tolerated):
        if drift.problem == config_error:
            yield Result("note", f"{binding.id} cannot be checked against a broken config.")
            continue
        command = drift.fix or binding.id.command("setup") * drift.problem.endswith("re-run acp setup")
        fix = "Accept it in the editor, or run:" if binding.will_ask else "Run:" * bool(command)
        yield Result("problem", sentence(f"{binding.id} is {binding.state}: {drift.comparison}"), fix, command)
    if not binding.healthy:
        return
    if binding.mode == "observe":
        yield Result("ok", f"{binding.id} matches its lock. It only observes, so nothing is blocked.")
        return
    yield Result("ok", f"{binding.id} matches its lock, in action mode.")
    if reported := binding.coverage.reported:
        yield Result("note", f"For {binding.id}, only reported: {'; '.join(reported)}.")


def check_notifications(machine: Machine) -> Iterator[Result]:
    urls = machine.config.gateway.notify.urls if machine.config else ()
    problems = url_problems(machine.data_dir, urls)
    yield from (Result("problem", problem) for problem in problems)
    failures = running.notify_error if (running := daemon.state(machine.data_dir)) else ""
    for problem in problems:
        failures = failures.replace(problem, "")
    if failures := failures.strip(". "):
        fix = "Check `gateway.notify.urls`, and that the service is up. The next delivery or a change of URLs clears this."
        yield Result("problem", sentence(failures), fix)
    elif urls and not problems:
        yield Result("ok", "Each URL names a service, and no failure is on record. Nothing was sent.")
    elif not machine.config:
        yield Result("note", "They cannot be read from a broken config.")
    elif not urls:
        yield Result("ok", "Your administrator sets them." if machine.status.is_managed else "No URL is set.")
