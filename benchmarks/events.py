"""The store, its queries and its export, over a million events."""

import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import BIN, report

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.events import queries
from defenseclaw_engine.events.filter import parse_filter
from defenseclaw_engine.events.reader import EventReader
from tests.support.history import append, typical

COUNT = 1_000_000
FIELD_FILTERS = [
    "agent:kiro",
    "agent:nobody",
    "decision:block",
    "-decision:block",
    "rule:SEC-* severity:>=high -surface:output since:2h",
    "action:confirm mode:observe until:20d",
    "session:d6c66a11-9a33-4ccb-98c0-000000000007",
    "session:d6c66a11-9a33-4ccb-98c0-00000000000*",
    "session:d6c66a11-9a33-4ccb-98c0-0000000001*",
    "turn:6fed401441c3-9 agent:kiro",
    "since:1s",
    "until:29d",
]
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def fill(data_dir: DataDir) -> None:
    events = typical(COUNT)
    while batch := list(itertools.islice(events, 250 * 20)):
        append(data_dir.events, *batch)


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def measure(data_dir: DataDir) -> None:
    reader = EventReader(data_dir.events)

    def page(expression: str) -> float:
        return milliseconds(lambda: reader.fetch(reader.newest_ids(parse_filter(expression), 100)))

    report("Store: bytes for each event", f"{data_dir.events.stat().st_size / COUNT:.0f}", "goal 500")
    report("Store: the newest page of a million", f"{page(''):.1f} ms", "goal 50")
    slowest, expression = max((page(expression), expression) for expression in FIELD_FILTERS)
    report(f"Store: the slowest of {len(FIELD_FILTERS)} field filters", f"{slowest:.1f} ms", f"goal 50 ({expression})")
    report("Store: free text that matches nothing", f"{page('no-such-text'):.0f} ms", "goal 500")
    overview = milliseconds(
        lambda: (queries.over_time(reader, 56, 3 * 3600), queries.top_rules(reader, time.time() - 7 * 86400, 8))
    )
    report("Store: a week's overview counts", f"{overview:.1f} ms", "goal 50")
    peaks = []
    for limit in "10000", str(COUNT):
        argv = [sys.executable, "-c", PEAK, BIN / "defenseclaw", "events", "--json", "--limit", limit]
        peaks.append(int(subprocess.check_output(argv, env={"DEFENSECLAW_HOME": str(data_dir.root)})) / 1024)
    report("Store: memory to export a million", f"{peaks[1]:.0f} MB", f"{peaks[0]:.0f} MB for 10,000")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        fill(made := DataDir(Path(folder)))
        measure(made)
