"""The contract locks in a data folder."""

from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.launch.lock import MAX_LOCK_BYTES, ContractLock, parse_lock
from defenseclaw_engine.model.binding_id import BindingId


def binding_of(lock_path: Path) -> BindingId:
    """From the name, so that a damaged lock can still be named. No client id has a hyphen."""
    client, _, agent = lock_path.name.removesuffix(".contract-lock.json").partition("-")
    return BindingId(client, agent)


def lock_in(draft: Draft, binding: BindingId) -> ContractLock | None:
    """None for a lock that is missing or damaged."""
    path = draft.data_dir.contract_lock(*binding)
    with suppress(DefenseClawError):
        if data := draft.read(path, MAX_LOCK_BYTES):
            return parse_lock(data, path)
    return None


def locked_bindings(draft: Draft) -> list[BindingId]:
    """Including those that the draft adds, and without those that it removes."""
    paths = {*draft.data_dir.contract_locks(), *draft.written("*.contract-lock.json")}
    return sorted({binding_of(path) for path in paths if draft.read(path, MAX_LOCK_BYTES) is not None})


def locks_in(draft: Draft) -> list[ContractLock]:
    return [lock for binding in locked_bindings(draft) if (lock := lock_in(draft, binding))]
