"""One authenticated connection to the gateway."""

import asyncio
from collections.abc import Callable
from typing import cast

import msgspec

from defenseclaw_engine.channel import messages
from defenseclaw_engine.channel.handshake import CHALLENGE_BYTES, GuardHandshake
from defenseclaw_engine.channel.messages import Declaration, Question, Reply
from defenseclaw_engine.channel.records import ChannelError, Opener, Sealer


class Channel(asyncio.Protocol):
    """`accepted` resolves with the gateway's answer to the declaration; later replies go to `on_reply`."""

    def __init__(
        self,
        token: bytes,
        declaration: Declaration,
        on_reply: Callable[[Reply], None],
        on_lost: Callable[["Channel"], None],
    ) -> None:
        self.accepted: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._handshake = GuardHandshake(token)
        self._declaration, self._on_reply, self._on_lost = declaration, on_reply, on_lost
        self._challenge = b""
        self._sealer: Sealer | None = None
        self._opener: Opener | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.write(self._handshake.hello)

    def data_received(self, data: bytes) -> None:
        try:
            if self._opener is None:
                self._answer(data)
                return
            replies = [messages.decode_reply(record) for record in self._opener.feed(data)]
        except (ChannelError, msgspec.DecodeError) as error:
            self._fail(error if isinstance(error, ChannelError) else ChannelError("the gateway runs another release"))
            self.close()
            return
        for reply in replies:
            if self.accepted.done():
                self._on_reply(reply)
            else:
                self.accepted.set_result(reply)

    def connection_lost(self, exc: Exception | None) -> None:
        self._fail(ChannelError("the listener closed the connection"))
        self._on_lost(self)

    def send(self, message: Question | Declaration) -> None:
        assert self._sealer
        if not self._transport.is_closing():
            self._transport.writelines(self._sealer.seal(messages.encode(message)))

    def close(self) -> None:
        self._transport.abort()

    def _answer(self, data: bytes) -> None:
        self._challenge += data
        if len(self._challenge) >= CHALLENGE_BYTES:
            proof, self._sealer, self._opener = self._handshake.answer(self._challenge)
            self._transport.write(proof)
            self.send(self._declaration)

    def _fail(self, error: ChannelError) -> None:
        if not self.accepted.done():
            self.accepted.set_exception(error)
