"""What the guard and its checkpoint process say to each other, one line each."""

import json
import sys
import time
from typing import Any, Literal

import msgspec

from defenseclaw_engine.base.data_dir import DataDir

# The longest that a prompt, or a turn's result, waits for a checkpoint.
WAIT_SECONDS = 3.0


class Request(msgspec.Struct):
    step: Literal["open", "begin", "end"]
    session_id: str
    turn_id: str = ""
    # As the editor named them.
    folders: list[str] = []
    time_ns: int = msgspec.field(default_factory=time.time_ns)


class Report(msgspec.Struct):
    """Answers `begin` and `end`. In a large project an `end` can get a second one."""

    step: Literal["begin", "end"]
    session_id: str
    turn_id: str
    problem: str = ""
    is_slow: bool = False
    runs_later: list[str] = []
    lost_repositories: list[str] = []
    # The first of the files that differ, once the whole project has been compared.
    changed: list[str] = []


def dump(value: object) -> bytes:
    """The standard library's JSON can carry a file name that is not UTF-8."""
    return json.dumps(msgspec.to_builtins(value)).encode() + b"\n"


def load(data: bytes, kind: Any) -> Any:
    return msgspec.convert(json.loads(data), kind)


def worker_command(data_dir: DataDir) -> list[str]:
    return [sys.executable, "-I", "-m", "defenseclaw_engine.checkpoints.worker", str(data_dir.root)]
