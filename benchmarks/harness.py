"""What the benchmarks share. They drive the product with the tests' own rig."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from defenseclaw_engine.detect.book import RuleBook

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.rig import BIN, Rig

__all__ = ["BIN", "percentile", "report", "rig", "rule_cache"]


def rule_cache() -> Path:
    folder = Path(tempfile.gettempdir(), f"defenseclaw-benchmark-rules-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    RuleBook.built_in(folder)
    return folder


@contextmanager
def rig() -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as home, closing(Rig(Path(home).resolve(), rule_cache())) as made:
        yield made


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[int(len(values) * share)]


def report(work: str, figure: str, beside: str = "") -> None:
    print(f"{work:<58}{figure:>24}   {beside}", flush=True)
