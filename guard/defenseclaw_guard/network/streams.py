"""Connections, as pairs of asyncio streams."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from ssl import SSLContext
from typing import NamedTuple

CHUNK_BYTES = 1 << 18
# uvloop closes a server that nothing refers to.
_lasting: list[asyncio.Server] = []


class Peer(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def send(self, data: bytes) -> None:
        if self.writer.is_closing():
            raise ConnectionResetError
        self.writer.write(data)
        await self.writer.drain()


async def peer_on(connected: socket.socket) -> Peer:
    return Peer(*await asyncio.open_connection(sock=connected, limit=CHUNK_BYTES))


async def serve(
    listener: socket.socket, handle: Callable[[Peer], Awaitable[None]], tls: SSLContext | None = None
) -> asyncio.Server:
    async def accepted(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, EOFError):
                await handle(Peer(reader, writer))
        finally:
            writer.close()

    start = asyncio.start_unix_server if listener.family == socket.AF_UNIX else asyncio.start_server
    return await start(accepted, sock=listener, ssl=tls, limit=CHUNK_BYTES, backlog=1024)


async def serve_until_exit(listener: socket.socket, handle: Callable[[Peer], Awaitable[None]]) -> None:
    _lasting.append(await serve(listener, handle))


async def join(one: Peer, other: Peer, early: bytes = b"") -> None:
    """Copies both ways until both have ended, then closes `other`. `early` was read from `one` before."""

    async def copy(source: Peer, sink: Peer) -> None:
        try:
            while data := await source.reader.read(CHUNK_BYTES):
                await sink.send(data)
            (sink.writer.write_eof if sink.writer.can_write_eof() else sink.writer.close)()
        except (OSError, RuntimeError):
            source.writer.close()
            sink.writer.close()

    try:
        other.writer.write(early)
        await asyncio.gather(copy(one, other), copy(other, one))
    finally:
        other.writer.close()
