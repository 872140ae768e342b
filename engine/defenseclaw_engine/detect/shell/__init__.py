"""Tells what a shell line runs from what it only quotes. Nothing is ever executed."""

import functools

from defenseclaw_engine.detect.shell.evaluator import Evaluator
from defenseclaw_engine.detect.shell.script import Script
from defenseclaw_engine.model.workspace import Workspace

_MAX_CACHED_CHARACTERS = 4096


def _analyse(line: str, cwd: str, workspace: Workspace) -> Script:
    return Evaluator(workspace, cwd).analyse(line)


# Cached, because a command is judged twice: before the guard resolves its paths, and after.
_cached = functools.lru_cache(maxsize=128)(_analyse)


def analyse(line: str, cwd: str, workspace: Workspace) -> Script:
    return (_cached if len(line) <= _MAX_CACHED_CHARACTERS else _analyse)(line, cwd, workspace)
