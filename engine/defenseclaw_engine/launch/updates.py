"""Accepts new code for an agent or the guard, as the user saw it described."""

from defenseclaw_engine.base import transaction
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import PRIVATE
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.launch.drift import Drift
from defenseclaw_engine.launch.lock import MAX_LOCK_BYTES, ContractLock, parse_lock
from defenseclaw_engine.model.vocabulary import SCHEMA_SHA256, SCHEMA_VERSION


def accept(data_dir: DataDir, asked: ContractLock, updates: list[Drift]) -> None:
    """For every binding of the profile that pins the same code, so that another editor need not ask again."""
    new = {drift.subject: drift.new_pin for drift in updates if drift.new_pin}

    def plan(draft: transaction.Draft) -> None:
        for path in data_dir.contract_locks():
            try:
                lock = parse_lock(draft.read(path, MAX_LOCK_BYTES) or b"", path)
            except DefenseClawError:
                continue
            # Another profile may say `stop`, and only its gateway knows.
            if (lock.gateway, lock.profile) != (asked.gateway, asked.profile):
                continue
            if "agent" in new and lock.agent_pin == asked.agent_pin:
                lock.agent_pin = new["agent"]
            if "guard" in new and lock.guard_pin == asked.guard_pin:
                lock.guard_pin, lock.schema_version, lock.schema_sha256 = new["guard"], SCHEMA_VERSION, SCHEMA_SHA256
            draft.write(path, lock.to_bytes(), PRIVATE)

    transaction.commit(data_dir, plan)
    if "guard" in new and daemon.state(data_dir):
        daemon.restart(data_dir)
