"""How events lie in SQLite.

The fields that repeat form a `shape`, stored once. A filter on them is answered from that small table and one index,
and `counts` keeps totals for each shape by minute and by hour. `minutes` gives the ids that each minute spans.
"""

import hashlib
import operator
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.events import turns
from defenseclaw_engine.events.event import COLUMNS, Event

COUNT_SPANS = (60, 3600)
GENESIS = bytes(32)

# Format 1's fields, in the order in which they are hashed. These two lists never change.
_FIRST_SHAPE = (
    "kind", "client", "agent", "profile", "mode", "principal", "method", "direction", "surface", "raw_action",
    "effective_action", "severity", "rule_ids", "unmediated", "version", "host",
)  # fmt: skip
_FIRST_ROW = (
    "time_us", "session_id", "request_id", "turn_id", "finding_count", "frame_count", "latency_us", "config_generation",
    "reason", "evidence",
)  # fmt: skip
_LATER = [name for name in COLUMNS if name not in _FIRST_SHAPE + _FIRST_ROW]
SHAPE_FIELDS = (*_FIRST_SHAPE, *(name for name in _LATER if COLUMNS[name].part == "shape"))
ROW_FIELDS = (*_FIRST_ROW, *(name for name in _LATER if COLUMNS[name].part == "row"))
_SHAPE_END, _ROW_END = len(_FIRST_SHAPE), len(_FIRST_ROW)
ADDED_FIELDS = SHAPE_FIELDS[_SHAPE_END:] + ROW_FIELDS[_ROW_END:]
STORE_VERSION = 1 + len(ADDED_FIELDS)
shape_of, row_of = operator.attrgetter(*SHAPE_FIELDS), operator.attrgetter(*ROW_FIELDS)

_FIELDS = {"shapes": SHAPE_FIELDS, "events": ROW_FIELDS}
_TYPES = {name: type(value) for name, value in msgspec.structs.asdict(Event()).items()}
# By table, the fields whose type SQLite does not have.
_DECODED = {part: [name for name in names if _TYPES[name] in (bool, tuple)] for part, names in _FIELDS.items()}
_FORMAT_1 = (
    f"CREATE TABLE shapes (id INTEGER PRIMARY KEY, {', '.join(_FIRST_SHAPE)}, UNIQUE ({', '.join(_FIRST_SHAPE)}))",
    f"CREATE TABLE events (id INTEGER PRIMARY KEY, shape INTEGER, {', '.join(_FIRST_ROW)}, hash BLOB)",
    "CREATE INDEX events_by_shape ON events (shape)",
    "CREATE INDEX events_by_session ON events (session_id)",
    "CREATE INDEX events_by_turn ON events (turn_id)",
    "CREATE TABLE counts (span, start, shape, events, PRIMARY KEY (span, start, shape)) WITHOUT ROWID",
    "CREATE TABLE minutes (start INTEGER PRIMARY KEY, first_id, last_id)",
    # Apart from the events, so that cutting off the newest leaves a gap that stays.
    "CREATE TABLE head (id, hash)",
    f"INSERT INTO head VALUES (0, x'{GENESIS.hex()}')",
)

_pack = msgspec.msgpack.Encoder().encode


class StoreError(DefenseClawError):
    pass


class Stored(msgspec.Struct):
    id: int
    hash: bytes
    event: Event


def chained(previous: bytes, event_id: int, shape: tuple[Any, ...], row: tuple[Any, ...]) -> bytes:
    """Form 1 holds format 1's fields by position. Form 2 also holds, by name, the later fields that are not empty."""
    form: tuple[Any, ...] = event_id, shape[:_SHAPE_END], row[:_ROW_END]
    if ADDED_FIELDS and any(added := shape[_SHAPE_END:] + row[_ROW_END:]):
        form = 2, *form, sorted((name, value) for name, value in zip(ADDED_FIELDS, added, strict=True) if value)
    return hashlib.sha256(previous + _pack(form)).digest()


def to_column(value: Any) -> Any:
    return " ".join(value) if isinstance(value, tuple) else value


def from_columns(table: str, columns: Sequence[Any]) -> dict[str, Any]:
    values = dict(zip(_FIELDS[table], columns, strict=True))
    for name in _DECODED[table]:
        values[name] = bool(values[name]) if _TYPES[name] is bool else tuple(str(values[name]).split())
    return values


def _missing(db: sqlite3.Connection, table: str) -> dict[str, str]:
    """The fields that a table lacks, each with the empty value that its events have there, as SQL."""
    present = {column[1] for column in db.execute(f"PRAGMA main.table_info({table})")}
    return {name: repr(to_column(_TYPES[name]())) for name in _FIELDS[table] if name not in present}


def _padded(db: sqlite3.Connection, table: str) -> str:
    """A query for a table's rows with every field."""
    empty = "".join(f", {value} AS {name}" for name, value in _missing(db, table).items())
    return f"SELECT *{empty} FROM main.{table}"


def migrate(db: sqlite3.Connection, version: int) -> None:
    """Brings an empty or older store to this release's format, within the caller's transaction."""
    for statement in () if version else _FORMAT_1:
        db.execute(statement)
    if ADDED_FIELDS:
        # The spare column makes the next insert fail in a 0.1.0 gateway, which checks the format only on opening.
        for name, value in {**_missing(db, "events"), f"format_{STORE_VERSION}": "NULL"}.items():
            db.execute(f"ALTER TABLE events ADD COLUMN {name} DEFAULT {value}")
        # SQLite cannot widen a UNIQUE constraint in place.
        names = ", ".join(SHAPE_FIELDS)
        db.execute(f"CREATE TABLE new_shapes (id INTEGER PRIMARY KEY, {names}, UNIQUE ({names}))")
        db.execute(f"INSERT INTO new_shapes SELECT id, {names} FROM ({_padded(db, 'shapes')})")
        db.execute("DROP TABLE shapes")
        db.execute("ALTER TABLE new_shapes RENAME TO shapes")
    for statement in "DROP TABLE IF EXISTS turns", *turns.CREATE:
        db.execute(statement)
    db.execute(turns.ADD_EVENTS, [0])
    db.execute(f"PRAGMA user_version = {STORE_VERSION}")


def view_as_migrated(db: sqlite3.Connection, version: int) -> None:
    """Temporary views give a read-only connection the columns that an older store lacks."""
    for table in _FIELDS:
        db.execute(f"DROP VIEW IF EXISTS temp.{table}")
        if version < STORE_VERSION:
            db.execute(f"CREATE TEMP VIEW {table} AS {_padded(db, table)}")
    db.execute("DROP VIEW IF EXISTS temp.turns")
    if version < STORE_VERSION:
        db.execute(f"CREATE TEMP VIEW turns AS {turns.AS_VIEW}")


def wake_file(store: Path) -> Path:
    """Touched after each commit. SQLite's own files change before a commit is visible, and on every read."""
    return store.with_name("changed")


def version_of(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > STORE_VERSION:
        raise StoreError(
            f"cannot use the event store {path}: it has format {version}, and this release reads {STORE_VERSION}; upgrade"
        )
    return version


@contextmanager
def failing_as(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"cannot {verb} the event store {path}: {getattr(error, 'strerror', None) or error}") from None
