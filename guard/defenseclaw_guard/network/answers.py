"""Streams a model's answer to the agent, waiting only where a tool call needs a decision."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress

import h11

from defenseclaw_engine.providers.response import HeldCalls, Response
from defenseclaw_guard.io.pump import Pump
from defenseclaw_guard.network.compression import decoder_for
from defenseclaw_guard.network.http import BODY_HEADERS, HttpPeer, header_values, without
from defenseclaw_guard.session.features.model_requests import Exchange

_QUIET_SECONDS = 5
# An agent often hangs up just before the event that has the usage.
_USAGE_SECONDS = 1


class AnswerRelay:
    def __init__(self, pump: Pump, client: HttpPeer, exchange: Exchange, response: Response) -> None:
        self._pump, self._client, self._exchange, self._response = pump, client, exchange, response
        self._sent_at = time.monotonic()

    async def run(self, server: HttpPeer, head: h11.Response | h11.InformationalResponse) -> None:
        decode, response = decoder_for(header_values(head)), self._response
        headers = without(head.headers.raw_items(), b"content-encoding", *BODY_HEADERS)
        self._client.queue(h11.Response(status_code=200, headers=headers, reason=head.reason))
        server.before_wait = self._client.send
        try:
            async for data in server.body():
                await self._pass_on(response.feed(decode(data)))
                if time.monotonic() - self._sent_at > _QUIET_SECONDS:
                    self._queue(response.held.release_emptied(), response.keep_alive)
        except OSError:
            server.before_wait = None
            with suppress(OSError, h11.ProtocolError):
                async with asyncio.timeout(_USAGE_SECONDS * self._exchange.is_metered):
                    async for data in server.body():
                        response.feed(decode(data))
                    response.finish()
            raise
        server.before_wait = None
        await self._pass_on(response.finish())
        await self._client.send(h11.EndOfMessage())

    async def _pass_on(self, pieces: Iterable[bytes | HeldCalls]) -> None:
        ready: list[bytes] = []
        for piece in pieces:
            if isinstance(piece, HeldCalls):
                self._queue(*ready)
                deciding = self._pump.start(self._exchange.decide(piece.calls))
                while not deciding.done():
                    await self._client.send()
                    if not (await asyncio.wait([deciding], timeout=_QUIET_SECONDS))[0]:
                        self._queue(self._response.keep_alive)
                ready = [piece.release(deciding.result())]
            else:
                ready.append(piece)
        self._queue(*ready)

    def _queue(self, *data: bytes) -> None:
        if joined := b"".join(data):
            self._client.queue(h11.Data(joined))
            self._sent_at = time.monotonic()
