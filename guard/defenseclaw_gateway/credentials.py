"""Who may open a channel: the user's one shared token, or a managed machine's inventory."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.tokens import read_token
from defenseclaw_engine.channel.handshake import credential_id
from defenseclaw_engine.events.event import own_principal
from defenseclaw_engine.managed.inventory import Selector, read_inventory, read_record


@dataclass(frozen=True)
class Credential:
    token: bytes
    principal: str
    # What a managed credential is limited to.
    scope: Selector | None = None


class SharedToken:
    """User mode's one token. Its file is read at each handshake, so that a new token counts at once."""

    problem = ""

    def __init__(self, data_dir: DataDir) -> None:
        self._path = data_dir.acp_token

    @property
    def ready(self) -> bool:
        return self._current() is not None

    def files(self) -> list[Path]:
        return [self._path]

    def reload(self) -> None:
        pass

    def find(self, wanted: bytes) -> Credential | None:
        found = self._current()
        return found if found and credential_id(found.token) == wanted else None

    def was_rotated(self, credential: Credential) -> bool:
        return self.ready

    def _current(self) -> Credential | None:
        with suppress(DefenseClawError, OSError):
            return Credential(read_token(self._path), own_principal())
        return None


class Inventory:
    """Indexed by credential id, so that a handshake costs the same with one credential or a thousand."""

    def __init__(self, data_dir: DataDir) -> None:
        self._data_dir = data_dir
        self.reload()

    @property
    def ready(self) -> bool:
        self.reload()
        return not self.problem

    def files(self) -> list[Path]:
        folder = self._data_dir.enrollments
        return [folder, *sorted(folder.glob("*"))]

    def reload(self) -> None:
        self._folder_stamp = self._stamp()
        try:
            records, self.problem = read_inventory(self._data_dir), ""
        except DefenseClawError as error:
            records, self.problem = [], str(error)
        found = (Credential(record.token.encode(), record.selector.principal, record.selector) for record in records)
        self._by_id = {credential_id(credential.token): credential for credential in found}

    def find(self, wanted: bytes) -> Credential | None:
        if self._stamp() != self._folder_stamp:
            self.reload()
        found = self._by_id.get(wanted)
        # The folder's timestamp can miss a quick change, so the record is read again.
        return found if found and self._token_on_disk(found) == found.token else None

    def was_rotated(self, credential: Credential) -> bool:
        return not self.problem and self._token_on_disk(credential) is not None

    def _token_on_disk(self, credential: Credential) -> bytes | None:
        with suppress(DefenseClawError, OSError):
            if credential.scope:
                return read_record(self._data_dir.enrollments / credential.scope.file_name).token.encode()
        return None

    def _stamp(self) -> int:
        with suppress(OSError):
            return os.lstat(self._data_dir.enrollments).st_ctime_ns
        return 0
