"""Reads the event store. A reader never blocks the writer, and holds no snapshot between calls."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from defenseclaw_engine.events import schema
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.events.schema import ROW_FIELDS, SHAPE_FIELDS, Stored, from_columns

PAGE = 2000
NEVER = 1 << 62


class Selection(msgspec.Struct, frozen=True):
    """A condition on the `events` table."""

    sql: str = "1"
    values: Sequence[Any] = ()
    # Left to itself, SQLite would walk the whole table to find a rare event.
    index: str = ""


EVERYTHING = Selection()


class EventReader:
    """Each thread gets its own connection. A store that does not exist yet reads as empty."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._thread = threading.local()
        self._shapes: dict[int, dict[str, Any]] = {}

    def query(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        with schema.failing_as("read", self.path):
            db = self._connection()
            return db.execute(sql, values).fetchall() if db else []

    def id_range(self) -> range:
        """Ids have no gaps: only the oldest events are ever removed."""
        rows = self.query("SELECT (SELECT min(id) FROM events), (SELECT max(id) FROM events)")
        return range(rows[0][0], rows[0][1] + 1) if rows and rows[0][0] else range(1, 1)

    def newest_ids(self, selection: Selection, limit: int, *, before: int = NEVER, after: int = 0) -> list[int]:
        """Oldest first."""
        sql = f"{self.ids_in(selection)} AND id < ? AND id > ? ORDER BY id DESC LIMIT ?"
        return [row[0] for row in reversed(self.query(sql, (*selection.values, before, after, limit)))]

    def newest_start(self, selection: Selection, count: int, last: int) -> int:
        """The id after which the newest `count` events up to `last` begin."""
        sql = f"{self.ids_in(selection)} AND id <= ? ORDER BY id DESC LIMIT 1 OFFSET ?"
        return next((int(row[0]) for row in self.query(sql, (*selection.values, last, count))), 0)

    def fetch(self, ids: Sequence[int]) -> list[Stored]:
        return self._select(f"id IN ({', '.join('?' * len(ids))}) ORDER BY id", ids)

    def between(self, after: int, last: int, selection: Selection = EVERYTHING) -> Iterator[Stored]:
        """Oldest first, a page at a time, so that memory stays flat."""
        while after < last:
            ids = f"{self.ids_in(selection)} AND id > ? AND id <= ? ORDER BY id LIMIT {PAGE}"
            page = self._select(f"id IN ({ids}) ORDER BY id", (*selection.values, after, last))
            yield from page
            after = page[-1].id if len(page) == PAGE else last

    def shape(self, shape_id: int) -> dict[str, Any]:
        if shape_id not in self._shapes:
            rows = self.query(f"SELECT {', '.join(SHAPE_FIELDS)} FROM shapes WHERE id = ?", [shape_id])
            self._shapes[shape_id] = from_columns("shapes", rows[0]) if rows else {}
        return self._shapes[shape_id]

    def ids_in(self, selection: Selection) -> str:
        # An unmigrated store is read through views, which cannot name an index.
        use_index = selection.index and self.query("PRAGMA user_version") == [(schema.STORE_VERSION,)]
        return f"SELECT id FROM events {f'INDEXED BY {selection.index}' if use_index else ''} WHERE ({selection.sql})"

    def _select(self, condition: str, values: Sequence[Any]) -> list[Stored]:
        rows = self.query(f"SELECT id, hash, shape, {', '.join(ROW_FIELDS)} FROM events WHERE {condition}", values)
        return [Stored(row[0], row[1], Event(**self.shape(row[2]), **from_columns("events", row[3:]))) for row in rows]

    def _connection(self) -> sqlite3.Connection | None:
        try:
            inode = self.path.stat().st_ino
        except FileNotFoundError:
            return None
        own = self._thread
        if getattr(own, "inode", None) != inode:
            own.db = sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True, timeout=5, isolation_level=None)
            own.inode, own.version = inode, 0
        # A writer may create or migrate the store at any time.
        if (version := schema.version_of(own.db, self.path)) != own.version:
            schema.view_as_migrated(own.db, version)
            own.version = version
            self._shapes.clear()
        return own.db if version else None
