"""The gateway process, from taking its lock to a clean stop."""

import asyncio
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import uvloop
from aiohttp import web

from defenseclaw_engine import __version__
from defenseclaw_engine.base import transaction
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.base.tokens import lasting_token
from defenseclaw_engine.base.watching import changes
from defenseclaw_engine.budget.accounts import open_ledger
from defenseclaw_engine.budget.bookkeeper import Bookkeeper
from defenseclaw_engine.config.load import ConfigFiles, parse_config
from defenseclaw_engine.detect.book import RuleBook
from defenseclaw_engine.events.event import Event, EventKind, now_us, own_principal
from defenseclaw_engine.events.writer import EventWriter
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.managed.enrollment import require_custody
from defenseclaw_engine.operator.port import settle_port
from defenseclaw_engine.policy.loaded import LoadedPolicy, policy_files
from defenseclaw_gateway.background import BackgroundTasks
from defenseclaw_gateway.connection import GuardConnection
from defenseclaw_gateway.context import GatewayContext
from defenseclaw_gateway.credentials import Inventory, SharedToken
from defenseclaw_gateway.http_routes import build_app
from defenseclaw_gateway.listener import listen
from defenseclaw_gateway.notify.supervisor import Notifier
from defenseclaw_gateway.recorder import Recorder
from defenseclaw_gateway.state_file import StateFile

log = logging.getLogger(__name__)

_HALF_WRITTEN_SECONDS = 1.5


