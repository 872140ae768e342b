"""How events lie in SQLite.

The fields that repeat form a `shape`, stored once. A filter on them is answered from that small table and one index,
and `counts` keeps totals for each shape by minute and by hour. `minutes` gives the ids that each minute spans.
"""

import hashlib
import operator
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.events.event import Event

STORE_VERSION = 1
COUNT_SPANS = (60, 3600)
GENESIS = bytes(32)

SHAPE_FIELDS = (
    "kind", "client", "agent", "profile", "mode", "principal", "method", "direction", "surface", "raw_action",
    "effective_action", "severity", "rule_ids", "unmediated", "version", "host",
)  # fmt: skip
ROW_FIELDS = (
    "time_us", "session_id", "request_id", "turn_id", "finding_count", "frame_count", "latency_us", "config_generation",
    "reason", "evidence",
)  # fmt: skip
shape_of = operator.attrgetter(*SHAPE_FIELDS)
row_of = operator.attrgetter(*ROW_FIELDS)

TABLES = (
    f"CREATE TABLE shapes (id INTEGER PRIMARY KEY, {', '.join(SHAPE_FIELDS)}, UNIQUE ({', '.join(SHAPE_FIELDS)}))",
    f"CREATE TABLE events (id INTEGER PRIMARY KEY, shape INTEGER, {', '.join(ROW_FIELDS)}, hash BLOB)",
    "CREATE INDEX events_by_shape ON events (shape)",
    "CREATE INDEX events_by_session ON events (session_id)",
    "CREATE INDEX events_by_turn ON events (turn_id)",
    "CREATE TABLE counts (span, start, shape, events, PRIMARY KEY (span, start, shape)) WITHOUT ROWID",
    "CREATE TABLE minutes (start INTEGER PRIMARY KEY, first_id, last_id)",
    # Apart from the events, so that cutting off the newest leaves a gap that stays.
    "CREATE TABLE head (id, hash)",
    f"INSERT INTO head VALUES (0, x'{GENESIS.hex()}')",
    f"PRAGMA user_version = {STORE_VERSION}",
)

_pack = msgspec.msgpack.Encoder().encode


class StoreError(DefenseClawError):
    pass


class Stored(msgspec.Struct):
    id: int
    hash: bytes
    event: Event


def chained(previous: bytes, event_id: int, shape: tuple[Any, ...], row: tuple[Any, ...]) -> bytes:
    return hashlib.sha256(previous + _pack((event_id, shape, row))).digest()


def shape_to_columns(shape: tuple[Any, ...]) -> list[Any]:
    return [" ".join(value) if isinstance(value, tuple) else value for value in shape]


def shape_from_columns(columns: tuple[Any, ...]) -> dict[str, Any]:
    shape = dict(zip(SHAPE_FIELDS, columns, strict=True))
    return shape | {"rule_ids": tuple(str(shape["rule_ids"]).split()), "unmediated": bool(shape["unmediated"])}


def wake_file(store: Path) -> Path:
    """Touched after each commit. SQLite's own files change before a commit is visible, and on every read."""
    return store.with_name("changed")


def version_of(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > STORE_VERSION:
        raise StoreError(
            f"the event store {path} has format {version}, and this release reads {STORE_VERSION}; upgrade"
        )
    return version


@contextmanager
def failing_as(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"cannot {verb} the event store {path}: {getattr(error, 'strerror', None) or error}") from None
