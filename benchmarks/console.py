"""The console in a real pseudo-terminal, on a store with a million events."""

import itertools
import multiprocessing
import os
import re
import select
import statistics
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from events import fill
from harness import BIN, percentile, report, rig

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.events.writer import EventWriter
from tests.support import frames
from tests.support.history import typical
from tests.support.rig import Rig

_ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[a-zA-Z]")


class Terminal:
    def __init__(self, fd: int, process: psutil.Process) -> None:
        self.fd, self.process = fd, process

    def seconds_until(self, text: str, keys: str = "") -> float:
        start, seen = time.perf_counter(), b""
        os.write(self.fd, keys.encode())
        while text.encode() not in _ESCAPES.sub(b"", seen[-100_000:]):
            if time.perf_counter() - start > 20 or not select.select([self.fd], [], [], 20)[0]:
                raise TimeoutError(text)
            seen += os.read(self.fd, 1 << 16)
        return time.perf_counter() - start

    def rest(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self.fd], [], [], left)[0]:
                os.read(self.fd, 1 << 16)


@contextmanager
def opened(home: Rig) -> Iterator[Terminal]:
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (40, 140))
    env = home.env | {"TERM": "xterm-256color"}
    with subprocess.Popen([BIN / "defenseclaw"], stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        try:
            yield Terminal(ours, psutil.Process(process.pid))
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def flood(data_dir: DataDir) -> None:
    """5,000 events a second, in the batches that a gateway would write."""
    writer, batch, start = EventWriter(data_dir.events), list(typical(250, days=0)), time.monotonic()
    for tick in itertools.count(1):
        writer.append(batch)
        with suppress(ValueError):
            time.sleep(start + tick / 20 - time.monotonic())


def measure(home: Rig) -> None:
    launches, sessions, again = [], [], []
    for _ in range(5):
        with opened(home) as terminal:
            launches.append(terminal.seconds_until("allowed"))
            terminal.rest(3)
            sessions.append(terminal.seconds_until("LAST ACTIVE", "8") * 1000)
            terminal.rest(1)
            terminal.seconds_until("Filter", "4")
            terminal.rest(1)
            again.append(terminal.seconds_until("LAST ACTIVE", "8") * 1000)
    report("Console: launch to the newest of a million events", f"{statistics.median(launches):.2f} s", "goal 1")
    note = f"goal 100; {statistics.median(again):.0f} ms after the first time"
    report("Console: opening Sessions", f"{statistics.median(sessions):.0f} ms", note)
    link = home.guarded().begin_turn()
    with opened(home) as terminal:
        terminal.seconds_until("Protected")
        terminal.rest(6)
        before = sum(terminal.process.cpu_times()[:2])
        terminal.rest(20)
        report("Console: idle", f"{(sum(terminal.process.cpu_times()[:2]) - before) * 5:.2f}% of a core", "goal 1")
        terminal.seconds_until("live", "4")
        delays = []
        for n in range(20):
            terminal.rest(0.3)
            link.agent.send(frames.request(n, "fs/read_text_file", path=f"{home.home}/.ssh/id_rsa{n}"))
            delays.append(terminal.seconds_until(f"id_rsa{n}"))
        report("Console: from a block to the screen", f"{statistics.median(delays) * 1000:.0f} ms", "goal 200")
        link.close()
        home.run("defenseclaw-gateway stop")
        (writer := multiprocessing.Process(target=flood, args=[DataDir(home.data_dir)])).start()
        presses, sizes = [], []
        for _ in range(100):
            for key, answer in ("k", "paused"), ("G", "live"):
                terminal.rest(0.13)
                presses.append(terminal.seconds_until(answer, key) * 1000)
            sizes.append(terminal.process.memory_info().rss / 1e6)
        writer.kill()
        figure = f"{statistics.median(presses):.0f} ms, p95 {percentile(presses, 0.95):.0f}"
        report("Console: a key press at 5,000 events a second", figure, "goal 50")
        report("Console: memory meanwhile", f"{sizes[-1]:.0f} MB", f"{sizes[25]:.0f} MB a quarter of the way in")


if __name__ == "__main__":
    with rig() as made:
        fill(DataDir(made.data_dir))
        measure(made)
