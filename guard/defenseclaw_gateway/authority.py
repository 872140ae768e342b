"""What every connection shares: the current policy, the credentials and the record."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from defenseclaw_engine.config.resolve import Resolved
from defenseclaw_engine.data_dir import DataDir
from defenseclaw_engine.policy.policy import Policy
from defenseclaw_gateway.credentials import Inventory, SharedToken
from defenseclaw_gateway.recorder import Recorder

if TYPE_CHECKING:
    from defenseclaw_engine.budget.ledger import Ledger
    from defenseclaw_engine.budget.meter import Meter


class Reviewable(Protocol):
    def review(self) -> None: ...
    def close(self) -> None: ...


@dataclass
class Authority:
    policy: Policy
    credentials: SharedToken | Inventory
    recorder: Recorder
    data_dir: DataDir
    # Apart from the threads that scan, so that a slow ledger holds up only the turns that it meters.
    ledger_threads: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(4))
    # Guards will be back after a restart, so their turns are not abandoned.
    is_stopping: bool = False
    _ledgers: "dict[str | None, Ledger]" = field(default_factory=dict)
    connections: set[Reviewable] = field(default_factory=set)

    def meter_for(self, resolved: Resolved, principal: str) -> "Meter | None":
        if resolved.profile.budget is None:
            return None
        from defenseclaw_engine.budget.accounts import open_ledger
        from defenseclaw_engine.budget.meter import Meter

        url = self.policy.config.gateway.ledger_url
        if url not in self._ledgers:
            self._ledgers[url] = open_ledger(self.policy.config, self.data_dir)
        return Meter(self._ledgers[url], resolved.profile.budget, resolved, principal)

    def review_connections(self) -> None:
        """A revocation or a policy change applies to connections that are already open."""
        for connection in list(self.connections):
            connection.review()
