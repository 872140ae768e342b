"""What every connection shares: the current policy, the credentials and the record."""

from dataclasses import dataclass, field
from typing import Protocol

from defenseclaw_engine.policy.policy import Policy
from defenseclaw_gateway.credentials import Inventory, SharedToken
from defenseclaw_gateway.recorder import Recorder


class Reviewable(Protocol):
    def review(self) -> None: ...
    def close(self) -> None: ...


@dataclass
class Authority:
    policy: Policy
    credentials: SharedToken | Inventory
    recorder: Recorder
    connections: set[Reviewable] = field(default_factory=set)

    def review_connections(self) -> None:
        """A revocation or a policy change applies to connections that are already open."""
        for connection in list(self.connections):
            connection.review()
