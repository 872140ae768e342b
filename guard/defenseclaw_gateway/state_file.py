"""The file by which commands find a running gateway."""

import asyncio
import os
from contextlib import suppress

import msgspec

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import overwrite, read_bytes, write_atomically
from defenseclaw_engine.launch import daemon

_CHECK_SECONDS = 0.1


class StateFile:
    """Make one only while holding the gateway's lock."""

    def __init__(self, data_dir: DataDir, state: daemon.GatewayState) -> None:
        self._path, self._lock_path, self._state = data_dir.gateway_state, data_dir.gateway_lock, state
        self._lock = self._lock_path.stat()
        try:
            write_atomically(self._path, msgspec.json.encode(state))
        except OSError as error:
            raise DefenseClawError(f"the gateway cannot write {self._path}: {error.strerror}") from None

    @property
    def is_ours(self) -> bool:
        """False once the data folder has been deleted, moved or replaced."""
        with suppress(OSError):
            return self._path.exists() and os.path.samestat(self._lock, self._lock_path.stat())
        return False

    def publish(self) -> None:
        data = msgspec.json.encode(self._state)
        with suppress(OSError, DefenseClawError):
            if self.is_ours and read_bytes(self._path) != data:
                try:
                    write_atomically(self._path, data)
                except OSError:
                    # A full disk has no room for a second copy, and that is when the state matters most.
                    overwrite(self._path, data)

    async def keep(self, stop: asyncio.Event) -> None:
        """Repairs the file until `stop`. Raises once it is lost, since nobody could find the gateway to stop it."""
        while not stop.is_set():
            if not self.is_ours:
                raise DefenseClawError(f"the gateway stopped, because {self._path} or its folder was removed")
            self.publish()
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), _CHECK_SECONDS)

    def remove(self) -> None:
        if self.is_ours:
            self._path.unlink()
