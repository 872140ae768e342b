"""Saves the state before and after each turn."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.checkpoints import repositories, retention, runs_later, swap, turns
from defenseclaw_engine.checkpoints.messages import WAIT_SECONDS, Report, Request
from defenseclaw_engine.checkpoints.scan import Scanner, Summaries, TooLarge
from defenseclaw_engine.checkpoints.selection import project_folders
from defenseclaw_engine.checkpoints.store import CheckpointError, Store, locked, open_store
from defenseclaw_engine.checkpoints.tree import Difference, Snapshot, Trees, decode_entry, encode, root_of
from defenseclaw_engine.checkpoints.turns import SavedTurn

_HEARTBEAT_SECONDS = 0.25
_WAIT_NS = int(WAIT_SECONDS * 0.9e9)
# A turn's result waits for the whole of a project up to this size, and in a larger one only for what runs later.
_AWAITED_ENTRIES = 3_000
_MAX_REPORTED, _MAX_CHANGED = 20, 1000


class Ending(threading.Event):
    time_ns = 0
    # False if the guard has gone, and so holds nothing back until the end is saved.
    is_awaited = False

    def arrive(self, time_ns: int, *, is_awaited: bool) -> None:
        self.time_ns, self.is_awaited = time_ns, is_awaited
        self.set()


class Saver:
    """One guard's. Each method may run in a thread of its own."""

    def __init__(self, data_dir: DataDir, report: Callable[[Report], None]) -> None:
        self._data_dir, self._report = data_dir, report
        self._summaries: dict[str, Summaries] = {}
        self._too_large: dict[str, str] = {}

    def open(self, request: Request) -> None:
        """Reads the project once, so that the first prompt finds little left to do."""
        with suppress(DefenseClawError), open_store(self._data_dir) as store:
            swap.recover(store)
            with store.holding(folders := project_folders(request.folders)[0]):
                self._save(store, folders)
            retention.prune_if_due(store)

    def follow(self, request: Request, ending: Ending) -> None:
        """From a prompt until its turn has ended."""
        turn, begun = _new_turn(request), Report("begin", request.session_id, request.turn_id)
        if wide := project_folders(request.folders)[1]:
            begun.problem = f"{wide[0]} is a home or system folder, not a project"
        try:
            if not turn.folders:
                raise CheckpointError(begun.problem)
            with open_store(self._data_dir) as store:
                with locked(lock := turns.running_lock(store, turn)):
                    self._begin(store, turn)
                    self._report(begun)
                    while not ending.wait(_HEARTBEAT_SECONDS):
                        with suppress(OSError):
                            os.utime(lock)
                    os.utime(lock, ns=(ending.time_ns, ending.time_ns))
                    self._end(store, turn, ending, request.folders)
                    lock.unlink()
                with suppress(DefenseClawError, OSError):
                    retention.prune_if_due(store)
        except DefenseClawError as error:
            if not turn.before:
                self._list_as_missing(turn, str(error))
                self._report(Report("begin", turn.session_id, turn.turn_id, str(error)))
            ending.wait()
            self._report(Report("end", turn.session_id, turn.turn_id, str(error) if turn.state == "running" else ""))

    def _begin(self, store: Store, turn: SavedTurn) -> None:
        swap.recover(store)
        with store.holding(turn.folders):
            before = self._save(store, turn.folders)
            is_late = time.time_ns() - turn.started_ns > _WAIT_NS
            turn.problem = (
                "its checkpoint was still being saved when it began, so its first changes may be missing" * is_late
            )
            turns.save(store, replace(turn, before=before))
            turn.before = before

    def _end(self, store: Store, turn: SavedTurn, ending: Ending, named: list[str]) -> None:
        trees, reported = Trees(store), set[str]()
        tops = {*turn.folders, *(at for at in map(os.path.realpath, named) if root_of(turn.before, at))}

        def report(differences: list[Difference], changed: list[str]) -> None:
            later = sorted(set(runs_later.among(trees, differences, tops)) - reported)
            fates = repositories.fates(differences).items()
            lost = [
                git for git, fate in fates if fate == "lost" and git not in reported and os.path.dirname(git) in tops
            ]
            reported.update(later, lost)
            self._report(
                Report(
                    "end",
                    turn.session_id,
                    turn.turn_id,
                    runs_later=later[:_MAX_REPORTED],
                    lost_repositories=lost,
                    changed=changed,
                )
            )

        with store.holding(turn.folders):
            is_large = sum(entry.count for entry in turn.before.values() if entry) > _AWAITED_ENTRIES
            if is_large:
                places = (f"{top}/{at}" for top in tops for at in (*runs_later.PLACES, ".git/HEAD"))
                report(_changes_in(trees, turn.before, places), [])
            after = self._save(store, turn.folders, turn.before)
            is_late = is_large or not ending.is_awaited or time.time_ns() - ending.time_ns > _WAIT_NS
            turns.save(store, replace(turn, after=after, state="saved", ended_ns=ending.time_ns, is_end_late=is_late))
            turn.state = "saved"
            differences = trees.compare_all(turn.before, after)
            report(differences, list(islice(_files_among(differences), _MAX_CHANGED)))

    def _save(self, store: Store, folders: list[str], before: Snapshot | None = None) -> Snapshot:
        snapshot: Snapshot = {}
        for root in folders:
            if root in self._too_large and not before:
                raise TooLarge(self._too_large[root])
            row = store.db.execute("SELECT entry FROM latest WHERE folder = ?", [os.fsencode(root)]).fetchone()
            scanner = Scanner(store, root, is_in_turn=bool(before), known=self._summaries.get(root))
            try:
                if not (before or row):
                    scanner.count_first()
                snapshot[root] = entry = scanner.scan(root, before[root] if before else row and decode_entry(row[0]))
            except TooLarge as error:
                self._too_large[root] = str(error)
                raise
            self._summaries[root] = scanner.summaries
            store.flush()
            if entry:
                store.write(
                    "INSERT OR REPLACE INTO latest VALUES (?, ?, ?)",
                    [(os.fsencode(root), time.time_ns(), encode(entry))],
                )
        return snapshot

    def _list_as_missing(self, turn: SavedTurn, problem: str) -> None:
        turn.state, turn.problem, turn.ended_ns = "missing", problem, turn.started_ns
        with suppress(DefenseClawError), open_store(self._data_dir) as store:
            turns.save(store, turn)


def _new_turn(request: Request) -> SavedTurn:
    folders = project_folders(request.folders)[0]
    return SavedTurn(
        session_id=request.session_id, turn_id=request.turn_id, folders=folders, started_ns=request.time_ns
    )


def _files_among(differences: list[Difference]) -> Iterator[str]:
    for path, old, new in differences:
        if any(entry and entry.kind != "folder" for entry in (old, new)) and not repositories.split(path)[0]:
            yield path


def _changes_in(trees: Trees, before: Snapshot, paths: Iterable[str]) -> list[Difference]:
    found: list[Difference] = []
    scanners = {root: Scanner(trees.store, root, is_in_turn=True) for root in before}
    for path in paths:
        if (old := trees.find(before, path)) or os.path.lexists(path):
            found += trees.compare(path, old, scanners[root_of(before, path)].scan(path, old))
    return found
