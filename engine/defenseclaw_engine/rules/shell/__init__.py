"""Tells what a shell line runs from what it only quotes. Nothing is ever executed."""

import functools

from defenseclaw_engine.rules.shell.evaluator import Evaluator
from defenseclaw_engine.rules.shell.script import Script
from defenseclaw_engine.wire.messages import Place

_MAX_CACHED_CHARACTERS = 4096


def _analyse(line: str, cwd: str, place: Place) -> Script:
    return Evaluator(place, cwd).analyse(line)


# A command is asked about twice: before its paths are resolved, and after.
_cached = functools.lru_cache(maxsize=128)(_analyse)


def analyse(line: str, cwd: str, place: Place) -> Script:
    return (_cached if len(line) <= _MAX_CACHED_CHARACTERS else _analyse)(line, cwd, place)
