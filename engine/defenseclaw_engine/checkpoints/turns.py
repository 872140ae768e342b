"""The turns that have checkpoints, under the ids that their events carry."""

import fcntl
import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.checkpoints.messages import dump, load
from defenseclaw_engine.checkpoints.store import Store, has_store, open_store
from defenseclaw_engine.checkpoints.tree import Snapshot

# `interrupted`: nothing was left alive to save the end. `missing`: there is no checkpoint, and `problem` says why.
State = Literal["running", "saved", "interrupted", "missing"]


class SavedTurn(msgspec.Struct, kw_only=True):
    """An undo is kept as the only turn of a session of its own, so that it can be undone in the same way."""

    session_id: str
    turn_id: str
    folders: list[str]
    started_ns: int
    # For an interrupted turn, when it was last known to be running.
    ended_ns: int = 0
    state: State = "running"
    problem: str = ""
    # The record's number for it, where that has been looked up. It is never stored.
    number: int = 0
    before: Snapshot = {}
    after: Snapshot = {}
    # Its end was saved only after the user had the project back, so a change later than `ended_ns` may be theirs.
    is_end_late: bool = False
    # The session id and turn id that an undo took back.
    undoes: tuple[str, str] | None = None

    @property
    def name(self) -> str:
        if self.undoes:
            return f"the undo {self.session_id}"
        return f"{f'turn {self.number}' if self.number else 'a turn'} of session {self.session_id}"


def save(store: Store, turn: SavedTurn) -> None:
    store.flush()
    row = turn.session_id, turn.turn_id, turn.started_ns, dump(turn.folders), dump(turn)
    store.write("INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?, ?)", [row])


def running_lock(store: Store, turn: SavedTurn) -> Path:
    """Held while the turn runs, and touched several times a second."""
    return store.lock_path("turn", turn.session_id, turn.turn_id)


def select(store: Store, where: str, *values: object) -> list[SavedTurn]:
    """Oldest first."""
    rows = store.db.execute(f"SELECT record FROM turns WHERE {where} ORDER BY started_ns", values).fetchall()
    return [_current(store, load(record, SavedTurn)) for (record,) in rows]


def _current(store: Store, turn: SavedTurn) -> SavedTurn:
    if turn.state == "running" and (last_seen_ns := _abandoned_at(running_lock(store, turn))) is not None:
        # It may have ended properly since it was read.
        query = "SELECT record FROM turns WHERE session_id = ? AND turn_id = ?"
        turn = load(store.db.execute(query, [turn.session_id, turn.turn_id]).fetchone()[0], SavedTurn)
        if turn.state == "running":
            turn.state, turn.is_end_late, turn.ended_ns = "interrupted", True, max(last_seen_ns, turn.started_ns)
    return turn


def _abandoned_at(lock: Path) -> int | None:
    try:
        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return os.fstat(file.fileno()).st_mtime_ns
    except BlockingIOError:
        return None
    except FileNotFoundError:
        return 0


def in_folders(store: Store, is_wanted: Callable[[str], bool]) -> list[SavedTurn]:
    known = [folders for (folders,) in store.db.execute("SELECT DISTINCT folders FROM turns")]
    wanted = [folders for folders in known if any(map(is_wanted, load(folders, list[str])))]
    return select(store, f"folders IN ({', '.join('?' * len(wanted))})", *wanted)


def turns_of_session(data_dir: DataDir, session_id: str) -> dict[str, SavedTurn]:
    """By turn id, oldest first."""
    if not has_store(data_dir):
        return {}
    with open_store(data_dir) as store:
        return {
            turn.turn_id: turn
            for turn in select(store, "session_id = ?", session_id.encode(errors="backslashreplace").decode())
        }


def turns_in_project(data_dir: DataDir, folder: str) -> list[SavedTurn]:
    """Of the projects that hold this folder, oldest first."""
    if not has_store(data_dir):
        return []
    with open_store(data_dir) as store:
        real = os.path.realpath(folder)
        return in_folders(store, lambda root: is_within(real, root))
