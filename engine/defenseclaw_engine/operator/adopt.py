"""Puts the guard in front of entries that the user already has."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace

from defenseclaw_engine.agents.catalog import load_catalog
from defenseclaw_engine.agents.recognise import fetched_package
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.config.edit import config_in
from defenseclaw_engine.launch.pins import Pinner
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.vocabulary import Mode
from defenseclaw_engine.operator.apply import SKIPPED, Outcome
from defenseclaw_engine.operator.consent import custom_name_for, require_consent
from defenseclaw_engine.operator.discover import detect
from defenseclaw_engine.operator.found import ClientReport, FoundAgent
from defenseclaw_engine.operator.locks import lock_in, locked_bindings
from defenseclaw_engine.operator.notes import inherited_profile_notes, lasting_notes
from defenseclaw_engine.operator.setup import SetupRequest, plan_binding
from defenseclaw_engine.operator.takeover import take_over


def plan_adopt(
    draft: Draft,
    chosen: Callable[[FoundAgent], bool] = bool,
    profile: str | None = None,
    mode: Mode | None = None,
    *,
    allow_bridge: bool = False,
    custom_entries: Collection[str] = (),
) -> list[Outcome]:
    """An entry that cannot be adopted is skipped, with the reason. `custom_entries` are said to be ACP programs."""
    outcomes, pinner, reports = [], Pinner(draft.data_dir), detect(draft.read)
    _require_entries(custom_entries, [found for report in reports for found in report.found if chosen(found)])
    for report in reports:
        if report.error and chosen(whole := FoundAgent(report.editor.id, report.path, "foreign", "", None)):
            outcomes.append(Outcome(SKIPPED, f"Skipped {whole.client}: {report.error}", whole.binding))
        for found in filter(chosen, _in_order(report)):
            is_custom = found.can_be_custom and found.key in custom_entries
            if not (is_custom or found.is_unguarded):
                continue
            binding = BindingId(found.client, custom_name_for(found.key)) if is_custom else found.binding
            request = SetupRequest(
                binding, profile, mode, settings_path=found.path, allow_bridge=allow_bridge, custom_agent=is_custom
            )
            try:
                with draft.attempt():
                    outcomes.append(_adopt(draft, found, request, pinner))
            except DefenseClawError as why:
                if is_custom or found.is_exposed(_acknowledged(draft)):
                    outcomes.append(Outcome(SKIPPED, f"Skipped '{found.label}' in {found.client}: {why}.", binding))
        adopted = [done for done in outcomes if done.lock and done.lock.config_path == str(report.path)]
        if adopted and report.remote_note:
            adopted[-1].details.append(report.remote_note)
    return outcomes


def _require_entries(names: Collection[str], entries: list[FoundAgent]) -> None:
    for name in set(names) - {found.key for found in entries}:
        raise DefenseClawError(f"there is no entry '{name}'; `defenseclaw acp detect` lists them")


def _acknowledged(draft: Draft) -> tuple[str, ...]:
    with suppress(DefenseClawError):
        return config_in(draft).acp.acknowledged
    return ()


def _in_order(report: ClientReport) -> list[FoundAgent]:
    """The first entry of a binding settles its terms and its executable, so those that name their own go first."""
    return sorted(
        report.found,
        key=lambda found: (found.kind != "unbound", found.is_default, not (found.launch and found.launch.program)),
    )


def _adopt(draft: Draft, found: FoundAgent, request: SetupRequest, pinner: Pinner) -> Outcome:
    binding, is_repair = request.binding, found.kind == "unbound"
    if not binding.agent:
        hint = f"; if it should be guarded as it is, add --custom-agent '{found.key}'" * found.can_be_custom
        raise DefenseClawError(f"that agent is not in the catalog{hint}")
    if found.entry is None:
        setup = binding.command("setup") + " --allow-bridge" * (found.kind == "bridge")
        raise DefenseClawError(f"the editor installed it outside its settings; uninstall it there and run `{setup}`")
    old = lock_in(draft, binding)
    if old and old.config_path != str(found.path):
        raise DefenseClawError(f"{old.binding} is already bound in {old.config_path}")
    if not is_repair:
        # Before the search for an executable, whose advice would be of no use without consent.
        is_bound = binding in locked_bindings(draft)
        require_consent(
            binding.agent, allow_bridge=request.allow_bridge, custom_agent=request.custom_agent, is_bound=is_bound
        )
        launcher, want = take_over(found, load_catalog().agents.get(binding.agent), old)
        request = replace(request, agent_binary=launcher, adopting=(want,))
    lock = plan_binding(draft, request, pinner)
    draft.changes()  # A read-only file should skip this entry, not fail the others.
    details = [] if old else lasting_notes(lock)
    if found.launch and (package := fetched_package(found.launch.inner.argv)):
        details.append(f"It runs {lock.agent_pin.path} instead of fetching {package}.")
    if is_repair and not (old or request.profile):
        details += inherited_profile_notes(draft, lock)
    if old and old.agent_pin.sha256 != lock.agent_pin.sha256:
        details.append("The agent has changed since it was pinned, and is pinned as it is now.")
    verb = "Repaired" if is_repair else "Adopted"
    summary = f"{verb} '{found.label}' as {lock.binding}, in {lock.mode} mode with profile '{lock.profile}'."
    return Outcome("adopted", summary, lock.binding, lock, details)
