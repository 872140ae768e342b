"""The proxy: HTTP, CONNECT and SOCKS 5 on one port. Each connection is decided before its host is even looked up."""

import ipaddress
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial
from typing import Protocol
from urllib.parse import urlsplit

import h11

from defenseclaw_engine.model.hosts import is_loopback, plain_host
from defenseclaw_guard.network.dialer import Dialer, MetadataAddress, Refused, forwards_http, login_header
from defenseclaw_guard.network.http import HttpPeer, Upstream, pass_through, without
from defenseclaw_guard.network.models import ModelHost
from defenseclaw_guard.network.streams import Peer, join

_SOCKS = b"\5"
_CONNECT, _IPV4, _NAME = 1, 1, 3
_GRANTED, _NOT_ALLOWED, _UNREACHABLE, _UNSUPPORTED = 0, 2, 4, 7


class Decider(Protocol):
    async def refusal(self, host: str, port: int, carried: bytes) -> str:
        """Empty if the connection may be made. `carried` is as much of the request as can be read."""

    async def note_metadata(self, host: str, port: int) -> str: ...

    def model_at(self, host: str, port: int) -> ModelHost | None: ...


class Proxy:
    def __init__(self, decider: Decider, dialer: Dialer) -> None:
        self._decider, self._dialer = decider, dialer

    async def handle(self, client: Peer) -> None:
        if (first := await client.reader.readexactly(1)) == _SOCKS:
            await self._serve_socks(client)
            return
        http = HttpPeer(client, is_client=True, received=first)
        try:
            async for request in http.requests():
                await (self._tunnel if request.method == b"CONNECT" else self._forward)(http, request)
        except Refused as refusal:
            await http.reply(403, f"Blocked by DefenseClaw: {refusal}\n".encode())
        except (h11.ProtocolError, ValueError):
            await http.reply(400, b"DefenseClaw's proxy could not read this request.\n")
        except OSError as error:
            await http.reply(502, f"DefenseClaw's proxy could not reach the host: {error or 'it timed out'}\n".encode())

    async def _admit(self, spelling: str, port: int, carried: bytes = b"") -> str:
        if not (host := plain_host(spelling)):
            raise Refused("that is not a host's name.")
        if not is_loopback(host) and (refusal := await self._decider.refusal(host, port, carried)):
            raise Refused(refusal)
        return host

    async def _dial(self, scheme: str, host: str, port: int) -> Peer:
        try:
            return await self._dialer.connect(scheme, host, port)
        except MetadataAddress:
            raise Refused(await self._decider.note_metadata(host, port)) from None

    async def _open(self, scheme: str, spelling: str, port: int) -> Callable[[Peer, bytes], Awaitable[None]]:
        """Returns what carries the connection from then on, given the client and what it has sent already."""
        host = await self._admit(spelling, port)
        if model := self._decider.model_at(host, port):
            return partial(model.serve, partial(self._dial, scheme, host, port))
        server = await self._dial(scheme, host, port)
        return lambda client, early: join(client, server, early)

    async def forward(self, host: str, port: int, client: Peer) -> None:
        """For a client that uses no proxy, and has reached a listener that stands for this host."""
        with suppress(Refused):
            await (await self._open("", host, port))(client, b"")

    async def _tunnel(self, client: HttpPeer, request: h11.Request) -> None:
        target = urlsplit(f"//{request.target.decode()}")
        await client.next()
        carry = await self._open("https", target.hostname or "", target.port or 443)
        # Without a wait, in which the client's first TLS bytes could be read as plain ones.
        client.write(h11.Response(status_code=200, headers=[], reason=b"Connection established"))
        await carry(client.peer, client.state.trailing_data[0])

    async def _forward(self, client: HttpPeer, request: h11.Request) -> None:
        url = urlsplit(request.target.decode())
        if url.scheme not in ("http", "ws"):
            raise ValueError(url.scheme)
        host, port = url.hostname or "", url.port or 80
        headers = without(request.headers.raw_items(), b"proxy-authorization", b"proxy-connection", b"expect")
        carried = b"\n".join([request.target, *map(b": ".join, headers), client.state.trailing_data[0]])
        host, target = await self._admit(host, port, carried), request.target
        if (proxy := self._dialer.proxy_for("http", host, port)) and forwards_http(proxy):
            headers += login_header(proxy)
        else:
            target = (url._replace(scheme="", netloc="", path=url.path or "/").geturl()).encode()
        headers += [] if without(headers, b"host") != headers else [(b"Host", url.netloc.encode())]
        onward = h11.Request(method=request.method, target=target, headers=headers)
        with closing(Upstream(partial(self._dial, "http", host, port))) as upstream:
            if model := self._decider.model_at(host, port):
                await model.exchange(client, onward, upstream)
            else:
                await pass_through(client, await upstream.connect(), onward)

    async def _serve_socks(self, client: Peer) -> None:
        read = client.reader.readexactly
        await read((await read(1))[0])
        await client.send(b"\5\0")
        _, command, _, form = await read(4)
        size = (await read(1))[0] if form == _NAME else 4 if form == _IPV4 else 16
        address, port = await read(size), int.from_bytes(await read(2))
        host = address.decode(errors="replace") if form == _NAME else str(ipaddress.ip_address(address))
        carry, status = None, _UNSUPPORTED
        try:
            if command == _CONNECT:
                carry, status = await self._open("", host, port), _GRANTED
        except (Refused, OSError) as error:
            status = _NOT_ALLOWED if isinstance(error, Refused) else _UNREACHABLE
        client.writer.write(bytes([5, status, 0, _IPV4]) + bytes(6))
        if carry:
            await carry(client, b"")
