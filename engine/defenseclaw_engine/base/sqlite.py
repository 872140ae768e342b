"""Opens the event store and the ledger in the same way."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.base.files import PRIVATE, file_lock


def open_for_writing(path: Path, busy_seconds: float) -> sqlite3.Connection:
    # Closing any descriptor of an open database would drop this process's locks on it, so only a new file is opened.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, PRIVATE))
    db = sqlite3.connect(path, timeout=busy_seconds, isolation_level=None, check_same_thread=False)
    if db.execute("PRAGMA journal_mode").fetchone()[0] == "delete":
        # SQLite's busy timeout does not cover this change.
        with file_lock(Path(f"{path}.lock"), busy_seconds):
            db.execute("PRAGMA journal_mode = WAL")
    # Survives a killed process; a power cut can lose the last commits but never corrupts the file.
    db.execute("PRAGMA synchronous = NORMAL")
    return db
