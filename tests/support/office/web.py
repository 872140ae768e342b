"""The HTTP and HTTPS hosts: two package registries, a git host with a login, and a page."""

import asyncio
import base64
import hashlib
import subprocess
from email.parser import BytesHeaderParser

from aiohttp import web

from tests.support.office import packages
from tests.support.office.machine import GIT, REPOSITORIES, SERVERS

GIT_LOGIN = "dev:made-up"


def basic(login):
    return f"Basic {base64.b64encode(login.encode()).decode()}"


class Web:
    def __init__(self):
        # Each request's address, and whether it held the login that is meant for the proxy alone.
        self.requests = []
        self._tarball, self._wheel = packages.npm_tarball(), packages.wheel()

    async def start(self, tls_by_port):
        runner = web.ServerRunner(web.Server(self._handle))
        await runner.setup()
        for port, tls in tls_by_port.items():
            await web.TCPSite(runner, SERVERS, port, ssl_context=tls).start()

    async def _handle(self, request):
        self.requests.append(
            (f"{request.scheme}://{request.host}{request.path}", "Proxy-Authorization" in request.headers)
        )
        match request.host.split(".")[0], request.path:
            case "npm", "/greeter":
                digest = hashlib.sha1(self._tarball).hexdigest()
                version = packages.MANIFEST | {
                    "dist": {"tarball": f"https://{request.host}/greeter.tgz", "shasum": digest}
                }
                return web.json_response(
                    {"name": "greeter", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
                )
            case "npm", "/greeter.tgz":
                return web.Response(body=self._tarball)
            case "pypi", "/simple/greeter/":
                return web.Response(
                    text=f'<a href="/{packages.WHEEL_NAME}">{packages.WHEEL_NAME}</a>', content_type="text/html"
                )
            case "pypi", path if path == f"/{packages.WHEEL_NAME}":
                return web.Response(body=self._wheel)
            case "git", _:
                return await self._git(request)
            case "docs", _:
                return web.Response(text="the manual")
        return web.Response(status=404)

    async def _git(self, request):
        if request.headers.get("Authorization") != basic(GIT_LOGIN):
            return web.Response(status=401, headers={"WWW-Authenticate": 'Basic realm="git"'})
        env = {
            "GIT_PROJECT_ROOT": REPOSITORIES, "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "dev", "PATH_INFO": request.path,
            "REQUEST_METHOD": request.method, "QUERY_STRING": request.query_string, "CONTENT_TYPE": request.content_type,
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        }  # fmt: skip
        body = await request.content.read()
        done = await asyncio.to_thread(
            subprocess.run, ["git", "http-backend"], input=body, env=env, cwd="/", capture_output=True, **GIT
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(BytesHeaderParser().parsebytes(head))
        return web.Response(status=int(headers.pop("Status", "200")[:3]), headers=headers, body=body)
