"""What checkpoints add to a turn, beside nono-py's incremental snapshot. Its argument is a Python that has nono-py."""

import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil
from harness import report, rig

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.operator.undo import changed_files, saved_turns
from tests.support import frames
from tests.support.rig import Link, Rig, wait_for

TURNS, FILES_IN_A_FOLDER, EDITS = 11, 20, 5
# Prints its time for a baseline, and then for one more snapshot at each line of its input.
PEER = """
import sys, time, nono_py
manager = nono_py.SnapshotManager(sys.argv[1], [sys.argv[2]])
take = manager.create_baseline
for _ in sys.stdin:
    start = time.perf_counter()
    take()
    print(time.perf_counter() - start, flush=True)
    take = manager.create_incremental
"""


def fill(root: Path, count: int) -> list[Path]:
    chance = random.Random(1)
    paths = [root / f"p{at // 1000}/m{at // FILES_IN_A_FOLDER}/f{at}.py" for at in range(count)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(chance.randbytes(500).hex("\n", 25))
    return paths


def edit(paths: list[Path]) -> None:
    for path in random.sample(paths, EDITS):
        path.write_text(f"edited at {time.time()}\n")


def turn(link: Link, paths: list[Path]) -> float:
    """The time that its prompt and its result spend in the guard."""
    start = time.perf_counter()
    link.editor.send(frames.prompt("turn", "Tidy up the parser."))
    link.agent.recv()
    waited = time.perf_counter() - start
    edit(paths)
    start = time.perf_counter()
    link.agent.send(frames.result("turn", stopReason="end_turn"))
    link.editor.until_reply("turn")
    return waited + time.perf_counter() - start


def wait_until_saved(home: Rig) -> None:
    wait_for(lambda: not list(home.data_dir.glob("checkpoints/locks/turn-*")), 300)


def measure_project(home: Rig, count: int, python: str | None) -> None:
    paths = fill(home.workspace, count)
    home.profile(checkpoints=False)
    link = home.guarded()
    without = statistics.median(turn(link, paths) for _ in range(TURNS))
    home.links.pop().close()
    home.profile(checkpoints=True)
    start, link = time.perf_counter(), home.guarded()
    turn(link, paths)
    wait_until_saved(home)
    first = time.perf_counter() - start
    (store := home.home / "peer").mkdir()
    argv = [python, "-c", PEER, str(store), str(home.workspace)] if python else ["cat"]
    ours, theirs = [], []
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as peer:
        assert peer.stdin and peer.stdout
        for _ in range(TURNS):
            edit(paths)
            ours.append(turn(link, paths) - without)
            wait_until_saved(home)
            peer.stdin.write("0\n")
            theirs.append(float(peer.stdout.readline()))
    data_dir = DataDir(home.data_dir)
    assert len(changed_files(data_dir, list(saved_turns(data_dir, "s1").values())[-1])) == EDITS
    delay, other = statistics.median(ours), statistics.median(theirs[1:])
    beside = (
        f"nono-py {other * 1e3:,.0f} ms: {delay / other:.2f} of it, goal 0.25"
        if python
        else "give its Python to compare"
    )
    report(f"Checkpoints add to a turn, with {count:,} files", f"{delay * 1e3:,.0f} ms", beside)
    report(
        "  from the launch until the first turn is saved",
        f"{first:.1f} s",
        f"nono-py {theirs[0]:.1f} s" if python else "",
    )
    (worker,) = (p for p in psutil.Process(link.process.pid).children() if "checkpoints" in " ".join(p.cmdline()))
    report("  memory of the process that saves them", f"{worker.memory_info().rss / 1e6:.0f} MB")


def measure(python: str | None) -> None:
    for count in 20_000, 200_000:
        with rig() as home:
            measure_project(home, count, python)


if __name__ == "__main__":
    measure("".join(sys.argv[1:]))
