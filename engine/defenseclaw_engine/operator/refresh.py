"""Pins drifted bindings again, or moves every binding to another guard."""

from defenseclaw_engine import __version__
from defenseclaw_engine.agents import executables
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import PRIVATE
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.launch.pins import Pinner
from defenseclaw_engine.operator.apply import SKIPPED, Outcome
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
        return [_rebind(draft, b, guard, pinner) for b in bindings if not (b.lock and b.lock.managed)]
    outcomes = [_refresh(draft, binding, pinner) for binding in bindings if binding.drifts]
    if status.gateway and status.gateway.version != __version__:
        outcomes.append(Outcome("restarted", "Restarted the gateway on the new release.", restarts_gateway=True))
    return outcomes


def _refresh(draft: Draft, binding: BindingStatus, pinner: Pinner) -> Outcome:
    try:
        with draft.attempt():
            lock = plan_binding(draft, SetupRequest(binding.client, binding.agent), pinner)
    except DefenseClawError as why:
        return Outcome(SKIPPED, f"Skipped {binding.pair}: {why}.", binding.client, binding.agent)
    outcome = Outcome.of(lock, "refreshed", f"Pinned {lock.pair} again, in {lock.mode} mode.")
    outcome.details = [drift.comparison for drift in binding.drifts]
    outcome.restarts_gateway = any(drift.subject == "guard" for drift in binding.drifts)
    return outcome


def _rebind(draft: Draft, binding: BindingStatus, guard: str, pinner: Pinner) -> Outcome:
    """Only the guard moves: an agent that has changed stays stopped until someone accepts that."""
    old = lock_in(draft, binding.client, binding.agent)
    if unproven := [drift for drift in binding.drifts if drift.subject != "agent"]:
        raise DefenseClawError(f"no binding was moved, because {binding.pair} does not match its lock: {unproven[0]}")
    assert old
    lock = plan_binding(draft, SetupRequest(binding.client, binding.agent, guard_binary=guard), pinner)
    lock.agent_pin = old.agent_pin
    draft.write(draft.data_dir.contract_lock(lock.client, lock.agent), lock.to_bytes(), PRIVATE)
    outcome = Outcome.of(lock, "refreshed", f"Moved {lock.pair} from {old.guard_pin.path} to {guard}.")
    outcome.restarts_gateway = True
    return outcome
