"""A guarded file read, beside the same read through agentguard-mcp. Every reply holds different source text."""

import os
import random
import statistics
import sys
import time

from harness import report, rig
from traffic import SOURCE

from tests.support import frames
from tests.support.frames import line
from tests.support.rig import End

# The reply's size, the reads in each of five rounds, and how many times faster we mean to be.
CASES = [(300, 400, 2.5), (10_000, 60, 12), (1_000_000, 1, 40)]


def microseconds(asker: End, answerer: End, request: object, reply: object) -> float:
    asked, answered, start = line(request), line(reply), time.perf_counter()
    asker.write(asked)
    answerer.line()
    answerer.write(answered)
    arrived = asker.line()
    took = time.perf_counter() - start
    assert b'"result"' in arrived[:80]
    return took * 1e6


def measure(peer_command: str | None) -> None:
    # One core for all, since waking an idle core would swamp the small case.
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    with rig() as home:
        peer = peer_command and home.launch(
            {"command": os.path.abspath(peer_command), "args": ["run", "--", str(home.stand_in)]}
        )
        link = home.guarded().begin_turn()
        for size, count, goal in CASES:
            ours, theirs = [], []
            for _ in range(5):
                starts = random.sample(range(len(SOURCE) - size), count)
                reads = [(at, f"{home.workspace}/module_{at}.py", SOURCE[at : at + size]) for at in starts]
                for id, path, text in reads:
                    request = frames.request(id, "fs/read_text_file", path=path)
                    ours.append(microseconds(link.agent, link.editor, request, frames.result(id, content=text)))
                for id, path, text in reads if peer else ():
                    request = frames.request(id, "tools/call", name="read_file", arguments={"path": path})
                    reply = frames.result(id, content=[{"type": "text", "text": text}])
                    theirs.append(microseconds(peer.editor, peer.agent, request, reply))
            took, beside = statistics.median(ours), "give --peer to compare"
            if theirs:
                beside = (
                    f"peer {statistics.median(theirs):,.0f} µs: {statistics.median(theirs) / took:.1f}x, goal {goal}"
                )
            report(f"A guarded read of {size:,} bytes", f"{took:,.0f} µs", beside)
    os.sched_setaffinity(0, cores)


if __name__ == "__main__":
    measure(next(iter(sys.argv[1:]), None))
