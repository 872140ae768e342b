"""The guard's four pipes, as asyncio protocols."""

import asyncio
import fcntl
from collections.abc import Callable
from contextlib import suppress
from typing import IO, cast

_PIPE_BYTES = 1 << 20


def _enlarge(pipe: IO[bytes]) -> None:
    """A large frame then crosses in a few reads, not hundreds. Linux only, and never required."""
    with suppress(AttributeError, OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


class Source(asyncio.Protocol):
    def __init__(self, on_data: Callable[[bytes], None], on_end: Callable[[], None]) -> None:
        self._on_data, self._on_end = on_data, on_end
        self.is_paused = self.ended = False

    async def open(self, pipe: IO[bytes]) -> None:
        _enlarge(pipe)
        await asyncio.get_running_loop().connect_read_pipe(lambda: self, pipe)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.ReadTransport, transport)

    def data_received(self, data: bytes) -> None:
        self._on_data(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self.ended, self.is_paused = True, False
        self._on_end()

    def set_paused(self, paused: bool) -> None:
        if paused != self.is_paused and not self.ended:
            self.is_paused = paused
            (self._transport.pause_reading if paused else self._transport.resume_reading)()


class Sink(asyncio.Protocol):
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._transport: asyncio.WriteTransport | None = None
        self.full = False
        self.closed = asyncio.Event()

    async def open(self, pipe: IO[bytes]) -> None:
        _enlarge(pipe)
        await asyncio.get_running_loop().connect_write_pipe(lambda: self, pipe)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.WriteTransport, transport)

    def write(self, lines: list[bytes]) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.write(b"".join(lines))

    def close(self) -> None:
        """Close once everything is written."""
        if self._transport:
            self._transport.close()

    def pause_writing(self) -> None:
        self.full = True

    def resume_writing(self) -> None:
        self.full = False
        self._on_change()

    def connection_lost(self, exc: Exception | None) -> None:
        self.full = False
        self.closed.set()
        self._on_change()
