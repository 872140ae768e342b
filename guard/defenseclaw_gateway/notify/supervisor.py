"""Keeps a sender running while there are URLs. With none, nothing is started or loaded."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import suppress

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.config.models import Notify
from defenseclaw_engine.events.event import now_us

_RESTART_SECONDS = 5
# A sender that needs longer for its last message finishes by itself.
_PARTING_SECONDS = 2


class Notifier:
    def __init__(self, data_dir: DataDir, on_problem: Callable[[str], None]) -> None:
        self._data_dir, self._on_problem = data_dir, on_problem
        self._settings = Notify()
        self._task: asyncio.Task[None] | None = None

    async def configure(self, settings: Notify) -> None:
        if settings != self._settings:
            self._settings, since_us = settings, now_us()
            await self.stop()
            self._on_problem("")
            self._task = asyncio.create_task(self._keep_running(settings, since_us)) if settings.urls else None

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.gather(self._task, return_exceptions=True)

    async def _keep_running(self, settings: Notify, since_us: int) -> None:
        command = sys.executable, "-I", "-m", "defenseclaw_gateway.notify.sender", str(self._data_dir.root)
        while True:
            with suppress(OSError):
                await self._run(*command, str(since_us), settings=settings)
            since_us = now_us()
            self._on_problem("their sender stopped, and will start again; see the gateway's log")
            await asyncio.sleep(_RESTART_SECONDS)
            self._on_problem("")

    async def _run(self, *argv: str, settings: Notify) -> None:
        pipe = asyncio.subprocess.PIPE
        # In a session of its own, so that Ctrl+C on a gateway in the foreground lets it send the rest.
        sender = await asyncio.create_subprocess_exec(*argv, stdin=pipe, stdout=pipe, start_new_session=True)
        assert sender.stdin and sender.stdout
        try:
            sender.stdin.write(settings.model_dump_json().encode() + b"\n")
            async for line in sender.stdout:
                self._on_problem(line.decode().strip())
        finally:
            sender.stdin.close()
            with suppress(TimeoutError):
                await asyncio.wait_for(sender.wait(), _PARTING_SECONDS)
