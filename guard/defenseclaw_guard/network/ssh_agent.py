"""The ssh agent that the sandbox sees. It signs with the user's own agent or with their key files, and does nothing else."""

import asyncio
import os
import shlex
import shutil
import socket
import subprocess
from contextlib import closing, suppress
from pathlib import Path

from defenseclaw_engine.sandbox import ssh
from defenseclaw_guard.network.streams import Peer, serve_until_exit

_FAILURE, _LIST, _IDENTITIES, _SIGN = b"\5", b"\13", b"\14", b"\15"
_MAX_MESSAGE_BYTES = 1 << 18


class SshAgent:
    def __init__(self, folder: Path, process_group: int) -> None:
        self.own_socket, self._process_group = folder / "ssh-keys", process_group
        self._users_socket = os.environ.get("SSH_AUTH_SOCK", "")
        self._starting: asyncio.Future[None] | None = None
        # The keys that need a passphrase.
        self.locked_keys: list[str] = []

    async def listen(self) -> Path | None:
        """Nothing for a user without ssh, or in a folder whose path is too long for a socket."""
        path = self.own_socket.with_name("ssh")
        with suppress(OSError):
            if self._users_socket or shutil.which("ssh-agent"):
                await serve_until_exit(socket.create_server(str(path), family=socket.AF_UNIX), self.handle)
                return path
        return None

    async def handle(self, client: Peer) -> None:
        while True:
            request, reply = await _receive(client), _FAILURE
            if request[:1] == _LIST:
                lists = [
                    found for path in await self._sockets() if (found := await _ask(path, request))[:1] == _IDENTITIES
                ]
                identities = list(dict(pair for found in lists for pair in _identities(found)).items())
                reply = (
                    _IDENTITIES + len(identities).to_bytes(4) + b"".join(_string(k) + _string(c) for k, c in identities)
                )
            elif request[:1] == _SIGN:
                for path in await self._sockets():
                    if (reply := await _ask(path, request)) != _FAILURE:
                        break
            await client.send(_string(reply))

    def unlock_command(self) -> str:
        agent = "" if os.path.exists(self._users_socket) else f"SSH_AUTH_SOCK={shlex.quote(str(self.own_socket))} "
        return f"{agent}ssh-add {shlex.join(self.locked_keys)}" if self.locked_keys else ""

    async def _sockets(self) -> list[str]:
        if self._starting and self._starting.done() and not self.own_socket.exists():
            # The user may have made their first key since.
            self._starting = None
        self._starting = self._starting or asyncio.ensure_future(asyncio.to_thread(self._load_key_files))
        await asyncio.shield(self._starting)
        return [path for path in (self._users_socket, str(self.own_socket)) if path]

    def _load_key_files(self) -> None:
        """Into an agent of our own, outside the walls, which ends with the guard."""
        if not ((keys := ssh.private_keys()) and shutil.which("ssh-agent")):
            return
        null = subprocess.DEVNULL
        argv = ["ssh-agent", "-D", "-s", "-a", str(self.own_socket)]
        agent = subprocess.Popen(argv, stdin=null, stdout=subprocess.PIPE, cwd="/", process_group=self._process_group)
        assert agent.stdout
        agent.stdout.readline()
        env = {"PATH": os.environ.get("PATH", os.defpath), "SSH_AUTH_SOCK": str(self.own_socket)}
        for key in keys:
            # With no terminal and no display, a key that needs a passphrase fails at once.
            if subprocess.call(
                ["ssh-add", "-q", key], stdin=null, stdout=null, stderr=null, env=env, start_new_session=True
            ):
                self.locked_keys.append(key)


def _string(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


def _identities(reply: bytes) -> list[tuple[bytes, bytes]]:
    """Each key with its comment."""
    strings, rest = [], reply[5:]
    while rest:
        end = 4 + int.from_bytes(rest[:4])
        strings.append(rest[4:end])
        rest = rest[end:]
    return list(zip(strings[::2], strings[1::2], strict=False))


async def _receive(peer: Peer) -> bytes:
    if (size := int.from_bytes(await peer.reader.readexactly(4))) > _MAX_MESSAGE_BYTES:
        raise EOFError
    return await peer.reader.readexactly(size)


async def _ask(path: str, request: bytes) -> bytes:
    with suppress(OSError, EOFError):
        agent = Peer(*await asyncio.open_unix_connection(path))
        with closing(agent.writer):
            await agent.send(_string(request))
            return await _receive(agent)
    return _FAILURE