def run(data_dir: DataDir, on_ready: Callable[[daemon.GatewayState], None]) -> None:
    """Serve until SIGTERM or SIGINT."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    data_dir.create()
    try:
        lock = daemon.life_lock(data_dir, seconds=1).acquire()
    except TimeoutError:
        raise DefenseClawError("a gateway is already running; see `defenseclaw-gateway status`") from None
    with lock:
        # A state file that is still here means an unclean stop. It is moved aside so that no command trusts its pid.
        unclean = data_dir.root / "gateway.unclean"
        with suppress(FileNotFoundError):
            data_dir.gateway_state.replace(unclean)
        transaction.commit(data_dir, settle_port)
        service = Service(data_dir)
        # Neither a full garbage collection nor a thread that judges a large frame may hold up other guards for long.
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(0.0005)
        uvloop.run(service.serve(on_ready, unclean))


class Service:
    def __init__(self, data_dir: DataDir) -> None:
        self._data_dir = data_dir
        # An include that is missing or broken is watched too, since mending it mends the policy.
        self._wanted_files: list[Path] = []
        self._config_bytes = read_bytes(data_dir.config)
        self._config = parse_config(self._config_bytes, data_dir.config)
        self._first_policy = LoadedPolicy(self._config, RuleBook.built_in(data_dir.cache), data_dir)
        digest = daemon.config_digest(self._config_bytes)
        self._state = daemon.GatewayState(os.getpid(), self._config.gateway.api_port, __version__, now_us(), 1, digest)

    async def serve(self, on_ready: Callable[[daemon.GatewayState], None], unclean: Path) -> None:
        data_dir, stop = self._data_dir, asyncio.Event()
        for number in signal.SIGTERM, signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        writer = EventWriter(data_dir.events, busy_seconds=1)
        recorder = Recorder(writer, self._publish)
        # It starts on the charges that an outage left waiting, and opens the ledger only when there is one to post.
        bookkeeper = Bookkeeper(open_ledger(self._config, data_dir), data_dir.ledger_backlog)
        self._context = context = GatewayContext(
            self._data_dir, self._first_policy, self._credentials(), recorder, bookkeeper
        )
        http = web.AppRunner(build_app(context, lasting_token(data_dir.gateway_token)), access_log=None)
        await http.setup()
        assert http.server
        self._listen = partial(listen, channel=partial(GuardConnection, context), http=http.server)
        self._server = await self._listen(self._state.port)
        self._state_file = StateFile(data_dir, self._state)
        if unclean.exists():
            self._record("lifecycle", "The gateway did not stop cleanly; its last allowed events may be missing.")
            unclean.unlink()
        on_ready(self._state)

        self._background = BackgroundTasks(data_dir, self._set_export_problem)
        await self._background.configure(self._config)
        self._notifier = Notifier(data_dir, self._set_notify_problem)
        await self._notifier.configure(self._config.gateway.notify)
        watching = asyncio.gather(self._watch_policy(stop), self._watch_credentials(stop), self._state_file.keep(stop))
        # A gateway that no longer notices policy changes or revocations must not go on serving.
        watching.add_done_callback(lambda _: stop.set())
        await stop.wait()
        self._server.close()
        for guard in list(context.guards):
            guard.close()
        try:
            await watching
        finally:
            await self._background.stop()
            bookkeeper.save()
            recorder.flush()
            await self._notifier.stop()
            writer.close()
        self._state_file.remove()

    def _credentials(self) -> SharedToken | Inventory:
        """A managed gateway accepts enrolled credentials only, never the user-mode token."""
        if not self._config.is_managed:
            return SharedToken(self._data_dir)
        require_custody(self._data_dir)
        return Inventory(self._data_dir)

    def _policy_files(self) -> list[Path]:
        return [*policy_files(self._config, self._data_dir), *self._wanted_files]

    async def _watch_credentials(self, stop: asyncio.Event) -> None:
        async for _ in changes(lambda: [*self._context.credentials.files(), self._data_dir.trust], stop):
            self._context.credentials.reload()
            self._context.readmit_guards()

    async def _watch_policy(self, stop: asyncio.Event) -> None:
        async for _ in changes(self._policy_files, stop):
            data = None
            try:
                data = await self._read_settled_config()
                await self._reload(data)
                self._state.config_error = ""
            except DefenseClawError as error:
                if str(error) != self._state.config_error:
                    log.warning("keeping the last good policy: %s", error)
                    self._record("lifecycle", f"The last good policy stays in force: {error}")
                self._state.config_error = str(error)
            self._state.config_sha256 = daemon.config_digest(data)
            self._publish()

    async def _read_settled_config(self) -> bytes | None:
        data = read_bytes(self._data_dir.config)
        before = self._config_bytes or b""
        # The first half of a file is often valid YAML with less policy in it.
        if len(data or b"") < len(before) and before.startswith(data or b""):
            await asyncio.sleep(_HALF_WRITTEN_SECONDS)
            data = read_bytes(self._data_dir.config)
        return data

    async def _reload(self, data: bytes | None) -> None:
        data_dir, context = self._data_dir, self._context
        if not (data or b"").strip() and (self._config_bytes or b"").strip():
            raise DefenseClawError(f"{data_dir.config} is empty or missing")
        self._wanted_files = []
        self._config = config = ConfigFiles(data, data_dir.config, self._wanted_files).config
        old, credentials = context.policy, self._credentials()
        policy = await asyncio.to_thread(LoadedPolicy, config, old.built_in, data_dir, old.generation + 1)
        if config.gateway.api_port != self._state.port:
            server = await self._listen(config.gateway.api_port)
            self._server.close()
            self._server, self._state.port = server, config.gateway.api_port
        self._config_bytes = data
        if policy.same_as(old):
            return
        context.credentials = credentials
        context.policy, self._state.config_generation = policy, policy.generation
        self._record("change", f"The gateway loaded policy generation {policy.generation}.")
        if config.gateway.ledger_url != old.config.gateway.ledger_url:
            context.bookkeeper.ledger = open_ledger(config, data_dir)
        context.readmit_guards()
        await self._background.configure(config)
        await self._notifier.configure(config.gateway.notify)

    def _set_export_problem(self, problem: str) -> None:
        self._state.export_error = problem
        self._publish()

    def _set_notify_problem(self, problem: str) -> None:
        self._state.notify_error = problem
        self._publish()

    def _record(self, kind: EventKind, reason: str) -> None:
        event = Event(kind=kind, principal=own_principal(), reason=inert(reason, 600))
        event.severity = "MEDIUM" if kind == "lifecycle" else "INFO"
        event.config_generation = self._state.config_generation
        self._context.recorder.add(event)
        self._context.recorder.flush()

    def _publish(self) -> None:
        self._state.store_error = self._context.recorder.error
        self._state_file.publish()
