"""A launch with no agent and no gateway, for `defenseclaw doctor`. It builds the walls, and tries them from inside."""

import asyncio
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.operator.doctor.rehearsal import Rehearsal
from defenseclaw_engine.sandbox import gnupg, ssh
from defenseclaw_engine.sandbox.backend import Backend, Setup, enter_command, script_command
from defenseclaw_engine.sandbox.bubblewrap import Bubblewrap
from defenseclaw_engine.sandbox.plan import SandboxPlan
from defenseclaw_engine.sandbox.probe import choose_backend
from defenseclaw_guard.network import gpg_relay
from defenseclaw_guard.network.authority import Authority
from defenseclaw_guard.network.dialer import Dialer
from defenseclaw_guard.network.loopback import Side
from defenseclaw_guard.network.proxy import Proxy
from defenseclaw_guard.network.ssh_agent import SshAgent
from defenseclaw_guard.network.streams import Peer, serve, serve_until_exit

_CLOSED_PORT = 18969
# A key on a security token would wait for a touch.
_SIGN = 'ssh-add -L | grep -v -e "^sk-" -e "^The agent" | head -n 1 > "$1"; ! [ -s "$1" ] || ssh-add -T "$1"'


class _RefusesAll:
    """So no name is looked up, and only loopback is reached."""

    async def refusal(self, host: str, port: int, carried: bytes) -> str:
        return "this is a trial."

    async def note_metadata(self, host: str, port: int) -> str:
        return "this is a trial."

    def model_at(self, host: str, port: int) -> None:
        return None


class Stage:
    def __init__(self, folder: Path, backend: type[Backend] | None) -> None:
        self._folder, self._backend = folder, backend
        for name in "run", "open", "later", "hidden":
            (folder / name).mkdir()
        (folder / "hidden/key").write_text("key")
        self._is_closed = bool(backend and backend.is_complete)
        self._setup = Setup(folder / "run", proxy_port=_CLOSED_PORT if self._is_closed else None)
        self._plan = SandboxPlan((f"{folder}/open",), hidden=(f"{folder}/hidden",)).with_new_places()

    async def play(self, found: Rehearsal) -> None:
        signer = SshAgent(self._setup.folder, os.getpgrp())
        self._setup.ssh_agent = await signer.listen()
        # The relay would start one that is absent.
        running = [daemon for daemon in gnupg.daemons() if gnupg.answers(daemon.offered_socket)]
        if self._is_closed:
            self._setup.gnupg_sockets = await gpg_relay.listen(self._setup.folder, running)
        if self._backend is None:
            self._setup.env["SSH_AUTH_SOCK"] = str(self._setup.ssh_agent)
            await self._try_routes(found, Side(socket.socket), running)
        else:
            with closing(self._backend(self._plan, self._setup)) as sandbox:
                try:
                    self._start(sandbox)
                except (OSError, DefenseClawError) as error:
                    raise DefenseClawError(f"the sandbox could not be built: {error}") from None
                found.wall_fault = await self._try_walls(sandbox)
                inside = sandbox.namespaces.socket if isinstance(sandbox, Bubblewrap) else socket.socket
                await self._try_routes(found, Side(inside), running)
        found.locked_keys = signer.locked_keys

    def _start(self, sandbox: Backend) -> None:
        """In the agent's place runs a program that waits for this process to end."""

        def spawn(argv: list[str], descriptors: Sequence[int]) -> None:
            self._agent = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, pass_fds=descriptors)

        sandbox.start(["/bin/sh", "-c", "echo; read line"], spawn)
        sandbox.release()
        if not (self._agent.stdout and self._agent.stdout.readline()):
            raise DefenseClawError("its program did not start")

    async def _run(self, *argv: object) -> str:
        """Inside the walls. Empty if it succeeds, and otherwise its last words."""
        done = await asyncio.to_thread(
            subprocess.run, [*(enter_command(self._setup) if self._backend else ()), *map(str, argv)],
            stdin=subprocess.DEVNULL, capture_output=True, env=os.environ | self._setup.env, check=False,
        )  # fmt: skip
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return (last or f"it exited with {done.returncode}") if done.returncode else ""

    async def _try_walls(self, sandbox: Backend) -> str:
        folder, write = self._folder, ("/bin/sh", "-c", 'echo > "$0"')
        script = 'cd "$0"; (echo > later/file); cat hidden/key > open/copy; echo > open/file'
        if fault := await self._run("/bin/sh", "-c", script, folder):
            return f"a command inside could not write in its project ({fault})"
        if (folder / "later/file").exists() or (folder / "open/copy").read_text():
            return "it did not stop a write outside, or did not hide a file"
        try:
            sandbox.update(self._plan.with_folders([f"{folder}/later"]))
        except (OSError, DefenseClawError) as error:
            return f"it could not open another folder ({error})"
        fault = await self._run(*write, folder / "later/file")
        return fault and f"it could not open another folder ({fault})"

    async def _try_routes(self, found: Rehearsal, inside: Side, daemons: list[gnupg.Daemon]) -> None:
        found.proxy_fault = await self._try_proxy(inside)
        if ssh.private_keys():
            found.ssh_fault = await self._run("/bin/sh", "-c", _SIGN, "sh", public := self._folder / "open/key.pub")
            found.has_signed_with_ssh = not found.ssh_fault and bool(public.read_bytes())
        for daemon in daemons:
            found.gpg_fault = found.gpg_fault or await self._run(*script_command("trial"), "gpg", daemon.usual_socket)

    async def _try_proxy(self, inside: Side) -> str:
        outside, authority = Side(socket.socket), Authority()
        trusted = self._folder / "open/authority.pem"
        trusted.write_bytes(authority.certificate)
        try:
            model, listener = outside.listen("127.0.0.1", 0), inside.listen("127.0.0.1", self._setup.proxy_port or 0)
        except OSError as error:
            return f"the proxy cannot listen on loopback: {error.strerror}"
        ports = listener.getsockname()[1], model.getsockname()[1]
        await serve_until_exit(listener, Proxy(_RefusesAll(), Dialer({}, outside.connect, is_open=False)).handle)
        with closing(await serve(model, _greet, authority.context_for("127.0.0.1"))):
            return await self._run(*script_command("trial"), "proxy", *ports, trusted, "closed" * self._is_closed)


async def _greet(client: Peer) -> None:
    await client.send(b"hello")


def main() -> None:
    backend, shortfall = choose_backend()
    found = Rehearsal(shortfall=shortfall)
    if backend:
        found.backend, found.is_complete, found.gaps = backend.name, backend.is_complete, backend.gaps
    try:
        asyncio.new_event_loop().run_until_complete(Stage(Path(sys.argv[1]), backend).play(found))
    except DefenseClawError as error:
        print(error, file=sys.stderr, flush=True)
    else:
        found.locked_keys = [key for key in found.locked_keys if key.isprintable()]
        os.write(1, msgspec.json.encode(found))
    os._exit(0)


if __name__ == "__main__":
    main()
