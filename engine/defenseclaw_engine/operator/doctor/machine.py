"""What several checks need to know, each found out once."""

import threading
from contextlib import suppress
from functools import cached_property

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.load import load_config
from defenseclaw_engine.config.models import Config
from defenseclaw_engine.launch.lock import ContractLock
from defenseclaw_engine.operator.doctor.rehearsal import Rehearsal, rehearse
from defenseclaw_engine.operator.doctor.results import Level
from defenseclaw_engine.operator.status import Status, read_status


class Machine:
    def __init__(self, data_dir: DataDir) -> None:
        self.data_dir = data_dir
        self._status: Status | None = None
        self._rehearsal: Rehearsal | None = None
        self._reading, self._rehearsing = threading.Lock(), threading.Lock()

    @cached_property
    def config(self) -> Config | None:
        """None if it is broken."""
        with suppress(DefenseClawError):
            return load_config(self.data_dir)
        return None

    @property
    def status(self) -> Status:
        with self._reading:
            self._status = self._status or read_status(self.data_dir)
            return self._status

    @property
    def rehearsal(self) -> Rehearsal:
        with self._rehearsing:
            self._rehearsal = self._rehearsal or rehearse()
            return self._rehearsal

    @property
    def locks(self) -> list[ContractLock]:
        return [binding.lock for binding in self.status.bindings if binding.lock]

    @property
    def wall_fault(self) -> Level:
        """How bad a fault in the sandbox, the proxy or signing is. Observe mode uses none of them."""
        return "problem" if any(lock.mode == "action" for lock in self.locks) else "note"
