"""Pins drifted bindings again, or moves every binding to another guard."""

from defenseclaw_engine import __version__
from defenseclaw_engine.agents import executables
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import PRIVATE
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.launch.pins import Pinner
from defenseclaw_engine.operator.apply import SKIPPED, Outcome
from defenseclaw_engine.operator.discover import detect
from defenseclaw_engine.operator.locks import lock_in
from defenseclaw_engine.operator.setup import SetupRequest, plan_binding
from defenseclaw_engine.operator.status import BindingStatus, read_status


def plan_refresh(
    draft: Draft, client: str | None = None, agent: str | None = None, guard_binary: str | None = None
) -> list[Outcome]:
    pinner = Pinner(draft.data_dir)
    status = read_status(draft.data_dir, pinner)
    bindings = status.select(client, agent)
    if guard_binary:
        guard = executables.require_executable(guard_binary, "--guard-binary")
        return [_move_guard(draft, b, guard, pinner) for b in bindings if not (b.lock and b.lock.managed)]
    outcomes = [_refresh(draft, binding, pinner) for binding in bindings if binding.drifts]
    if status.gateway and status.gateway.version != __version__:
        outcomes.append(Outcome("restarted", "Restarted the gateway on the new release.", restarts_gateway=True))
    return outcomes


def unbound_advice(client: str | None = None, agent: str | None = None) -> list[str]:
    """An entry with no lock here has nothing to drift from, and cannot start either."""
    return [
        f"'{found.label}' in {found.client} was set up on another machine, or its lock is gone; "
        "run `defenseclaw acp adopt`."
        for report in detect()
        for found in report.found
        if found.kind == "unbound" and client in (None, found.client) and agent in (None, found.agent)
    ]


def _refresh(draft: Draft, status: BindingStatus, pinner: Pinner) -> Outcome:
    try:
        with draft.attempt():
            lock = plan_binding(draft, SetupRequest(status.id), pinner)
    except DefenseClawError as why:
        return Outcome(SKIPPED, f"Skipped {status.id}: {why}.", status.id)
    summary, details = f"Pinned {status.id} again, in {lock.mode} mode.", [drift.comparison for drift in status.drifts]
    is_new_guard = any(drift.subject == "guard" for drift in status.drifts)
    return Outcome("refreshed", summary, status.id, lock, details, restarts_gateway=is_new_guard)


def _move_guard(draft: Draft, status: BindingStatus, guard: str, pinner: Pinner) -> Outcome:
    """Only the guard moves: an agent that has changed stays stopped until someone accepts that."""
    old = lock_in(draft, status.id)
    if unproven := [drift for drift in status.drifts if drift.subject != "agent"]:
        raise DefenseClawError(f"no binding was moved, because {status.id} does not match its lock: {unproven[0]}")
    assert old
    lock = plan_binding(draft, SetupRequest(status.id, guard_binary=guard), pinner)
    lock.agent_pin = old.agent_pin
    draft.write(draft.data_dir.contract_lock(*status.id), lock.to_bytes(), PRIVATE)
    summary = f"Moved {status.id} from {old.guard_pin.path} to {guard}."
    return Outcome("refreshed", summary, status.id, lock, restarts_gateway=True)
