"""What the sandbox adds to a command, a launch and a download, beside sandbox-runtime. Needs root and curl."""

import json
import os
import select
import socket
import statistics
import subprocess
import threading
import time
from collections.abc import Callable

import psutil
from harness import HOST, in_own_network, report, rig

from tests.support.rig import Rig

GIGABYTE = 10**9


def milliseconds(work: Callable[[], object], times: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return (time.perf_counter() - start) * 1e3

    return statistics.median(once() for _ in range(times))


def launch(home: Rig, **profile: object) -> float:
    home.profile(mode="action", **profile)
    home.setup("--activate")

    def until_initialized() -> float:
        start, link = time.perf_counter(), home.launch()
        link.call("initialize", {"protocolVersion": 1}, {"protocolVersion": 1})
        took = time.perf_counter() - start
        home.links.pop().close()
        return took * 1e3

    return statistics.median(until_initialized() for _ in range(21))


def serve_zeros(listener: socket.socket) -> None:
    block = bytes(10**6)
    while True:
        with listener.accept()[0] as client:
            client.recv(1 << 16)
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % GIGABYTE)
            for _ in range(GIGABYTE // len(block)):
                client.sendall(block)


def beside(ours: float, theirs: float | None, goal: str) -> str:
    return f"peer {theirs:,.0f} ms: {ours / theirs:.2f} of it, goal {goal}" if theirs else "give its `srt` to compare"


def measure(srt: str) -> None:
    threading.Thread(target=serve_zeros, args=[socket.create_server((HOST, 80))], daemon=True).start()
    with rig() as home:
        home.run("git init -q")

        def run(*argv: str) -> None:
            subprocess.run(argv, cwd=home.workspace, env=home.env | {"PATH": os.environ["PATH"]}, check=True)

        bare, theirs = milliseconds(lambda: run("bash", "-c", "true"), 51), None
        if srt:
            walls = {"allowWrite": ["."], "denyWrite": [], "denyRead": ["~/.ssh"]}
            settings = {"filesystem": walls, "network": {"allowedDomains": ["example.test"], "deniedDomains": []}}
            (home.home / ".srt-settings.json").write_text(json.dumps(settings))
            theirs = milliseconds(lambda: run(srt, "true"), 21) - bare
        added = -launch(home, sandbox="never") + launch(home, network={"allow": [HOST]})
        report("The sandbox adds to a launch", f"{added:,.0f} ms", beside(added, theirs, "0.5"))
        link = home.launch().open().begin_turn()
        added = milliseconds(lambda: link.run_as_editor("true"), 51) - bare
        report("The guard and its sandbox add to a command", f"{added:,.1f} ms", beside(added, theirs, "0.1"))
        guard = psutil.Process(link.process.pid)
        for how, flag in ("tunnelled", "--proxytunnel"), ("as plain HTTP", ""):
            before, sizes = guard.memory_info().rss, []
            wait = link.start_as_agent(
                f"curl -fs {flag} -o /dev/null -w '%{{size_download}} %{{speed_download}}' {HOST}"
            )
            while not select.select([link.lifeline], [], [], 0.05)[0]:
                sizes.append(guard.memory_info().rss)
            size, speed = map(float, wait()[1].split())
            assert size == GIGABYTE
            growth = f"goal 300; the guard grew by {(max(sizes) - before) / 1e6:.1f} MB"
            report(f"A 1 GB download, {how}", f"{speed / 1e6:,.0f} MB/s", growth)


if __name__ == "__main__":
    in_own_network(measure)
