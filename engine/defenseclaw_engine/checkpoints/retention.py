"""Keeps the store within its age and size. The oldest turns go first."""

import fcntl
import time
from collections.abc import Iterable
from contextlib import suppress

from defenseclaw_engine.checkpoints import turns
from defenseclaw_engine.checkpoints.store import Store, locked
from defenseclaw_engine.checkpoints.tree import Entry, decode_entry, decode_listing

KEEP_DAYS, MAX_BYTES = 14, 5 << 30
_DAY_NS = 86_400 * 10**9
# Pruning reads every listing, so it leaves room for many turns before it is needed again.
_SHARE_KEPT = 0.8


def prune_if_due(store: Store) -> None:
    """Gives way to any checkpoint or undo that is under way."""
    mark = store.lock_path("pruned")
    if not mark.exists():
        mark.touch()
    if _size(store) > MAX_BYTES or time.time_ns() - mark.stat().st_mtime_ns > _DAY_NS:
        with suppress(BlockingIOError), locked(store.lock_path("store"), fcntl.LOCK_EX | fcntl.LOCK_NB):
            if not any(store.folder.glob("undo-*")):
                _prune(store, time.time_ns())
                mark.touch()


def _size(store: Store) -> int:
    return int(store.db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0])


def _prune(store: Store, now_ns: int) -> None:
    kept, oldest_ns = _Kept(store), now_ns - KEEP_DAYS * _DAY_NS
    for turn in sorted(turns.select(store, "1"), key=lambda turn: (turn.state != "running", -turn.started_ns)):
        if turn.state == "running" or (kept.has_room and turn.started_ns > oldest_ns):
            kept.add([*turn.before.values(), *turn.after.values()])
        else:
            store.write("DELETE FROM turns WHERE session_id = ? AND turn_id = ?", [(turn.session_id, turn.turn_id)])
            turns.running_lock(store, turn).unlink(missing_ok=True)
    for folder, time_ns, entry in store.db.execute("SELECT * FROM latest ORDER BY time_ns DESC").fetchall():
        if kept.has_room and time_ns > oldest_ns:
            kept.add([decode_entry(entry)])
        else:
            store.write("DELETE FROM latest WHERE folder = ?", [(folder,)])
    unused = [row for row in store.db.execute("SELECT digest FROM pieces") if row[0] not in kept.digests]
    # In small steps, so that it also works on a disk that is nearly full.
    store.db.execute("PRAGMA secure_delete = FAST")
    for start in range(0, len(unused), 1000):
        store.write("DELETE FROM pieces WHERE digest = ?", unused[start : start + 1000])
        store.db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")


class _Kept:
    def __init__(self, store: Store) -> None:
        self._store, self._bytes = store, 0
        self._listings: set[bytes] = set()
        self.digests: set[bytes] = set()

    @property
    def has_room(self) -> bool:
        return self._bytes < MAX_BYTES * _SHARE_KEPT

    def add(self, entries: Iterable[Entry | None]) -> None:
        for entry in entries:
            if not entry or entry.kind == "link":
                continue
            for digest in set(entry.digests) - self.digests:
                self.digests.add(digest)
                row = self._store.db.execute("SELECT length(data) FROM pieces WHERE digest = ?", [digest]).fetchone()
                self._bytes += row[0] if row else 0
            if entry.is_saved_folder and entry.content not in self._listings:
                self._listings.add(entry.content)
                self.add(decode_listing(self._store.get(entry.content)).entries.values())
