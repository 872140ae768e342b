"""Finds which of many patterns match, in one pass, with Hyperscan."""

import hashlib
import platform
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import hyperscan

from defenseclaw_engine.base.files import write_atomically
from defenseclaw_engine.detect.rules import compiled

# A pattern that Hyperscan cannot run exactly is widened; RE2 then confirms each hit.
_FLAGS = hyperscan.HS_FLAG_SINGLEMATCH | hyperscan.HS_FLAG_PREFILTER


class BadPattern(ValueError):
    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def _note(index: int, _start: int, _end: int, _flags: int, hits: object) -> None:
    hits.append(index)  # type: ignore[attr-defined]


def _compile(patterns: Sequence[bytes]) -> hyperscan.Database:
    database = hyperscan.Database()
    database.compile(expressions=patterns, ids=list(range(len(patterns))), flags=_FLAGS)
    return database


class Compiling(NamedTuple):
    cache: Path | None = None
    writes_cache: bool = True
    # For a pack from a project. Hyperscan can take minutes to compile a pattern that was made for that.
    is_foreign: bool = False


def prefilter_for(patterns: Sequence[str], compiling: Compiling) -> Callable[[bytes], list[int]]:
    if not compiling.is_foreign:
        return Prefilter(patterns, compiling).hits
    searches = [compiled(pattern).search for pattern in patterns]
    return lambda data: [index for index, search in enumerate(searches) if search(data)]


class Prefilter:
    def __init__(self, patterns: Sequence[str], compiling: Compiling) -> None:
        self._database = self._load([pattern.encode() for pattern in patterns], compiling)
        self._thread = threading.local()

    def hits(self, data: bytes) -> list[int]:
        try:
            scratch = self._thread.scratch
        except AttributeError:
            scratch = self._thread.scratch = hyperscan.Scratch(self._database)
        found: list[int] = []
        self._database.scan(data, _note, 0, found, scratch)
        return found

    @staticmethod
    def _load(patterns: list[bytes], compiling: Compiling) -> hyperscan.Database:
        key = hashlib.sha256(repr((patterns, _FLAGS, platform.machine())).encode()).hexdigest()
        file = compiling.cache / f"rules-{key[:32]}.db" if compiling.cache else None
        # Hyperscan refuses a database that is damaged, or was built by another version or for a better CPU.
        with suppress(OSError, hyperscan.error):
            if file:
                database = hyperscan.loadb(file.read_bytes(), hyperscan.HS_MODE_BLOCK)
                database.scan(b" ", _note, 0, [], hyperscan.Scratch(database))
                return database
        try:
            database = _compile(patterns)
        except hyperscan.error:
            for index, pattern in enumerate(patterns):
                try:
                    _compile([pattern])
                except hyperscan.error as error:
                    raise BadPattern(index, str(error)) from None
            raise
        with suppress(OSError):
            if file and compiling.writes_cache:
                write_atomically(file, hyperscan.dumpb(database))
        return database
