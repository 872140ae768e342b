"""The GnuPG sockets that the sandbox sees. They outlast a restart of the user's daemons, and start one that is absent."""

import asyncio
import socket
from contextlib import suppress
from functools import partial
from pathlib import Path

from defenseclaw_engine.sandbox import gnupg
from defenseclaw_guard.network.streams import Peer, join, serve_until_exit


async def listen(folder: Path, daemons: list[gnupg.Daemon]) -> dict[str, Path]:
    """Returns each place where gpg looks, with our socket for it."""
    sockets = {daemon.usual_socket: folder / daemon.name for daemon in daemons}
    for daemon in daemons:
        # The folder's path may be too long for a socket.
        with suppress(OSError):
            listener = socket.create_server(str(sockets[daemon.usual_socket]), family=socket.AF_UNIX)
            await serve_until_exit(listener, partial(_relay, daemon))
    return sockets


async def _relay(daemon: gnupg.Daemon, client: Peer) -> None:
    try:
        server = await asyncio.open_unix_connection(daemon.offered_socket)
    except OSError:
        await asyncio.to_thread(gnupg.start, daemon)
        server = await asyncio.open_unix_connection(daemon.offered_socket)
    await join(client, Peer(*server))
