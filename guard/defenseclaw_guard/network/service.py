"""One agent's network: where the proxy listens, what the agent is told, and the loopback ports."""

import asyncio
import importlib
import os
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.peers import peer_is
from defenseclaw_engine.model.hosts import address_of, is_loopback
from defenseclaw_engine.sandbox.namespaces import Namespaces
from defenseclaw_guard.io.pump import Pump
from defenseclaw_guard.network.dialer import Dialer, port_of
from defenseclaw_guard.network.loopback import Side, Twins
from defenseclaw_guard.network.streams import Peer, serve_until_exit
from defenseclaw_guard.session.conversation import Conversation
from defenseclaw_guard.session.features import hosts

if TYPE_CHECKING:
    from defenseclaw_guard.network.authority import Authority
    from defenseclaw_guard.network.models import ModelHost

# Any port will do in a network of the sandbox's own. This one is outside the range that the kernel hands out.
_CLOSED_PORT = 18969
_BUSY_SECONDS, _IDLE_SECONDS = 0.1, 0.5
_DNS_PORT = 53
_LOCAL = "localhost,127.0.0.1,::1"


class Network:
    def __init__(self, pump: Pump, conversation: Conversation, *, is_closed: bool) -> None:
        self._pump, self._conversation = pump, conversation
        self._inside = self._outside = Side(socket.socket)
        self._listener = None if is_closed else self._outside.listen("127.0.0.1", 0)
        self.closed_port = _CLOSED_PORT if is_closed else None
        self._dialer = Dialer(
            os.environ, lambda port: self._inside.connect(port), is_open=conversation.settings.network_mode == "open"
        )
        targets = [target.rpartition(":") for target in conversation.settings.forward] if is_closed else []
        self._forwarded = [(host, int(port)) for host, _, port in targets]
        # A tool's own settings may name the company's proxy. Inside, that address leads to ours.
        self._proxies = {(proxy.hostname or "", port_of(proxy)) for proxy in self._dialer.proxies if is_closed}
        remote = [host for host, _ in [*self._forwarded, *sorted(self._proxies)] if not is_loopback(host)]
        names = dict.fromkeys(host for host in remote if not address_of(host))
        # From the range that is set aside for tests of networks, so that it is no real host's.
        self.forwarded_names = {name: f"198.18.{number // 250}.{number % 250 + 1}" for number, name in enumerate(names)}
        self._twins: list[Twins] = []
        self._authority: Authority | None = None
        self._models: dict[tuple[str, bool], ModelHost] = {}

    def environment(self, folder: Path) -> dict[str, str]:
        """The variables that lead the agent to the proxy, and make it trust us. Their files go in `folder`."""
        trust = self._inspect_model(folder) if self._conversation.settings.model_traffic == "inspect" else {}
        return trust | self._proxy_variables()

    def _inspect_model(self, folder: Path) -> dict[str, str]:
        from defenseclaw_guard.network.authority import Authority

        self._authority, self._conversation.inspects_model = Authority(), True
        return self._authority.trust_variables(folder, os.environ)

    def load_ahead(self) -> None:
        for name in "proxy", "models":
            importlib.import_module(f"{__package__}.{name}")

    def model_at(self, host: str, port: int) -> "ModelHost | None":
        """In a closed network, a call to a local model is inspected at its port's twin."""
        return None if self.closed_port and is_loopback(host) else self._model_at(host, port)

    def _model_at(self, host: str, port: int) -> "ModelHost | None":
        if not self._authority or (is_tls := hosts.is_tls_model(self._conversation, host, port)) is None:
            return None
        if (host, is_tls) not in self._models:
            from defenseclaw_guard.network.models import ModelHost

            self._models[host, is_tls] = ModelHost(
                self._pump, self._conversation, host, self._authority if is_tls else None
            )
        return self._models[host, is_tls]

    def _local_models(self, ports: set[int]) -> "dict[int, ModelHost]":
        named = [(host, port) for host, port in hosts.model_endpoints(self._conversation) if port in ports]
        return {port: model for host, port in named if is_loopback(host) and (model := self._model_at(host, port))}

    def _proxy_variables(self) -> dict[str, str]:
        # With no twins, a local model's calls can only be seen if loopback goes through the proxy too.
        named = (
            hosts.model_endpoints(self._conversation, with_defaults=False) if self._authority and self._listener else {}
        )
        direct = "" if any(is_loopback(host) for host, _ in named) else _LOCAL
        port = self._listener.getsockname()[1] if self._listener else self.closed_port
        env = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), f"http://127.0.0.1:{port}") | {
            "no_proxy": direct
        }
        env |= {name.upper(): value for name, value in env.items()}
        # These would outrank the usual variables, or are needed for them to be heeded at all.
        env |= dict.fromkeys(("npm_config_proxy", "npm_config_https_proxy", "YARN_HTTPS_PROXY"), env["https_proxy"])
        env |= {"npm_config_noproxy": direct, "NODE_USE_ENV_PROXY": "1"}
        java = "".join(f" -D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={port}" for scheme in ("http", "https"))
        return env | {name: (os.environ.get(name, "") + java).strip() for name in ("GRADLE_OPTS", "MAVEN_OPTS")}

    async def start(self, namespaces: Namespaces | None) -> None:
        if self._listener or namespaces is None:
            assert self._listener
            await serve_until_exit(self._listener, self._serve_own_user)
            return
        self._inside = Side(namespaces.socket)
        await serve_until_exit(self._inside.listen("127.0.0.1", _CLOSED_PORT), self._serve)
        for host, port in self._forwarded:
            namespaces.add_address(address := self.forwarded_names.get(host, host))
            await serve_until_exit(self._inside.listen(address, port), self._forwarder(host, port))
        for host, port in self._proxies:
            address = "127.0.0.1" if host == "localhost" else self.forwarded_names.get(host, host)
            with suppress(OSError):
                if not is_loopback(host):
                    namespaces.add_address(address)
                await serve_until_exit(self._inside.listen(address, port), self._serve)
        # A proxy or a resolver on this machine would lead past ours.
        closed = {_DNS_PORT, *(port for host, port in self._proxies if is_loopback(host))}
        self._twins = [
            Twins(self._outside, self._inside, closed, self._local_models),
            Twins(self._inside, self._outside, set()),
        ]
        self._conversation.refresh_ports = self._refresh_ports
        self._poll()

    async def refusal(self, host: str, port: int, carried: bytes) -> str:
        decided = hosts.decided(self._conversation, host, port)
        return (
            await self._pump.perform(hosts.decide(self._conversation, host, port, carried))
            if decided is None
            else decided
        )

    async def note_metadata(self, host: str, port: int) -> str:
        return await self._pump.perform(hosts.refuse_metadata(self._conversation, host, port))

    async def _serve_own_user(self, client: Peer) -> None:
        """On the machine's own loopback, other users could connect too."""
        ends = map(client.writer.get_extra_info, ("peername", "sockname"))
        if await asyncio.to_thread(peer_is, os.geteuid(), *ends):
            await self._serve(client)

    def _serve(self, client: Peer) -> Awaitable[None]:
        # Imported at the first connection, so that the launch does not wait for it.
        from defenseclaw_guard.network.proxy import Proxy

        return self._failing_closed(Proxy(self, self._dialer).handle(client))

    def _forwarder(self, host: str, port: int) -> Callable[[Peer], Awaitable[None]]:
        from defenseclaw_guard.network.proxy import Proxy

        return lambda client: self._failing_closed(Proxy(self, self._dialer).forward(host, port, client))

    async def _failing_closed(self, serving: Awaitable[None]) -> None:
        try:
            await serving
        except (OSError, EOFError):
            raise
        except Exception as error:
            self._conversation.out.log(error)
            self._tell("closed a connection", "Its proxy hit an internal error; see the editor's log.")

    def _poll(self) -> None:
        self._refresh_ports()
        is_busy = any(session.turn_id for session in self._conversation.sessions.values())
        if self._twins:
            asyncio.get_running_loop().call_later(_BUSY_SECONDS if is_busy else _IDLE_SECONDS, self._poll)

    def _refresh_ports(self) -> None:
        try:
            for twins in self._twins:
                with suppress(OSError):
                    twins.refresh()
        except DefenseClawError as error:
            self._twins = []
            self._tell(
                "can no longer connect local ports", f"The network stays closed, because {error}. Restart the agent."
            )

    def _tell(self, headline: str, detail: str) -> None:
        self._pump.call(lambda: self._conversation.current_session().tell(headline, detail, once=True))
