"""The contract locks in a data folder."""

from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.launch.lock import MAX_LOCK_BYTES, ContractLock, parse_lock


def pair_of(lock_path: Path) -> tuple[str, str]:
    """From the name, so that a damaged lock can still be named. No client id has a hyphen."""
    client, _, agent = lock_path.name.removesuffix(".contract-lock.json").partition("-")
    return client, agent


def lock_in(draft: Draft, client: str, agent: str) -> ContractLock | None:
    """None for a lock that is missing or damaged."""
    path = draft.data_dir.contract_lock(client, agent)
    with suppress(DefenseClawError):
        if data := draft.read(path, MAX_LOCK_BYTES):
            return parse_lock(data, path)
    return None


def bound_pairs(draft: Draft) -> list[tuple[str, str]]:
    """Including those that the draft adds, and without those that it removes."""
    paths = {*draft.data_dir.contract_locks(), *draft.written("*.contract-lock.json")}
    return sorted({pair_of(path) for path in paths if draft.read(path, MAX_LOCK_BYTES) is not None})


def locks_in(draft: Draft) -> list[ContractLock]:
    return [lock for pair in bound_pairs(draft) if (lock := lock_in(draft, *pair))]
