"""Appends events to the hash chain. The gateway and the CLI may both write."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.files import PRIVATE
from defenseclaw_engine.base.sqlite import open_for_writing
from defenseclaw_engine.events import schema, turns
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.events.schema import ROW_FIELDS, SHAPE_FIELDS

_EVENT_COLUMNS = "id", "shape", *ROW_FIELDS, "hash"
_INSERT_EVENT = f"INSERT INTO events ({', '.join(_EVENT_COLUMNS)}) VALUES ({', '.join('?' * len(_EVENT_COLUMNS))})"
_UPSERT_SHAPE = (
    f"INSERT INTO shapes ({', '.join(SHAPE_FIELDS)}) VALUES ({', '.join('?' * len(SHAPE_FIELDS))}) "
    "ON CONFLICT DO UPDATE SET kind = kind RETURNING id"
)
_ADD_COUNT = "INSERT INTO counts VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET events = events + excluded.events"
_WIDEN_MINUTE = "INSERT INTO minutes VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET last_id = excluded.last_id"
_MAX_CACHED_SHAPES = 10_000


class EventWriter:
    def __init__(self, path: Path, *, busy_seconds: float = 5) -> None:
        self._path, self._busy_seconds = path, busy_seconds
        self._db: sqlite3.Connection | None = None
        self._shapes: dict[tuple[Any, ...], int] = {}

    def append(self, events: Sequence[Event]) -> None:
        """All or none. After a StoreError the next call starts afresh."""
        with self.transaction() as db:
            self.insert(db, events)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with schema.failing_as("write", self._path):
            try:
                # Writes to a deleted file would succeed, and be lost.
                if not self._path.exists():
                    self.close()
                db = self._db = self._db or self._open()
                db.execute("BEGIN IMMEDIATE")
                # Checked each time, since a newer release may have migrated the store meanwhile.
                if (version := schema.version_of(db, self._path)) < schema.STORE_VERSION:
                    schema.migrate(db, version)
                yield db
                db.execute("COMMIT")
            except BaseException:
                self.close()
                raise
        with suppress(OSError):
            schema.wake_file(self._path).touch(PRIVATE)

    def insert(self, db: sqlite3.Connection, events: Sequence[Event]) -> None:
        last_id, digest = db.execute("SELECT id, hash FROM head").fetchone()
        rows, counts = [], Counter[tuple[int, int]]()
        for event_id, event in enumerate(events, last_id + 1):
            shape, row = schema.shape_of(event), schema.row_of(event)
            shape_id = self._shapes.get(shape) or self._add_shape(db, shape)
            digest = schema.chained(digest, event_id, shape, row)
            rows.append((event_id, shape_id, *row, digest))
            counts[event.time_us // 60_000_000 * 60, shape_id] += 1
        db.executemany(_INSERT_EVENT, rows)
        db.execute(turns.ADD_EVENTS, [last_id])
        db.execute("UPDATE head SET id = ?, hash = ?", [last_id + len(rows), digest])
        db.executemany(_WIDEN_MINUTE, {(minute, last_id + 1, last_id + len(rows)) for minute, _ in counts})
        add_counts(db, [(*key, count) for key, count in counts.items()])

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None
        self._shapes.clear()

    def _add_shape(self, db: sqlite3.Connection, shape: tuple[Any, ...]) -> int:
        if len(self._shapes) > _MAX_CACHED_SHAPES:
            self._shapes.clear()
        self._shapes[shape] = db.execute(_UPSERT_SHAPE, list(map(schema.to_column, shape))).fetchall()[0][0]
        return self._shapes[shape]

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        db = open_for_writing(self._path, self._busy_seconds)
        db.execute(f"PRAGMA journal_size_limit = {16 << 20}")
        return db


def add_counts(db: sqlite3.Connection, by_minute_and_shape: Sequence[tuple[int, int, int]]) -> None:
    for span in schema.COUNT_SPANS:
        db.executemany(_ADD_COUNT, [(span, at - at % span, shape, count) for at, shape, count in by_minute_and_shape])


def record_changes(data_dir: DataDir, events: Sequence[Event]) -> None:
    try:
        with closing(EventWriter(data_dir.events)) as writer:
            writer.append(events)
    except schema.StoreError as error:
        raise schema.StoreError(f"the change is saved but not recorded: {error}") from None
