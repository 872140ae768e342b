"""Who may open a channel."""

from contextlib import suppress
from dataclasses import dataclass

from defenseclaw_engine.data_dir import DataDir
from defenseclaw_engine.errors import DefenseClawError
from defenseclaw_engine.events.event import own_principal
from defenseclaw_engine.wire.handshake import credential_id
from defenseclaw_engine.wire.token import read_token


@dataclass(frozen=True)
class Credential:
    token: bytes
    principal: str


class SharedToken:
    """In user mode, every binding shares one token. It is read for each use, so a new one counts at once."""

    def __init__(self, data_dir: DataDir) -> None:
        self._path = data_dir.acp_token

    @property
    def ready(self) -> bool:
        return self._current() is not None

    def find(self, wanted: bytes) -> Credential | None:
        found = self._current()
        return found if found and credential_id(found.token) == wanted else None

    def _current(self) -> Credential | None:
        with suppress(DefenseClawError, OSError):
            return Credential(read_token(self._path), own_principal())
        return None
