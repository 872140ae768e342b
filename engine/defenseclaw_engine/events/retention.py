"""Removes the oldest events by age and by size, on the record."""

import math
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from defenseclaw_engine.config.models import Retention
from defenseclaw_engine.events.chain import head_text
from defenseclaw_engine.events.event import Event, own_principal
from defenseclaw_engine.events.schema import COUNT_SPANS
from defenseclaw_engine.events.writer import EventWriter, add_counts

# Small, with a pause after each, so that the gateway's own commits never wait long.
_BATCH = 500
_PAUSE_SECONDS = 0.004
_SHRINK_TO = 0.9
_USED_BYTES = (
    "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)


def prune(store: Path, policy: Retention, *, exported_to: int | None = None) -> int:
    """Returns how many were removed. Events that await export are kept past the age limit, not the size limit."""
    with closing(EventWriter(store)) as writer:
        with writer.transaction() as db:
            first, last = db.execute("SELECT (SELECT min(id) FROM events), (SELECT max(id) FROM events)").fetchone()
            target = _last_to_remove(db, policy, first, last, exported_to) if first else 0
            anchor = db.execute("SELECT hash FROM events WHERE id = ?", [target]).fetchone()
            if anchor is None:
                return 0
            unsent = max(target - max(exported_to, first - 1), 0) if exported_to is not None else 0
            reason = f"Retention removed records {first} to {target}."
            reason += f" {unsent} had not been exported." if unsent else ""
            evidence = head_text(target, anchor[0])
            writer.insert(db, [Event(kind="retention", principal=own_principal(), reason=reason, evidence=evidence)])
        for start in range(first, target + 1, _BATCH):
            with writer.transaction() as db:
                _remove(db, min(start + _BATCH - 1, target))
            time.sleep(_PAUSE_SECONDS)
    return int(target - first + 1)


def _last_to_remove(db: sqlite3.Connection, policy: Retention, first: int, last: int, exported_to: int | None) -> int:
    cutoff = time.time() - policy.days * 86400
    (first_kept,) = db.execute("SELECT min(first_id) FROM minutes WHERE start + 60 > ?", [cutoff]).fetchone()
    by_age = first_kept - 1 if first_kept else last
    share = policy.megabytes * 1e6 / db.execute(_USED_BYTES).fetchone()[0]
    by_size = last - math.floor((last - first + 1) * share * _SHRINK_TO) if share < 1 else 0
    return int(max(by_size, by_age if exported_to is None else min(by_age, exported_to)))


def _remove(db: sqlite3.Connection, last: int) -> None:
    removed = db.execute(
        "SELECT time_us / 60000000 * 60, shape, -count(*) FROM events WHERE id <= ? GROUP BY 1, 2", [last]
    ).fetchall()
    add_counts(db, removed)
    emptied = [(span, at - at % span, shape) for at, shape, _ in removed for span in COUNT_SPANS]
    db.executemany("DELETE FROM counts WHERE span = ? AND start = ? AND shape = ? AND events <= 0", emptied)
    db.executemany("DELETE FROM minutes WHERE start = ? AND last_id <= ?", {(at, last) for at, _, _ in removed})
    db.execute("DELETE FROM turns WHERE last_id <= ?", [last])
    db.execute("DELETE FROM events WHERE id <= ?", [last])
