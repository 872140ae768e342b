"""Makes the connections that have been allowed: directly, or through the company's proxy."""

import asyncio
import base64
import ipaddress
import socket
import ssl
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from urllib.parse import SplitResult, unquote, urlsplit

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.model.hosts import address_of, is_loopback, is_metadata
from defenseclaw_guard.network.streams import CHUNK_BYTES, Peer, peer_on

_CONNECT_SECONDS = 30
_LOOK_UP_SECONDS = 1
_KINDS = ("http", "https", "all", "no")


class Refused(Exception):
    """Policy or the user said no. The text is for the client."""


class MetadataAddress(Exception):
    pass


class Dialer:
    def __init__(
        self, env: Mapping[str, str], connect_locally: Callable[[int], Awaitable[Peer]], *, is_open: bool
    ) -> None:
        self._connect_locally, self._is_open = connect_locally, is_open
        # In lower case first, as curl has it.
        names = {kind: f"{kind}_proxy" if env.get(f"{kind}_proxy") else f"{kind.upper()}_PROXY" for kind in _KINDS}
        self._exempt = env.get(names.pop("no"), "").replace(",", " ").lower().split()
        self._proxies = {kind: _parsed(name, env[name]) for kind, name in names.items() if env.get(name)}

    @property
    def proxies(self) -> list[SplitResult]:
        return list(self._proxies.values())

    def proxy_for(self, scheme: str, host: str, port: int) -> SplitResult | None:
        is_direct = is_loopback(host) or any(_covers(exemption, host, port) for exemption in self._exempt)
        return None if is_direct else self._proxies.get(scheme) or self._proxies.get("all")

    async def vetted_addresses(self, host: str, port: int) -> list[tuple[int, int, int, str, tuple[object, ...]]]:
        """Only these are dialled, so a name cannot change its answer after the check."""
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        if not self._is_open and any(is_metadata(str(address[0])) for *_, address in found):
            raise MetadataAddress
        return list(found)

    async def connect(self, scheme: str, host: str, port: int) -> Peer:
        """`scheme` chooses the company's proxy. ssh and databases have none, and go as they would without us."""
        async with asyncio.timeout(_CONNECT_SECONDS):
            if is_loopback(host):
                return await self._connect_locally(port)
            if proxy := self.proxy_for(scheme, host, port):
                return await self._through(proxy, scheme, host, port)
            addresses = await self.vetted_addresses(host, port)
            if any(is_loopback(str(address[0])) for *_, address in addresses):
                return await self._connect_locally(port)
            from aiohappyeyeballs import start_connection

            return await peer_on(await start_connection(addresses, happy_eyeballs_delay=0.25))

    async def _through(self, proxy: SplitResult, scheme: str, host: str, port: int) -> Peer:
        # Behind a proxy, this machine may not know the name at all.
        with suppress(OSError):
            await asyncio.wait_for(self.vetted_addresses(host, port), _LOOK_UP_SECONDS)
        trust = ssl.create_default_context() if proxy.scheme == "https" else None
        if scheme == "http" and forwards_http(proxy):
            return Peer(*await asyncio.open_connection(proxy.hostname, port_of(proxy), ssl=trust, limit=CHUNK_BYTES))
        from python_socks import ProxyError, ProxyType
        from python_socks.async_.asyncio.v2 import Proxy

        kind = ProxyType.HTTP if forwards_http(proxy) else ProxyType.SOCKS4 if "4" in proxy.scheme else ProxyType.SOCKS5
        login = unquote(proxy.username or "") or None, unquote(proxy.password or "") or None
        try:
            stream = await Proxy(kind, proxy.hostname or "", port_of(proxy), *login, proxy_ssl=trust).connect(
                host, port
            )
        except ProxyError as error:
            raise ConnectionError(f"the company's proxy answered {error}") from None
        return Peer(stream.reader, stream.writer)


def _parsed(variable: str, url: str) -> SplitResult:
    try:
        port_of(proxy := urlsplit(url if "://" in url else f"http://{url}"))
    except ValueError:
        # It may hold a password, so it is not quoted.
        raise DefenseClawError(
            f"{variable} is not a URL such as http://proxy.example:3128; "
            "correct or unset it where your editor gets its environment"
        ) from None
    return proxy


def forwards_http(proxy: SplitResult) -> bool:
    return proxy.scheme in ("http", "https")


def port_of(proxy: SplitResult) -> int:
    return proxy.port or {"http": 80, "https": 443}.get(proxy.scheme, 1080)


def login_header(proxy: SplitResult) -> list[tuple[bytes, bytes]]:
    login = base64.b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode())
    return [(b"Proxy-Authorization", b"Basic " + login)] if proxy.username else []


def _covers(exemption: str, host: str, port: int) -> bool:
    if "/" in exemption and (address := address_of(host)):
        with suppress(ValueError):
            return address in ipaddress.ip_network(exemption, strict=False)
    return exemption == "*" or f".{host}".endswith("." + exemption.removesuffix(f":{port}").lstrip("*."))
