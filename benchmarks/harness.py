"""What the benchmarks share. They drive the product with the tests' own rig."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from defenseclaw_engine.detect.book import RuleBook

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.rig import BIN, Rig

__all__ = ["BIN", "HOST", "in_own_network", "percentile", "report", "rig", "rule_cache"]
HOST = "192.0.2.10"


def rule_cache() -> Path:
    folder = Path(tempfile.gettempdir(), f"defenseclaw-benchmark-rules-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    RuleBook.built_in(folder)
    return folder


@contextmanager
def rig() -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as home, closing(Rig(Path(home).resolve(), rule_cache())) as made:
        yield made


def in_own_network(measure: Callable[[str], None]) -> None:
    """Starts the running script again where HOST is the only other address. Its argument is the peer's command."""
    if sys.argv[1:2] != ["--inside"]:
        os.execvp("unshare", ["unshare", "--net", sys.executable, sys.argv[0], "--inside", "".join(sys.argv[1:])])
    subprocess.run(f"ip link set lo up && ip address add {HOST}/32 dev lo", shell=True, check=True)
    measure(sys.argv[2] and os.path.abspath(sys.argv[2]))


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[int(len(values) * share)]


def report(work: str, figure: str, beside: str = "") -> None:
    print(f"{work:<58}{figure:>24}   {beside}", flush=True)
