"""One loopback port for both the channel and HTTP, told apart by the first byte."""

import asyncio
import errno
from collections.abc import Callable
from typing import cast

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.channel.handshake import MAGIC

ProtocolFactory = Callable[[], asyncio.Protocol]

_SILENCE_SECONDS = 10


class _FirstByte(asyncio.Protocol):
    def __init__(self, channel: ProtocolFactory, http: ProtocolFactory) -> None:
        self._channel, self._http = channel, http

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._deadline = asyncio.get_running_loop().call_later(_SILENCE_SECONDS, self._transport.abort)

    def data_received(self, data: bytes) -> None:
        self._deadline.cancel()
        protocol = self._channel() if data[0] == MAGIC[0] else self._http()
        self._transport.set_protocol(protocol)
        protocol.connection_made(self._transport)
        protocol.data_received(data)


async def listen(port: int, channel: ProtocolFactory, http: ProtocolFactory) -> asyncio.Server:
    try:
        return await asyncio.get_running_loop().create_server(
            lambda: _FirstByte(channel, http), "127.0.0.1", port, backlog=512
        )
    except OSError as error:
        why = "another program is using it" if error.errno == errno.EADDRINUSE else error.strerror
        raise DefenseClawError(
            f"cannot listen on port {port}: {why}; free it, or change gateway.api_port and run `defenseclaw acp refresh`"
        ) from None
