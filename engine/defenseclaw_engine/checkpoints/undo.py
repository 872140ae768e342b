"""Works out what undoing a turn would do, and does it."""

import os
import secrets
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.checkpoints import repositories, swap, turns
from defenseclaw_engine.checkpoints.changes import Changes, FileChange, read_changes
from defenseclaw_engine.checkpoints.scan import look_again
from defenseclaw_engine.checkpoints.store import CheckpointError
from defenseclaw_engine.checkpoints.tree import Difference, Entry, is_same
from defenseclaw_engine.checkpoints.turns import SavedTurn

# Editors run `git status` and `git fetch` by themselves.
_REWRITTEN_BY_READERS = ("index", "FETCH_HEAD")


class Conflict(NamedTuple):
    """A change of the turn's that stays."""

    path: str
    name: str
    why: str
    can_force: bool


@dataclass(frozen=True)
class UndoPlan:
    turn: SavedTurn
    paths: tuple[str, ...]
    force: bool
    # From the present to what will be there: `added` is a file that comes back.
    files: list[FileChange]
    conflicts: list[Conflict]
    # Why `apply` will refuse, if it will.
    refusal: str
    # The git folders whose commits, branches or index the turn changed. They stay unless `paths` names them.
    repositories_kept: list[str]
    edits: list[Difference]


def plan_undo(data_dir: DataDir, turn: SavedTurn, paths: Collection[str] = (), *, force: bool = False) -> UndoPlan:
    """Changes nothing. `paths` are real and absolute; `force` also restores the files that have changed since."""
    with read_changes(data_dir, turn) as changes:
        planner = _Planner(changes, paths, force)
        edits = planner.edits
        files = [changes.describe(edit) for edit in changes.listed(edits, paths)]
        refusal = planner.refusal()
        return UndoPlan(changes.turn, tuple(paths), force, files, planner.conflicts, refusal, planner.kept, edits)


def apply(data_dir: DataDir, plan: UndoPlan) -> SavedTurn:
    """All or nothing, and only what the plan showed. Returns the undo, which is itself a turn that can be undone."""
    started_ns, undone = time.time_ns(), plan.turn
    with read_changes(data_dir, undone, holds_folders=True) as changes:
        planner = _Planner(changes, plan.paths, plan.force)
        if refusal := planner.refusal():
            raise CheckpointError(refusal)
        edits = planner.edits
        if not edits:
            raise CheckpointError("there is nothing to undo")
        pairs = zip(edits, plan.edits, strict=False)
        if len(edits) != len(plan.edits) or not all(a.path == b.path and is_same(a.old, b.old) for a, b in pairs):
            raise CheckpointError("the files have changed since the preview; nothing was changed, so run this again")
        undo = SavedTurn(
            session_id=f"undo-{secrets.token_hex(4)}",
            turn_id="undo",
            folders=undone.folders,
            started_ns=started_ns,
            ended_ns=time.time_ns(),
            state="saved",
            before=planner.now,
            after=changes.trees.edited(planner.now, {edit.path: edit.new for edit in edits}),
            undoes=(undone.session_id, undone.turn_id),
        )
        changes.trees.store.flush()
        swap.replace_files(changes.trees, edits, undo)
    return undo


