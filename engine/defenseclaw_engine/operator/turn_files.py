"""What a turn did to the disk, and how much of that has been undone."""

from dataclasses import dataclass, field

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.checkpoints.changes import FileChange, LeftOut, read_changes
from defenseclaw_engine.checkpoints.store import CheckpointError
from defenseclaw_engine.checkpoints.turns import SavedTurn, turns_in_project
from defenseclaw_engine.events.sessions import Session, Turn
from defenseclaw_engine.operator.undo import changed_files, saved_turns


@dataclass(frozen=True)
class TurnFiles:
    saved: SavedTurn
    files: list[FileChange]
    left_out: list[LeftOut]
    # The undos that still stand, oldest first, and the paths that they put back.
    undos: list[SavedTurn] = field(default_factory=list)
    undone: frozenset[str] = frozenset()


def files_of(data_dir: DataDir, session: Session, turn: Turn) -> TurnFiles:
    if not (saved := saved_turns(data_dir, session.id, {turn.id: turn.number}).get(turn.id)):
        raise CheckpointError("there is no checkpoint: it has expired, or the profile had `checkpoints: false`")
    with read_changes(data_dir, saved) as changes:
        files, left_out = changes.files(), changes.left_out()
    undos = _standing_undos(saved, [each for each in turns_in_project(data_dir, saved.folders[0]) if each.undoes])
    undone = frozenset(file.path for undo in undos for file in changed_files(data_dir, undo))
    return TurnFiles(saved, files, left_out, undos, undone)


def _standing_undos(turn: SavedTurn, undos: list[SavedTurn]) -> list[SavedTurn]:
    own = (undo for undo in undos if undo.undoes == (turn.session_id, turn.turn_id))
    return [undo for undo in own if not _standing_undos(undo, undos)]
