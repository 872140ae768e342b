"""Streaming, launch, memory and fairness: action mode, the full rule pack, events on."""

import multiprocessing
import statistics
import sysconfig
import threading
import time
from collections.abc import Callable
from pathlib import Path

from harness import percentile, report, rig

from tests.support import frames
from tests.support.frames import line
from tests.support.rig import Link, Rig

SOURCE = "".join(file.read_text(errors="replace") for file in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def megabytes(pid: int, field: str = "VmRSS") -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def stream(link: Link, count: int) -> None:
    words = SOURCE.split()
    data = b"".join(line(frames.chunk(f"{words[n % len(words)]} ")) for n in range(count))
    sender = threading.Thread(target=link.agent.write, args=[data + line(frames.result("turn", stopReason="end_turn"))])
    start = time.perf_counter()
    sender.start()
    while b'"stopReason"' not in link.editor.line()[:80]:
        pass
    report("Streaming small chunks", f"{count / (time.perf_counter() - start):,.0f} frames/s", "goal 50,000")


def lone_chunk(link: Link) -> float:
    data = line(frames.chunk("some more words "))
    return seconds(lambda: (link.agent.write(data), link.editor.line())) * 1000


def read(link: Link, reply: bytes) -> None:
    link.agent.send(frames.request(1, "fs/read_text_file", path=f"{link.rig.workspace}/big.py"))
    # A notice about the last read may come first.
    while b"fs/read_text_file" not in link.editor.line():
        pass
    link.editor.write(reply)
    assert b'"result"' in link.agent.line(60)[:80]


def reply_of(size: int) -> bytes:
    return line(frames.result(1, content=(SOURCE[:2_000_000] * 40)[:size]))


def paging(link: Link, size: int) -> float:
    """Through a whole file, 500 lines at a time."""
    (path := link.rig.workspace / f"long-{size}.py").write_text(text := (SOURCE[:2_000_000] * 40)[:size])
    lines, start = text.splitlines(keepends=True), time.perf_counter()
    for at in range(0, len(lines), 500):
        link.agent.send(frames.request(1, "fs/read_text_file", path=str(path), line=at + 1, limit=500))
        link.editor.line()
        link.editor.send(frames.result(1, content="".join(lines[at : at + 500])))
        assert b'"result"' in link.agent.line()[:80]
    return time.perf_counter() - start


def launches(home: Rig) -> None:
    def until_initialized(entry: dict[str, object] | None) -> float:
        took = seconds(lambda: home.launch(entry).call("initialize", {"protocolVersion": 1}, {"protocolVersion": 1}))
        home.links[-1].close()
        return took * 1000

    bare, guarded = (
        statistics.median(until_initialized(entry) for _ in range(7))
        for entry in ({"command": home.stand_in, "args": []}, home.entry())
    )
    report("Launch to the answer to initialize", f"{guarded - bare:.0f} ms more", f"goal 200; bare {bare:.0f} ms")
    took = statistics.median(seconds(lambda: home.run("defenseclaw --help")) for _ in range(5))
    report("--help", f"{took * 1000:.0f} ms", "goal 150")
    home.run("defenseclaw-gateway stop")
    report("Gateway start, rules cached", f"{seconds(lambda: home.run('defenseclaw-gateway start')):.2f} s", "goal 1")


def crowd(home: Rig) -> None:
    heavy, *others = [home.launch().open().begin_turn() for _ in range(50)]
    report("Memory: gateway with 50 guards", f"{megabytes(home.gateway_pid()):.0f} MB", "goal 150")
    reply = reply_of(10_000_000)
    (sender := multiprocessing.Process(target=lambda: [read(heavy, reply) for _ in range(30)])).start()
    delays = []
    while sender.is_alive():
        delays.append(lone_chunk(others[len(delays) % 49]))
        time.sleep(0.002)
    assert sender.exitcode == 0
    report("49 guards beside one with 10 MB frames", f"{percentile(delays, 0.99):.1f} ms at p99", "goal 10")


def measure() -> None:
    with rig() as home:
        home.setup("--activate")
        home.run("defenseclaw-gateway start")
        launches(home)
        link = home.launch().open().begin_turn()
        # The guard loads its rules while the model thinks.
        time.sleep(1)
        delays = [(time.sleep(0.001), lone_chunk(link))[1] for _ in range(2000)]
        report("A lone chunk", f"{percentile(delays, 0.99):.2f} ms at p99", "goal 1")
        small, large = (paging(link, size) for size in (1_500_000, 15_000_000))
        report("Paging through a 15 MB file", f"{large:.2f} s", f"goal linear; {small:.2f} s for a tenth of it")
        stream(link, 200_000)
        guard = link.process.pid
        report("Memory: guard", f"{megabytes(guard):.0f} MB", "goal 100")
        crowd(home)
        home.run("defenseclaw-gateway stop")
        home.run("defenseclaw-gateway start")
        pids, reply = (guard, home.gateway_pid()), reply_of(64_000_000)
        before = [megabytes(pid) for pid in pids]
        read(link.begin_turn(), reply)
        grown = [(megabytes(pid, "VmHWM") - was) * 1e6 / len(reply) for pid, was in zip(pids, before, strict=True)]
        report(
            f"Memory: a {len(reply) / 2**20:.0f} MiB frame", "guard {:.1f}x, gateway {:.1f}x".format(*grown), "goal 6"
        )


if __name__ == "__main__":
    measure()
