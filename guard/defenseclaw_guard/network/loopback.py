"""Keeps loopback working both ways: each port that listens on one side of the sandbox's wall gets a twin on the other."""

import asyncio
import os
import socket
import struct
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from defenseclaw_guard.network.streams import Peer, join, peer_on, serve

if TYPE_CHECKING:
    from defenseclaw_guard.network.models import ModelHost

MakeSocket = Callable[..., socket.socket]
_SOCK_DIAG, _BY_FAMILY, _DUMP, _LISTENING = 4, 20, 0x301, 1 << 10
_HEADER = struct.Struct("=IHHII")
_FREE_BIND = 15
_LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
Address = tuple[str, int]
# Given ports, those that a model listens on.
Models = Callable[[set[int]], Mapping[int, "ModelHost"]]


class Side:
    """One network: the machine's, or the sandbox's."""

    def __init__(self, make_socket: MakeSocket) -> None:
        self._make_socket = make_socket
        self._diagnostics: socket.socket | None = None
        # The listeners that we hold on this side, by inode.
        self._own: set[int] = set()

    def listen(self, host: str, port: int) -> socket.socket:
        listener = self._make_socket(_family(host))
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            with suppress(OSError):
                # The sandbox's loopback may not be up yet.
                listener.setsockopt(socket.IPPROTO_IP, _FREE_BIND, 1)
            listener.bind((host, port))
            listener.listen(1024)
        except OSError:
            listener.close()
            raise
        self._own.add(_inode(listener))
        return listener

    def forget(self, inode: int) -> None:
        self._own.discard(inode)

    async def connect(self, port: int, host: str = "") -> Peer:
        client = self._make_socket(_family(host))
        try:
            client.setblocking(False)
            await asyncio.get_running_loop().sock_connect(client, (host or "127.0.0.1", port))
        except BaseException as error:
            client.close()
            if not host and isinstance(error, ConnectionRefusedError):
                return await self.connect(port, "::1")
            raise
        return await peer_on(client)

    def listeners(self) -> set[Address]:
        """Other programs' that loopback reaches. /proc/net/tcp would take a hundred times as long."""
        found = set()
        for family, host, port, inode in self._dump():
            if inode in self._own:
                continue
            if host in ("0.0.0.0", "::"):
                found |= {(_LOOPBACK[family], port), ("127.0.0.1", port)}
            elif (host := host.removeprefix("::ffff:")) == "::1" or host.startswith("127."):
                found.add((host, port))
        return found

    def _dump(self) -> Iterator[tuple[socket.AddressFamily, str, int, int]]:
        link = self._diagnostics = self._diagnostics or self._make_socket(
            socket.AF_NETLINK, socket.SOCK_RAW, _SOCK_DIAG
        )
        for family, size in (socket.AF_INET, 4), (socket.AF_INET6, 16):
            request = struct.pack("=BBxxI48x", family, socket.IPPROTO_TCP, _LISTENING)
            link.send(_HEADER.pack(_HEADER.size + len(request), _BY_FAMILY, _DUMP, 0, 0) + request)
            data = link.recv(1 << 16)
            while (header := _HEADER.unpack_from(data))[1] == _BY_FAMILY:
                host = socket.inet_ntop(family, data[24 : 24 + size])
                yield family, host, int.from_bytes(data[20:22]), struct.unpack_from("=I", data, 84)[0]
                data = data[header[0] :] or link.recv(1 << 16)


def _family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET


def _inode(listener: socket.socket) -> int:
    return os.fstat(listener.fileno()).st_ino


class Twins:
    """The twins, on one side, of the other side's listeners."""

    def __init__(self, real: Side, twin: Side, closed_ports: set[int], models: Models = lambda _: {}) -> None:
        self._real, self._twin, self._closed_ports, self._models = real, twin, closed_ports, models
        self._servers: dict[tuple[Address, ModelHost | None], tuple[int, asyncio.Future[asyncio.Server]]] = {}

    def refresh(self) -> None:
        """A new twin takes connections as soon as this returns."""
        listeners = self._real.listeners()
        models = self._models({port for _, port in listeners})
        wanted = {(at, models.get(at[1])) for at in listeners if at[1] not in self._closed_ports}
        for gone in self._servers.keys() - wanted:
            inode, serving = self._servers.pop(gone)
            serving.add_done_callback(partial(self._close, inode))
        for address, model in wanted - self._servers.keys():
            # Where that side has a listener of its own on the port, that one stays.
            with suppress(OSError):
                listener, dial = self._twin.listen(*address), partial(self._real.connect, address[1], address[0])
                started = serve(listener, partial(model.serve if model else _relay, dial), model.tls if model else None)
                self._servers[address, model] = _inode(listener), asyncio.ensure_future(started)

    def _close(self, inode: int, serving: "asyncio.Future[asyncio.Server]") -> None:
        serving.result().close()
        self._twin.forget(inode)


async def _relay(dial: Callable[[], Awaitable[Peer]], client: Peer) -> None:
    await join(client, await dial())
