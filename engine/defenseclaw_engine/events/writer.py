"""Appends events to the hash chain. The gateway and the CLI may both write."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.files import PRIVATE, file_lock
from defenseclaw_engine.events import schema
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.events.schema import ROW_FIELDS, SHAPE_FIELDS

_INSERT_EVENT = f"INSERT INTO events VALUES ({', '.join('?' * (len(ROW_FIELDS) + 3))})"
_UPSERT_SHAPE = (
    f"INSERT INTO shapes VALUES (NULL, {', '.join('?' * len(SHAPE_FIELDS))}) "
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
                # A store that was deleted under us would swallow every event.
                if not self._path.exists():
                    self.close()
                db = self._db = self._db or self._open()
                db.execute("BEGIN IMMEDIATE")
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
        self._shapes[shape] = db.execute(_UPSERT_SHAPE, schema.shape_to_columns(shape)).fetchall()[0][0]
        return self._shapes[shape]

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(mode=0o700, exist_ok=True)
        # Closing any descriptor of an open store would drop this process's locks on it, so only a new file is opened.
        with suppress(FileExistsError):
            os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, PRIVATE))
        db = self._db = sqlite3.connect(self._path, timeout=self._busy_seconds, isolation_level=None)
        if not schema.version_of(db, self._path):
            with file_lock(self._path.with_name("create.lock"), self._busy_seconds):
                if not schema.version_of(db, self._path):
                    db.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {'; '.join(schema.TABLES)}; COMMIT")
        # Survives a killed process; a power cut can lose the last commits but never corrupts the store.
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute(f"PRAGMA journal_size_limit = {16 << 20}")
        return db


def add_counts(db: sqlite3.Connection, by_minute_and_shape: Sequence[tuple[int, int, int]]) -> None:
    rows = (
        (span, at - at % span, shape, count) for at, shape, count in by_minute_and_shape for span in schema.COUNT_SPANS
    )
    db.executemany(_ADD_COUNT, rows)


def record_changes(data_dir: DataDir, events: Sequence[Event]) -> None:
    try:
        with closing(EventWriter(data_dir.events)) as writer:
            writer.append(events)
    except schema.StoreError as error:
        raise schema.StoreError(f"the change is saved but not recorded: {error}") from None
