"""One private SQLite file: compressed pieces under their digests, and the list of turns."""

import fcntl
import hashlib
import os
import shutil
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import PRIVATE
from defenseclaw_engine.base.sqlite import open_for_writing

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

VERSION = 1
DIGEST_BYTES = 32
_BATCH_BYTES = 4 << 20
_BUSY_SECONDS = 30
# Saving stops before it takes the last gigabyte, or the last twentieth of a small disk.
_RESERVE_BYTES = 1 << 30
_SCHEMA = f"""
PRAGMA auto_vacuum = INCREMENTAL;
VACUUM;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS pieces (digest BLOB PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS latest (folder BLOB PRIMARY KEY, time_ns INTEGER NOT NULL, entry BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS turns (
    session_id TEXT, turn_id TEXT, started_ns INTEGER NOT NULL, folders BLOB NOT NULL, record BLOB NOT NULL,
    PRIMARY KEY (session_id, turn_id)
);
CREATE INDEX IF NOT EXISTS turns_in_folders ON turns (folders, started_ns);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class CheckpointError(DefenseClawError):
    pass


class Store:
    """For one thread. What `put` is given can be read at once, and is on the disk after `flush`."""

    def __init__(self, data_dir: DataDir, db: sqlite3.Connection) -> None:
        self.data_dir, self.folder, self.db = data_dir, data_dir.checkpoints, db
        self._unwritten: dict[bytes, bytes] = {}
        self._unwritten_bytes = 0
        self._compressor = zstd.ZstdCompressor(1)

    def put(self, data: bytes) -> bytes:
        digest = hashlib.sha256(data).digest()
        if digest in self._unwritten or self.db.execute("SELECT 1 FROM pieces WHERE digest = ?", [digest]).fetchone():
            return digest
        self._unwritten[digest] = self._compressor.compress(data, zstd.ZstdCompressor.FLUSH_FRAME)
        self._unwritten_bytes += len(self._unwritten[digest])
        if self._unwritten_bytes > _BATCH_BYTES:
            self.flush()
        return digest

    def get(self, digest: bytes) -> bytes:
        row = self.db.execute("SELECT data FROM pieces WHERE digest = ?", [digest]).fetchone()
        if not (packed := row[0] if row else self._unwritten.get(digest)):
            raise CheckpointError("that checkpoint is no longer kept")
        if hashlib.sha256(data := zstd.decompress(packed)).digest() != digest:
            raise sqlite3.DatabaseError("a saved file does not match its digest")
        return data

    def flush(self) -> None:
        if not self._unwritten:
            return
        if self._unwritten_bytes > _BATCH_BYTES and is_nearly_full(self.folder):
            raise CheckpointError(f"the disk that holds {self.folder} is nearly full")
        self.write("INSERT OR IGNORE INTO pieces VALUES (?, ?)", self._unwritten.items())
        self._unwritten, self._unwritten_bytes = {}, 0

    def write(self, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            self.db.executemany(statement, rows)

    @contextmanager
    def holding(self, folders: Iterable[str]) -> Iterator[None]:
        """Keeps other checkpoints and undos out of these folders, and the clean-up out of the store."""
        with ExitStack() as locks:
            locks.enter_context(locked(self.lock_path("store"), fcntl.LOCK_SH))
            for folder in sorted(folders):
                locks.enter_context(locked(self.lock_path("folder", folder)))
            yield

    def lock_path(self, kind: str, *names: str) -> Path:
        return self.folder / "locks" / f"{kind}-{hashlib.sha256(ascii(names).encode()).hexdigest()[:24]}"


@contextmanager
def locked(path: Path, how: int = fcntl.LOCK_EX) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, PRIVATE)
    try:
        fcntl.flock(descriptor, how)
        yield descriptor
    finally:
        os.close(descriptor)


def is_nearly_full(folder: Path) -> bool:
    disk = shutil.disk_usage(folder)
    return disk.free < min(_RESERVE_BYTES, disk.total // 20)


def has_store(data_dir: DataDir) -> bool:
    return (data_dir.checkpoints / "checkpoints.db").exists()


@contextmanager
def open_store(data_dir: DataDir) -> Iterator[Store]:
    """Whatever fails inside, on the disk or in the database, comes out as a CheckpointError."""
    folder = data_dir.checkpoints
    try:
        # A data folder that has been deleted is not made again.
        for made in folder, folder / "locks":
            made.mkdir(0o700, exist_ok=True)
        with closing(open_for_writing(folder / "checkpoints.db", _BUSY_SECONDS)) as db:
            if (version := db.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
                raise CheckpointError(f"{folder} is from a newer release of DefenseClaw")
            if not version:
                with locked(folder / "locks" / "schema"):
                    db.executescript(_SCHEMA)
            yield Store(data_dir, db)
    except sqlite3.OperationalError as error:
        raise CheckpointError(f"cannot use {folder}: {error}") from None
    except (sqlite3.DatabaseError, zstd.ZstdError) as error:
        raise CheckpointError(f"{folder} is damaged ({error}); delete it to start afresh") from None
    except BrokenPipeError:
        # The reader of a diff has gone, which is no fault of the store's.
        raise
    except OSError as error:
        raise CheckpointError(f"cannot use {os.fsdecode(error.filename or folder)}: {error.strerror}") from None
