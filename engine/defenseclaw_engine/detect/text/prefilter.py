"""Finds which of many patterns match, in one pass, with Hyperscan."""

import hashlib
import platform
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import hyperscan

from defenseclaw_engine.base.files import write_atomically
from defenseclaw_engine.detect.rules import compiled

# A pattern that Hyperscan cannot run exactly is widened; RE2 then confirms each hit.
_FLAGS = hyperscan.HS_FLAG_SINGLEMATCH | hyperscan.HS_FLAG_PREFILTER
# A match is placed only to within a block of this many bytes, so that a text full of them takes little memory.
BLOCK = 128
_MARGIN = 256
_MANY_BLOCKS = 512
# By the index of each pattern that matched, the blocks where it did.
Matched = dict[int, set[int]]
Span = tuple[int, int]


class Sought(NamedTuple):
    pattern: str
    # Otherwise only its first match is reported, which costs less where there are many.
    is_located: bool = False
    # Located even in a text that is full of matches.
    is_always_located: bool = False


class BadPattern(ValueError):
    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def _note(index: int, _start: int, end: int, _flags: int, matched: Any) -> None:
    try:
        matched[index].add(end // BLOCK)
    except KeyError:
        matched[index] = {end // BLOCK}


def _note_unless_many(index: int, _start: int, end: int, _flags: int, matched: Any) -> bool:
    blocks = matched.setdefault(index, set())
    blocks.add(end // BLOCK)
    return len(blocks) > _MANY_BLOCKS


def _compile(sought: Sequence[Sought]) -> hyperscan.Database:
    database = hyperscan.Database()
    flags = [hyperscan.HS_FLAG_PREFILTER if is_located else _FLAGS for _, is_located, _ in sought]
    database.compile(expressions=[each.pattern.encode() for each in sought], ids=list(range(len(sought))), flags=flags)
    return database


class Compiling(NamedTuple):
    cache: Path | None = None
    writes_cache: bool = True
    # For a pack from a project. Hyperscan can take minutes to compile a pattern that was made for that.
    is_foreign: bool = False


def prefilter_for(sought: Sequence[Sought], compiling: Compiling) -> Callable[[bytes], Matched]:
    if not compiling.is_foreign:
        return Prefilter(sought, compiling).matched
    searches = [(compiled(pattern).finditer, None if is_located else 1) for pattern, is_located, _ in sought]

    def matched(data: bytes) -> Matched:
        blocks = ({match.end() // BLOCK for match in islice(matches(data), most)} for matches, most in searches)
        return {index: found for index, found in enumerate(blocks) if found}

    return matched


def stretches_around(blocks: set[int], data: bytes) -> list[Span]:
    """The whole lines that hold these blocks and a margin, in order and apart."""
    if len(blocks) * 4 * _MARGIN > len(data):
        return [(0, len(data))]
    stretches: list[Span] = []
    done = 0
    for block in sorted(blocks):
        if (end := (block + 1) * BLOCK + _MARGIN) > done and done < len(data):
            # A long value may fill its line, with its name on the line above.
            line = data.rfind(b"\n", done, max(block - 1, 0) * BLOCK)
            start = max(data.rfind(b"\n", done, max(line - _MARGIN, 0)) + 1, done)
            start = stretches.pop()[0] if stretches and start == done else start
            stretches.append((start, done := data.find(b"\n", end) + 1 or len(data)))
    return stretches


class Prefilter:
    def __init__(self, sought: Sequence[Sought], compiling: Compiling) -> None:
        self._database = self._load(list(sought), compiling)
        # Each report costs a call, so a text that is full of matches is scanned again with fewer of them.
        fewer = [each._replace(is_located=each.is_always_located) for each in sought]
        self._given_up = [index for index, each in enumerate(sought) if each != fewer[index]]
        self._for_many = self._load(fewer, compiling) if self._given_up else self._database
        self._thread = threading.local()

    def matched(self, data: bytes) -> Matched:
        try:
            scratch = self._thread.scratch
        except AttributeError:
            scratch = self._thread.scratch = hyperscan.Scratch(self._database)
        found: Matched = {}
        try:
            self._database.scan(data, _note_unless_many, 0, found, scratch)
        except hyperscan.ScanTerminated:
            self._for_many.scan(data, _note, 0, found, hyperscan.Scratch(self._for_many))
            everywhere = set(range(len(data) // BLOCK + 1))
            found |= {index: everywhere for index in self._given_up if index in found}
        return found

    @staticmethod
    def _load(patterns: list[Sought], compiling: Compiling) -> hyperscan.Database:
        key = hashlib.sha256(repr((patterns, _FLAGS, platform.machine())).encode()).hexdigest()
        file = compiling.cache / f"rules-{key[:32]}.db" if compiling.cache else None
        # Hyperscan refuses a database that is damaged, or was built by another version or for a better CPU.
        with suppress(OSError, hyperscan.error):
            if file:
                database = hyperscan.loadb(file.read_bytes(), hyperscan.HS_MODE_BLOCK)
                database.scan(b" ", _note, 0, {}, hyperscan.Scratch(database))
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
