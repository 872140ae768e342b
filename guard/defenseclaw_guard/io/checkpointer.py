"""The guard's end of its checkpoint process, which starts with the first session."""

import asyncio
import socket
import subprocess
from collections.abc import Callable
from functools import partial
from typing import cast

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.checkpoints.messages import WAIT_SECONDS, Report, Request, dump, load, worker_command


class Checkpointer(asyncio.Protocol):
    def __init__(self, data_dir: DataDir, call: Callable[[Callable[[], object]], None]) -> None:
        self._data_dir, self._call, self._loop = data_dir, call, asyncio.get_running_loop()
        self._on_report: Callable[[Report], None] = lambda _: None
        self._starting: asyncio.Task[None] | None = None
        self._transport: asyncio.Transport | None = None
        self._unsent, self._received = bytearray(), b""
        self._awaited: dict[tuple[str, str], tuple[Report, asyncio.TimerHandle]] = {}
        self._open_turns: set[str] = set()

    def send(self, request: Request, on_report: Callable[[Report], None]) -> None:
        self._on_report = on_report
        if request.step == "begin" or request.step == "end":
            report = Report(request.step, request.session_id, request.turn_id, is_slow=True)
            timer = self._loop.call_later(WAIT_SECONDS, self._deliver, report)
            self._awaited[request.step, request.turn_id] = report, timer
            if request.step == "begin":
                self._open_turns.add(request.turn_id)
            elif request.turn_id in self._open_turns:
                self._open_turns.remove(request.turn_id)
            else:
                self._loop.call_soon(self._fail, report, "the process that saves checkpoints stopped during the turn")
                return
        if self._transport:
            self._transport.write(dump(request))
        else:
            self._unsent += dump(request)
            self._starting = self._starting or self._loop.create_task(self._start())

    async def _start(self) -> None:
        try:
            ours, theirs = socket.socketpair()
            with theirs:
                # In a session of its own, since editors end a guard by killing its whole process group.
                self._process = subprocess.Popen(
                    worker_command(self._data_dir),
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    start_new_session=True,
                )
            await self._loop.create_unix_connection(lambda: self, sock=ours)
        except OSError as error:
            self.connection_lost(error)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.write(bytes(self._unsent))
        self._unsent.clear()

    def data_received(self, data: bytes) -> None:
        *lines, self._received = (self._received + data).split(b"\n")
        for line in lines:
            self._deliver(load(line, Report))

    def connection_lost(self, exc: Exception | None) -> None:
        """The next request starts another."""
        self._starting, self._transport, self._unsent, self._received = None, None, bytearray(), b""
        self._open_turns.clear()
        for report, _ in list(self._awaited.values()):
            self._fail(report, "the process that saves checkpoints has stopped")

    def _fail(self, report: Report, problem: str) -> None:
        self._deliver(Report(report.step, report.session_id, report.turn_id, problem))

    def _deliver(self, report: Report) -> None:
        if awaited := self._awaited.pop((report.step, report.turn_id), None):
            awaited[1].cancel()
        self._call(partial(self._on_report, report))
