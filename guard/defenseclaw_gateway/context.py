"""What every connection shares: the current policy, the credentials, the record and the budget ledger."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Protocol

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.budget.bookkeeper import Bookkeeper
from defenseclaw_engine.policy.loaded import LoadedPolicy
from defenseclaw_gateway.credentials import Inventory, SharedToken
from defenseclaw_gateway.recorder import Recorder


class AdmittedGuard(Protocol):
    def readmit(self) -> None: ...
    def interrupt(self, session_id: str, client: str, agent: str, principal: str) -> bool: ...
    def close(self) -> None: ...


@dataclass
class GatewayContext:
    data_dir: DataDir
    policy: LoadedPolicy
    credentials: SharedToken | Inventory
    recorder: Recorder
    bookkeeper: Bookkeeper
    # Apart from the threads that scan, so that a slow ledger holds up only the turns that it meters.
    ledger_threads: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(4))
    guards: set[AdmittedGuard] = field(default_factory=set)

    def readmit_guards(self) -> None:
        """A revocation or a policy change applies to connections that are already open."""
        for guard in list(self.guards):
            guard.readmit()
