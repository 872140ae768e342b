"""HTTP/1.1 on a connection, read and written by h11."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import suppress
from http import HTTPStatus

import h11

from defenseclaw_guard.network.streams import CHUNK_BYTES, Peer, join

Headers = list[tuple[bytes, bytes]]
BODY_HEADERS = b"content-length", b"transfer-encoding"


class HttpPeer:
    def __init__(self, peer: Peer, *, is_client: bool, received: bytes = b"") -> None:
        self.peer = peer
        self.state = h11.Connection(h11.SERVER if is_client else h11.CLIENT, max_incomplete_event_size=1 << 18)
        self._unsent: list[bytes] = []
        # Called before each wait for data, so that what came in one read goes on in one write.
        self.before_wait: Callable[[], Awaitable[None]] | None = None
        if received:
            self.state.receive_data(received)

    async def next(self) -> object:
        while (event := self.state.next_event()) is h11.NEED_DATA:
            if self.before_wait:
                await self.before_wait()
            self.state.receive_data(await self.peer.reader.read(CHUNK_BYTES))
        return event

    async def requests(self) -> AsyncIterator[h11.Request]:
        """For as long as the client keeps the connection alive."""
        while isinstance(request := await self.next(), h11.Request):
            yield request
            if not self.start_next():
                return

    async def body(self) -> AsyncIterator[bytes]:
        if self.state.they_are_waiting_for_100_continue:
            await self.send(h11.InformationalResponse(status_code=100, headers=[]))
        while isinstance(event := await self.next(), h11.Data):
            yield event.data

    async def response(self) -> h11.Response | h11.InformationalResponse:
        """The final one, or a switch to another protocol."""
        while isinstance(event := await self.next(), h11.InformationalResponse) and event.status_code != 101:
            pass
        if not isinstance(event, h11.Response | h11.InformationalResponse):
            raise ConnectionResetError("the server closed the connection")
        return event

    async def send(self, *events: h11.Event) -> None:
        """With those that are queued."""
        for event in events:
            self.queue(event)
        data, self._unsent = b"".join(self._unsent), []
        if data:
            await self.peer.send(data)

    def queue(self, event: h11.Event) -> None:
        self._unsent += self.state.send_with_data_passthrough(event) or ()

    def write(self, event: h11.Event) -> None:
        self.peer.writer.write(self.state.send(event) or b"")

    async def reply(self, status: int, text: bytes, content_type: bytes = b"text/plain; charset=utf-8") -> None:
        """In the server's place, if nothing of a response has gone out yet."""
        headers = [(b"Content-Type", content_type), (b"Content-Length", b"%d" % len(text)), (b"Connection", b"close")]
        with suppress(h11.LocalProtocolError):
            head = h11.Response(status_code=status, headers=headers, reason=HTTPStatus(status).phrase)
            await self.send(head, h11.Data(text), h11.EndOfMessage())

    def start_next(self) -> bool:
        if is_reusable := self.state.our_state is self.state.their_state is h11.DONE:
            self.state.start_next_cycle()
        return is_reusable


class Upstream:
    """A connection to a server, made when it is needed and used again for as long as it lasts."""

    def __init__(self, dial: Callable[[], Awaitable[Peer]]) -> None:
        self._dial = dial
        self._server: HttpPeer | None = None

    async def connect(self) -> HttpPeer:
        server = self._server
        if not (server and server.start_next()) or server.peer.reader.at_eof() or server.peer.writer.is_closing():
            self.close()
            self._server = server = HttpPeer(await self._dial(), is_client=False)
        return server

    def close(self) -> None:
        if self._server:
            self._server.peer.writer.close()


def header_values(message: h11.Request | h11.Response | h11.InformationalResponse) -> dict[bytes, bytes]:
    """By names in lower case, as the values are too."""
    return {name.lower(): value.lower() for name, value in message.headers.raw_items()}


def without(headers: Iterable[tuple[bytes, bytes]], *names: bytes) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in names]


async def pass_through(client: HttpPeer, server: HttpPeer, request: h11.Request) -> None:
    """One exchange, with neither body held."""
    await server.send(request)
    async for data in client.body():
        await server.send(h11.Data(data))
    await server.send(h11.EndOfMessage())
    await pass_back(client, server, await server.response())


async def pass_back(client: HttpPeer, server: HttpPeer, response: h11.Response | h11.InformationalResponse) -> None:
    # h11 writes only version 1.1, and chooses the framing that goes with it.
    await client.send(
        type(response)(status_code=response.status_code, headers=response.headers, reason=response.reason)
    )
    if response.status_code == 101:
        await server.peer.send(client.state.trailing_data[0])
        await client.peer.send(server.state.trailing_data[0])
        await join(client.peer, server.peer)
        return
    async for data in server.body():
        await client.send(h11.Data(data))
    await client.send(h11.EndOfMessage())
