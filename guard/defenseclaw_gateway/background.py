"""What the gateway does in the background: retention, and keeping the exporter running."""

import asyncio
import logging
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.models import Config
from defenseclaw_engine.events.retention import prune
from defenseclaw_gateway.export import cursor

log = logging.getLogger(__name__)

_RETENTION_SECONDS = 600
_RESTART_SECONDS = 5


class BackgroundTasks:
    def __init__(self, data_dir: DataDir, on_export_problem: Callable[[str], None]) -> None:
        self._data_dir, self._on_export_problem = data_dir, on_export_problem
        self._tasks: list[asyncio.Task[None]] = []
        self._settings: object = None

    async def configure(self, config: Config) -> None:
        """Start, or start again if the settings that matter have changed."""
        settings = config.gateway.retention, config.gateway.otlp, config.is_managed
        if settings != self._settings:
            await self.stop()
            self._settings = settings
            self._on_export_problem("")
            jobs = [self._retain(config), *([self._export(config)] if config.gateway.otlp else [])]
            self._tasks = list(map(asyncio.create_task, jobs))

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _retain(self, config: Config) -> None:
        def one_pass() -> None:
            exported_to = cursor.load(self._data_dir).id if config.gateway.otlp else None
            try:
                prune(self._data_dir.events, config.gateway.retention, exported_to=exported_to)
            except DefenseClawError as error:
                log.warning("retention will try again: %s", error)

        while True:
            # A daemon, since a long pass must not delay a stop, and is safe to cut short.
            threading.Thread(target=one_pass, daemon=True).start()
            await asyncio.sleep(_RETENTION_SECONDS)

    async def _export(self, config: Config) -> None:
        argv = sys.executable, "-I", "-m", "defenseclaw_gateway.export.shipper", str(self._data_dir.root)
        while True:
            shipper = await asyncio.create_subprocess_exec(
                *argv, stdin=asyncio.subprocess.PIPE, stdout=asyncio.subprocess.PIPE
            )
            assert shipper.stdin and shipper.stdout
            try:
                shipper.stdin.write(config.model_dump_json().encode() + b"\n")
                async for line in shipper.stdout:
                    self._on_export_problem(line.decode().strip())
            finally:
                with suppress(ProcessLookupError):
                    shipper.kill()
                await shipper.wait()
            self._on_export_problem("stopped, and will start again; see the gateway's log")
            await asyncio.sleep(_RESTART_SECONDS)