class _Planner:
    def __init__(self, changes: Changes, paths: Collection[str], force: bool) -> None:
        self._changes, self._trees, self._turn, self._force = changes, changes.trees, changes.turn, force
        self.now = look_again(self._trees.store, changes.after)
        self.conflicts: list[Conflict] = []
        self.kept: list[str] = []
        self._targets: dict[str, Entry | None] = {}
        self._left: set[str] = set()
        for difference in self._chosen(paths):
            self._consider(difference)
        self._keep_folders_in_use()
        self.edits = [Difference(path, self._current(path), new) for path, new in self._targets.items()]

    def refusal(self) -> str:
        if self._turn.state == "running":
            return f"{self._turn.name} is still running; stop it, or let it end"
        for other in () if self._force or not self.edits else self._overlapping_turns():
            theirs = Changes(self._trees.store, other).differences
            if shared := self._changes.listed(found for found in theirs if found.path in self._targets):
                names = ", ".join(self._changes.name_of(found.path) for found in shared[:3])
                more = f" and {len(shared) - 3:,} more" if shared[3:] else ""
                return (
                    f"{self._turn.name} ran at the same time as {other.name}, so either could have changed {names}{more}; "
                    "nothing was changed"
                )
        return ""

    def _overlapping_turns(self) -> Iterator[SavedTurn]:
        turn = self._turn
        near = turns.in_folders(
            self._trees.store, lambda at: any(is_within(at, own) or is_within(own, at) for own in turn.folders)
        )
        for other in near:
            is_meanwhile = other.started_ns < turn.ended_ns and (
                other.state == "running" or other.ended_ns > turn.started_ns
            )
            if is_meanwhile and other.before and (other.session_id, other.turn_id) != (turn.session_id, turn.turn_id):
                yield other

    def _current(self, path: str) -> Entry | None:
        return self._trees.find(self.now, path)

    def _chosen(self, paths: Collection[str]) -> Iterator[Difference]:
        """A repository goes back whole or not at all, apart from its settings."""
        fates, allowed = self._changes.repositories, dict[str, bool]()
        for difference in self._changes.within(paths):
            git = repositories.split(difference.path)[0]
            fate = fates.get(git)
            if not fate or (fate == "updated" and repositories.is_setting(difference)):
                yield difference
                continue
            if git not in allowed:
                # An undo changes a repository only when asked to, so taking one back needs no second request.
                is_wanted = fate != "updated" or self._turn.undoes or any(is_within(at, git) for at in paths)
                allowed[git] = bool(is_wanted) and self._may_restore_repository(git)
                self.kept += [] if is_wanted else [git]
            if allowed[git]:
                yield difference

    def _may_restore_repository(self, git: str) -> bool:
        before, after, now = (
            self._trees.find(state, git) for state in (self._turn.before, self._changes.after, self.now)
        )
        if not self._differ(git, before, now):
            return False
        is_late = any(self._is_late(found.new) for found in self._changes.within([git]))
        if not self._force and (is_late or self._differ(git, after, now)):
            self._leave(git, "the repository has been used since", can_force=True)
            return False
        return True

    def _differ(self, git: str, one: Entry | None, other: Entry | None) -> bool:
        differences = self._trees.compare(git, one, other)
        return any(os.path.basename(found.path) not in _REWRITTEN_BY_READERS for found in differences)

    def _is_late(self, entry: Entry | None) -> bool:
        return bool(
            entry and entry.kind != "folder" and self._turn.is_end_late and entry.changed_ns > self._turn.ended_ns
        )

    def _consider(self, difference: Difference) -> None:
        path, old, new = difference
        now, is_forced = self._current(path), self._force or _is_git_bookkeeping(path)
        if is_same(now, old) or (not old and now and now.kind == "folder" and now.left_out):
            return
        if old and old.left_out and not (now and now.kind == old.kind == "folder"):
            self._leave(path, f"it was not saved: {old.left_out}", can_force=False)
        elif not is_forced and not is_same(now, new):
            self._leave(path, "it has changed since", can_force=True)
        elif not is_forced and self._is_late(new):
            self._leave(path, "it may have changed after the turn", can_force=True)
        elif not is_forced and now and now.kind == "file" and now.left_out:
            self._leave(path, f"it could not be brought back: {now.left_out}", can_force=True)
        elif not old or self._make_way(path):
            self._targets[path] = old

    def _make_way(self, path: str) -> bool:
        """Whether the folder above will be there. One that the turn removed comes back with its file."""
        if path in self.now:
            return True
        above = os.path.dirname(path)
        planned = self._targets[above] if above in self._targets else self._current(above)
        if planned and planned.kind == "folder" and (above in self._targets or not planned.left_out):
            return True
        old, new = (self._trees.find(state, above) for state in (self._turn.before, self._changes.after))
        is_turns_doing = is_same(planned, new) and not is_same(old, new) and not self._is_late(new)
        if planned and (planned.left_out or not is_turns_doing):
            self._leave(path, f"{self._changes.name_of(above)} is no longer a folder that was saved", can_force=False)
        elif not (is_turns_doing or self._force):
            self._leave(path, "its folder has been removed since", can_force=True)
        elif self._make_way(above):
            self._targets[above] = old
            return True
        return False

    def _keep_folders_in_use(self) -> None:
        for path, new in reversed(list(self._targets.items())):
            now = self._current(path)
            if not now or now.kind != "folder" or (new and new.kind == "folder"):
                continue
            # The disk is asked, because a checkpoint leaves out pipes and sockets.
            if now.left_out or any(f"{path}/{name}" not in self._targets for name in os.listdir(path)):
                del self._targets[path]
                if new:
                    self._leave(path, "it is now a folder that holds other files", can_force=False)

    def _leave(self, path: str, why: str, *, can_force: bool) -> None:
        if os.path.dirname(path) not in self._left:
            self.conflicts.append(Conflict(path, self._changes.name_of(path), why, can_force))
        self._left.add(path)


def _is_git_bookkeeping(path: str) -> bool:
    return os.path.basename(repositories.split(path)[1]) in _REWRITTEN_BY_READERS
