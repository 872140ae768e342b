"""What every connection shares: the current policy, the credentials and the record."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.config.resolve import Resolved
from defenseclaw_engine.policy.loaded import LoadedPolicy
from defenseclaw_gateway.credentials import Inventory, SharedToken
from defenseclaw_gateway.recorder import Recorder

if TYPE_CHECKING:
    from defenseclaw_engine.budget.bookkeeper import Bookkeeper
    from defenseclaw_engine.budget.meter import Meter


class Reviewable(Protocol):
    def review(self) -> None: ...
    def close(self) -> None: ...


@dataclass
class SharedState:
    policy: LoadedPolicy
    credentials: SharedToken | Inventory
    recorder: Recorder
    data_dir: DataDir
    # Apart from the threads that scan, so that a slow ledger holds up only the turns that it meters.
    ledger_threads: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(4))
    # Guards will be back after a restart, so their turns are not abandoned.
    is_stopping: bool = False
    books: "Bookkeeper | None" = None
    _ledger_url: str | None = None
    connections: set[Reviewable] = field(default_factory=set)

    def meter_for(self, resolved: Resolved, principal: str) -> "Meter | None":
        if resolved.profile.budget is None:
            return None
        from defenseclaw_engine.budget.meter import Meter

        return Meter(self._open_books(), resolved.profile.budget, resolved, principal)

    def resume_charging(self) -> None:
        """Sends the charges that an outage left waiting to the configured ledger, with or without a guard."""
        if self.books or self.data_dir.ledger_backlog.exists():
            self._open_books()

    def _open_books(self) -> "Bookkeeper":
        from defenseclaw_engine.budget.accounts import open_ledger
        from defenseclaw_engine.budget.bookkeeper import Bookkeeper

        config = self.policy.config
        if self.books is None:
            self.books = Bookkeeper(open_ledger(config, self.data_dir), self.data_dir.ledger_backlog)
        elif config.gateway.ledger_url != self._ledger_url:
            self.books.ledger = open_ledger(config, self.data_dir)
        self._ledger_url = config.gateway.ledger_url
        return self.books

    def review_connections(self) -> None:
        """A revocation or a policy change applies to connections that are already open."""
        for connection in list(self.connections):
            connection.review()
