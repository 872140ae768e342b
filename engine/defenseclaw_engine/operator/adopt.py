"""Puts the guard in front of entries that the user already has."""

import os
from collections.abc import Callable

from defenseclaw_engine.agents import executables
from defenseclaw_engine.agents.catalog import Agent, load_catalog
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.launch.lock import ContractLock
from defenseclaw_engine.launch.pins import Pinner
from defenseclaw_engine.model.vocabulary import Mode
from defenseclaw_engine.operator.apply import SKIPPED, Outcome
from defenseclaw_engine.operator.consent import care_for, require_consent
from defenseclaw_engine.operator.discover import FoundAgent, detect
from defenseclaw_engine.operator.entries import WantedEntry
from defenseclaw_engine.operator.locks import lock_in, locked_bindings
from defenseclaw_engine.operator.setup import SetupRequest, plan_binding


def plan_adopt(
    draft: Draft,
    chosen: Callable[[FoundAgent], bool] = bool,
    profile: str | None = None,
    mode: Mode | None = None,
    *,
    allow_bridge: bool = False,
) -> list[Outcome]:
    """An entry that cannot be adopted is skipped, with the reason."""
    outcomes, pinner = [], Pinner(draft.data_dir)
    for report in detect(draft.read):
        if report.error and chosen(whole := FoundAgent(report.editor.id, report.path, "foreign", "", None)):
            outcomes.append(Outcome(SKIPPED, f"Skipped {whole.client}: {report.error}", whole.binding))
        # Entries that name their own executable go first, since it becomes the binding's.
        for found in sorted(report.found, key=lambda found: not (found.launch and found.launch.program)):
            if found.is_unguarded and chosen(found):
                try:
                    if found.agent:
                        is_bound = found.binding in locked_bindings(draft)
                        require_consent(found.agent, allow_bridge=allow_bridge, custom_agent=False, is_bound=is_bound)
                    with draft.attempt():
                        outcomes.append(_adopt(draft, found, profile, mode, pinner))
                except DefenseClawError as why:
                    outcomes.append(
                        Outcome(SKIPPED, f"Skipped '{found.label}' in {found.client}: {why}.", found.binding)
                    )
    return outcomes


def _adopt(draft: Draft, found: FoundAgent, profile: str | None, mode: Mode | None, pinner: Pinner) -> Outcome:
    if found.agent is None:
        raise DefenseClawError("that agent is not in the catalog")
    if found.entry is None:
        setup = found.binding.command("setup")
        raise DefenseClawError(f"the editor installed it outside its settings; uninstall it there and run `{setup}`")
    if found.launch and not found.launch.inner.literal:
        raise DefenseClawError("its arguments come from the shell and cannot be pinned; write them out in the entry")
    agent, old = load_catalog().agents[found.agent], lock_in(draft, found.binding)
    if old and old.config_path != str(found.path):
        raise DefenseClawError(f"{old.binding} is already bound in {old.config_path}")

    launcher = _launcher(found, agent, old)
    args = executables.acp_args(agent, launcher)
    want = WantedEntry(found.entry.pointer, args, {})
    if launch := found.launch:
        # `uvx hermes-agent` may stand for a launcher that needs no arguments, where ours does.
        is_complete = any(needed and set(needed) <= set(launch.args) for _, *needed in agent.launches)
        args = launch.args if launch.program or is_complete else [a for a in args if a not in launch.args] + launch.args
        want = WantedEntry(found.entry.pointer, args, {}, launch.inner.env, launch.inner.rewrap)
    request = SetupRequest(found.binding, profile, mode, launcher, adopting=(want,), settings_path=found.path)
    lock = plan_binding(draft, request, pinner)
    draft.changes()  # A read-only file should skip this entry, not fail the others.
    summary = f"Adopted '{found.label}' as {lock.binding}, in {lock.mode} mode with profile '{lock.profile}'."
    return Outcome("adopted", summary, lock.binding, lock, [] if old else [*filter(None, [care_for(lock.agent)])])


def _launcher(found: FoundAgent, agent: Agent, old: ContractLock | None) -> str:
    assert found.entry
    search_path = (found.entry.env | (found.launch.inner.env if found.launch else {})).get("PATH")
    pinned = old and executables.locate(old.agent_pin.path)
    if program := found.launch and found.launch.program:
        own = executables.locate(program, search_path)
        if own and pinned and os.path.realpath(own) != os.path.realpath(pinned):
            raise DefenseClawError(f"it launches {own}, and its binding pins {pinned}; point both at one")
        launcher = own and (pinned or own)
    else:
        installed = executables.installed_launch(agent, search_path) or executables.installed_launch(agent)
        launcher = pinned or (installed[0] if installed else None)
    if not launcher:
        missing = program or agent.launches[0][0]
        raise DefenseClawError(
            f"there is no local `{missing}` to pin; install it with {agent.install_hint}, and adopt again"
        )
    return launcher
