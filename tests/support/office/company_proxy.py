"""A company's proxy: it wants a login, signs TLS anew with its own authority, and alone knows the far hosts."""

import asyncio
from contextlib import closing, suppress
from email.parser import BytesHeaderParser
from urllib.parse import quote, urlsplit

from tests.support.office.machine import FAR, NEAR, SERVERS
from tests.support.office.web import basic

USER, PASSWORD, PORT = "dev", "made up@1", 3128
URL = f"http://{USER}:{quote(PASSWORD)}@proxy.{NEAR}:{PORT}"
# Where the far hosts serve HTTPS, with a certificate that the developer's machine does not trust.
FAR_TLS_PORT = 8443


class CompanyProxy:
    def __init__(self, own_authority, public_authority):
        self._serving, self._trusting = own_authority.serving(), public_authority.trusting()
        # The host and port of each connection that it carried.
        self.carried = []

    async def start(self):
        self._server = await asyncio.start_server(self._accept, [SERVERS, "127.0.0.1"], PORT)

    async def _accept(self, reader, writer):
        with closing(writer), suppress(OSError, EOFError):
            await self._serve(reader, writer)

    async def _serve(self, reader, writer):
        first, _, rest = (await reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")
        (method, target, version), headers = first.decode().split(), BytesHeaderParser().parsebytes(rest)
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        if headers["Proxy-Authorization"] != basic(f"{USER}:{PASSWORD}"):
            writer.write(b'HTTP/1.1 407 Log in\r\nProxy-Authenticate: Basic realm="corp"\r\nConnection: close\r\n\r\n')
            return
        if not (url.hostname or "").endswith(FAR):
            writer.write(b"HTTP/1.1 403 Not an outside host\r\nConnection: close\r\n\r\n")
            return
        self.carried.append((url.hostname, port := url.port or 80))
        tls = {"ssl": self._trusting, "server_hostname": url.hostname} if port == 443 else {}
        far_reader, far_writer = await asyncio.open_connection(SERVERS, FAR_TLS_PORT if tls else port, **tls)
        if method == "CONNECT":
            writer.write(b"HTTP/1.1 200 Connected\r\n\r\n")
            if tls:
                await writer.start_tls(self._serving)
        else:
            kept = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if "proxy-" not in name.lower())
            far_writer.write(f"{method} {url.path} {version}\r\n{kept}Connection: close\r\n\r\n".encode())
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


async def _copy(reader, writer):
    with closing(writer), suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
