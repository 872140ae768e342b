"""What a turn changed. Paths and lines are as they were on disk, so whoever shows them must make them inert."""

import functools
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from msgspec.structs import replace

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.checkpoints import repositories, swap, turns
from defenseclaw_engine.checkpoints.messages import dump
from defenseclaw_engine.checkpoints.scan import look_again
from defenseclaw_engine.checkpoints.store import CheckpointError, Store, open_store
from defenseclaw_engine.checkpoints.textdiff import LineDiff
from defenseclaw_engine.checkpoints.tree import Difference, Entry, Snapshot, Trees, root_of
from defenseclaw_engine.checkpoints.turns import SavedTurn

MAX_DIFF_BYTES = 2 << 20
Status = Literal["added", "modified", "deleted"]


class FileChange(NamedTuple):
    path: str
    # From the project's folder, or whole if the session has several. A folder's ends in `/`.
    name: str
    status: Status
    # None where there are no lines to count, and `note` says why.
    added: int | None
    removed: int | None
    # Such as "binary", "too large to show", "not saved: too large", "mode 644 → 755" or "a git repository".
    note: str


class LeftOut(NamedTuple):
    path: str
    name: str
    why: str


class Changes:
    """Only good inside `read_changes`."""

    def __init__(self, store: Store, turn: SavedTurn) -> None:
        self.trees, self.turn, self.after = Trees(store), turn, _end_of(store, turn)
        self.differences = self.trees.compare_all(turn.before, self.after)
        self.repositories = repositories.fates(self.differences)

    def files(self, paths: Collection[str] = ()) -> list[FileChange]:
        """All, or those in these absolute paths."""
        return [self.describe(difference) for difference in self.listed(self.within(paths), paths)]

    def diff(self, path: str) -> list[str]:
        """The unified diff of one file, by lines. For a binary or huge file, one line says so."""
        difference = self._by_path.get(path)
        return self.diff_of(difference) if difference else []

    def left_out(self) -> list[LeftOut]:
        """What the turn could have changed without it being saved."""
        found = {
            path: LeftOut(path, self.name_of(path, entry), entry.left_out)
            for snapshot in (self.turn.before, self.after)
            for root, top in snapshot.items()
            for path, entry in self.trees.walk(root, top)
            if entry.left_out
        }
        return sorted(found.values())

    def within(self, paths: Collection[str]) -> list[Difference]:
        return [found for found in self.differences if not paths or any(is_within(found.path, at) for at in paths)]

    def listed(self, differences: Iterable[Difference], paths: Collection[str] = ()) -> list[Difference]:
        """As people think of them: a repository is one thing, and a folder goes without saying if its files are named."""
        found: dict[str, Difference] = {}
        for difference in differences:
            path, old, new = difference
            git, inner = repositories.split(path)
            if fate := self.repositories.get(git):
                if fate != "updated" or not repositories.is_setting(difference):
                    if fate != "updated" or any(is_within(at, git) for at in paths):
                        found.setdefault(git, Difference(git, old, new) if not inner else self._whole(git, fate))
                    continue
            elif not old and new and new.kind == "folder" and new.left_out:
                continue
            found[path] = difference
        parents = set(map(os.path.dirname, found))
        return [
            each
            for path, each in found.items()
            if path not in parents or (each.old and each.new) or path in self.repositories
        ]

    def describe(self, difference: Difference) -> FileChange:
        path, old, new = difference
        status: Status = "added" if not old else "deleted" if not new else "modified"
        lines, why_not = self._lines(difference)
        added, removed = lines.counts() if lines else (None, None)
        note = ", ".join(filter(None, [why_not, _outward_change(old, new)]))
        return FileChange(path, self.name_of(path, new or old), status, added, removed, note)

    def diff_of(self, difference: Difference) -> list[str]:
        path, old, new = difference
        name, (lines, why_not) = self.name_of(path, new or old).lstrip("/"), self._lines(difference)
        header = [f"--- {f'a/{name}' if old else '/dev/null'}", f"+++ {f'b/{name}' if new else '/dev/null'}"]
        notes = [f"({note})" for note in (why_not, _outward_change(old, new)) if note]
        return [*header, *(lines.hunks() if lines else ()), *notes]

    def name_of(self, path: str, entry: Entry | None = None) -> str:
        name = os.path.relpath(path, root_of(self.turn.before, path)) if len(self.turn.folders) == 1 else path
        return name + "/" * bool(entry and entry.kind == "folder")

    @functools.cached_property
    def _by_path(self) -> dict[str, Difference]:
        return {found.path: found for found in self.listed(self.differences, list(self.repositories))}

    def _whole(self, git: str, fate: repositories.Fate) -> Difference:
        folder = Entry("folder", 0)
        return Difference(git, None if fate == "made" else folder, None if fate == "lost" else folder)

    def _lines(self, difference: Difference) -> tuple[LineDiff | None, str]:
        path, old, new = difference
        sides = [entry for entry in (old, new) if entry]
        if path in self.repositories:
            return None, "a git repository"
        if why := next((entry.left_out for entry in sides if entry.left_out), ""):
            return None, f"not saved: {why}"
        if all(entry.kind == "folder" for entry in sides):
            return None, "a folder"
        if any(entry.size > MAX_DIFF_BYTES for entry in sides if entry.kind == "file"):
            return None, "too large to show"
        contents = [
            b"".join(self.trees.pieces(entry)) if entry and entry.kind != "folder" else b"" for entry in (old, new)
        ]
        if any(b"\0" in content for content in contents):
            return None, "binary"
        return LineDiff(*(content.decode(errors="surrogateescape") for content in contents)), ""


def _outward_change(old: Entry | None, new: Entry | None) -> str:
    if old and new and old.kind != new.kind:
        return f"{old.kind} → {new.kind}"
    if old and new and old.mode != new.mode:
        return f"mode {old.mode:o} → {new.mode:o}"
    return "a symlink" if any(entry and entry.kind == "link" for entry in (old, new)) else ""


def _end_of(store: Store, turn: SavedTurn) -> Snapshot:
    """Where none was saved: the next checkpoint in the same folders, or else the present."""
    if turn.state == "saved":
        return turn.after
    later = turns.select(store, "folders = ? AND started_ns > ?", dump(turn.folders), turn.ended_ns)
    following = next((each.before for each in later if each.before), None) if turn.state == "interrupted" else None
    return following or look_again(store, turn.before)


@contextmanager
def read_changes(data_dir: DataDir, turn: SavedTurn, *, holds_folders: bool = False) -> Iterator[Changes]:
    """For a turn that is still running, the changes so far. While the folders are held, no prompt there can be saved."""
    with open_store(data_dir) as store:
        swap.recover(store)
        turn = _as_it_is_now(store, turn)
        with store.holding(turn.folders if holds_folders else ()):
            yield Changes(store, turn)


def _as_it_is_now(store: Store, turn: SavedTurn) -> SavedTurn:
    """Waits for an end that is being saved."""
    with store.holding(turn.folders if turn.state == "running" else ()):
        found = turns.select(store, "session_id = ? AND turn_id = ?", turn.session_id, turn.turn_id)
    if not found:
        raise CheckpointError(f"{turn.name} is no longer kept")
    if found[0].state == "missing":
        raise CheckpointError(f"{turn.name} has no checkpoint: {found[0].problem}")
    return replace(found[0], number=turn.number)
