"""Carries the agent's calls to its model: reads each request whole, and each response as it streams."""

import asyncio
import ssl
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from urllib.parse import urlsplit

import h11

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.json_values import dumps
from defenseclaw_engine.providers.request import MAX_BODY_BYTES, Request, is_sign_in
from defenseclaw_guard.io.pump import Pump
from defenseclaw_guard.network.answers import AnswerRelay
from defenseclaw_guard.network.authority import Authority
from defenseclaw_guard.network.compression import TOO_LARGE, decoder_for
from defenseclaw_guard.network.dialer import Refused
from defenseclaw_guard.network.http import BODY_HEADERS, Headers, HttpPeer, Upstream, header_values, pass_back, without
from defenseclaw_guard.network.streams import Peer
from defenseclaw_guard.session.conversation import AlreadyReported, Conversation
from defenseclaw_guard.session.features import model_requests
from defenseclaw_guard.session.features.model_requests import Exchange

_SIGNATURES = b"x-amz-content-sha256", b"content-digest", b"digest", b"content-md5", b"signature"
_UNTRUSTED = (
    "A program closed its connection to {host} during the TLS handshake, and may not trust the guard's certificate. "
    "If the agent cannot reach its model, set `model_traffic: pass` in the profile and restart it."
)


class ModelHost:
    def __init__(self, pump: Pump, conversation: Conversation, host: str, authority: Authority | None) -> None:
        """With no authority, the host speaks plain HTTP."""
        self._pump, self._conversation, self._host, self._authority = pump, conversation, host, authority
        # A few, since subagents' conversations alternate with the main one.
        self._latest: deque[Request] = deque(maxlen=3)
        self.tls = authority.context_for(host) if authority else None

    async def serve(self, dial: Callable[[], Awaitable[Peer]], client: Peer, early: bytes = b"") -> None:
        """A connection that the client takes for one to the host itself."""
        authority = self._authority

        async def dial_securely() -> Peer:
            server = await dial()
            if authority:
                await server.writer.start_tls(await authority.agents_trust(), server_hostname=self._host)
            return server

        try:
            if self.tls and not client.writer.get_extra_info("ssl_object"):
                await client.writer.start_tls(self.tls)
        except ssl.SSLError:
            self._tell("could not inspect a model call", _UNTRUSTED.format(host=self._host))
            return
        http = HttpPeer(client, is_client=True, received=early)
        with closing(Upstream(dial_securely)) as upstream, suppress(h11.ProtocolError):
            async for request in http.requests():
                await self.exchange(http, request, upstream)

    async def exchange(self, client: HttpPeer, request: h11.Request, upstream: Upstream) -> None:
        if header_values(request).get(b"upgrade") == b"websocket":
            # Codex takes this status as its cue to use plain requests.
            await client.reply(426, *_error("WebSockets to a model are not checked, and so not allowed."))
            return
        try:
            await self._exchange(client, request, upstream)
        except ssl.SSLCertVerificationError as error:
            why = f"the certificate of {self._host} is not trusted ({error.verify_message})"
            await self._stop(client, f"{why}; if it should be, name its authority in NODE_EXTRA_CA_CERTS")
        except (AlreadyReported, Refused) as error:
            await client.reply(400, *_error(str(error)))
        except DefenseClawError as error:
            await self._stop(client, str(error))
        except (OSError, EOFError, h11.RemoteProtocolError) as error:
            await client.reply(502, *_error(f"{self._host} could not be reached: {error or 'it timed out'}"))
        except Exception as error:
            self._conversation.out.log(error)
            await self._stop(client, "the guard hit an internal error while checking it; see the editor's log")

    async def _exchange(self, client: HttpPeer, request: h11.Request, upstream: Upstream) -> None:
        body, path, stated = await _whole_body(client), urlsplit(request.target.decode()).path, header_values(request)
        headers = without(request.headers.raw_items(), b"expect", b"upgrade", b"http2-settings", *BODY_HEADERS)
        if not body or is_sign_in(path, body):
            server = await _send(upstream, request, headers, body)
            await pass_back(client, server, await server.response())
            return
        is_signed = stated.get(b"authorization", b"").startswith(b"aws4-") or not stated.keys().isdisjoint(_SIGNATURES)
        plain = decoder_for(stated)(body)
        exchange = Exchange(self._conversation, self._host, self._read(path, plain), is_signed=is_signed)
        if (checked := await self._pump.perform(exchange.check())) is not plain:
            body, headers = checked, without(headers, b"content-encoding")
        if exchange.response and not is_signed:
            headers = [*without(headers, b"accept-encoding"), (b"Accept-Encoding", b"identity")]
        calling = self._call(client, _send(upstream, request, headers, body), exchange)
        await (self._pump.delay_exit(asyncio.ensure_future(calling)) if exchange.is_metered else calling)

    async def _call(self, client: HttpPeer, sending: Awaitable[HttpPeer], exchange: Exchange) -> None:
        may_be_billed = False
        try:
            server, may_be_billed = await sending, True
            head = await server.response()
            if (may_be_billed := head.status_code == 200) and exchange.response:
                await AnswerRelay(self._pump, client, exchange, exchange.response).run(server, head)
            else:
                await pass_back(client, server, head)
        finally:
            self._pump.delay_exit(self._pump.start(exchange.settle(may_be_billed=may_be_billed)))

    def _read(self, path: str, body: bytes) -> Request:
        self._latest.appendleft(request := Request(path, body, self._latest))
        return request

    async def _stop(self, client: HttpPeer, why: str) -> None:
        """Once an answer has begun, the connection just ends, and only the thread has the reason."""
        await self._pump.perform(model_requests.report_stop(self._conversation, why := why.removesuffix(".")))
        # SDKs retry other statuses, or take them for a failed sign-in.
        await client.reply(400, *_error(f"this request was stopped: {why}."))

    def _tell(self, headline: str, detail: str) -> None:
        self._pump.call(lambda: self._conversation.current_session().tell(headline, detail, once=True))


async def _send(upstream: Upstream, request: h11.Request, headers: Headers, body: bytes) -> HttpPeer:
    length = [(b"Content-Length", b"%d" % len(body))] if body or request.method in (b"POST", b"PUT", b"PATCH") else []
    head, server = (
        h11.Request(method=request.method, target=request.target, headers=headers + length),
        await upstream.connect(),
    )
    await server.send(head, h11.Data(body), h11.EndOfMessage())
    return server


async def _whole_body(client: HttpPeer) -> bytes:
    """One that is too large is read and dropped, since a client that is still sending does not hear an answer."""
    pieces, size = [], 0
    async for data in client.body():
        size += len(data)
        pieces += [data] * (size <= MAX_BODY_BYTES)
    if size > MAX_BODY_BYTES:
        raise DefenseClawError(TOO_LARGE)
    return b"".join(pieces)


def _error(message: str) -> tuple[bytes, bytes]:
    """In a shape that all the providers' SDKs read."""
    error = {"type": "invalid_request_error", "status": "FAILED_PRECONDITION", "message": f"DefenseClaw: {message}"}
    return dumps({"type": "error", "error": error}).encode(), b"application/json"
