"""What a turn did to the disk, and how much of that has been undone."""

from dataclasses import dataclass

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.checkpoints.changes import FileChange, LeftOut, read_changes
from defenseclaw_engine.checkpoints.store import CheckpointError
from defenseclaw_engine.checkpoints.turns import SavedTurn, turns_in_project
from defenseclaw_engine.events.sessions import Session, Turn
from defenseclaw_engine.operator.undo import saved_turns

# Counting a file's lines takes a diff of it.
MAX_LISTED = 1000


@dataclass(frozen=True)
class TurnFiles:
    saved: SavedTurn
    # The first `MAX_LISTED` of `count`.
    files: list[FileChange]
    count: int
    left_out: list[LeftOut]
    # The paths that are put back at present.
    undone: frozenset[str]


def checkpoint_of(data_dir: DataDir, session: Session, turn: Turn) -> SavedTurn:
    if not turn.number:
        raise CheckpointError("only a turn has a checkpoint")
    if not (saved := saved_turns(data_dir, session.id, {turn.id: turn.number}).get(turn.id)):
        raise CheckpointError("there is no checkpoint: none was saved, or it has expired")
    return saved


def files_of(data_dir: DataDir, saved: SavedTurn) -> TurnFiles:
    undone: set[str] = set()
    for undo in undos_of(data_dir, saved):
        with read_changes(data_dir, undo) as changes:
            undone.update(found.path for found in changes.listed(changes.differences))
    with read_changes(data_dir, saved) as changes:
        listed = changes.listed(changes.differences)
        files = list(map(changes.describe, listed[:MAX_LISTED]))
        return TurnFiles(saved, files, len(listed), changes.left_out(), frozenset(undone))


def undos_of(data_dir: DataDir, turn: SavedTurn) -> list[SavedTurn]:
    """Those that took back some or all of it and have not been taken back themselves, oldest first."""
    undos = [each for folder in turn.folders[:1] for each in turns_in_project(data_dir, folder) if each.undoes]

    def standing(undone: SavedTurn) -> list[SavedTurn]:
        return [undo for undo in undos if undo.undoes == (undone.session_id, undone.turn_id) and not standing(undo)]

    return standing(turn)
