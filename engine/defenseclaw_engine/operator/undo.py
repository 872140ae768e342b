"""What the console and the CLI do with checkpoints. Every refusal is a DefenseClawError.

Names and lines are as they were on disk, so whoever shows them must make them inert.
"""

from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.text import counted, inert
from defenseclaw_engine.checkpoints import undo
from defenseclaw_engine.checkpoints.changes import FileChange, LeftOut, read_changes
from defenseclaw_engine.checkpoints.turns import SavedTurn, turns_of_session
from defenseclaw_engine.checkpoints.undo import UndoPlan, plan_undo
from defenseclaw_engine.events.event import change_event
from defenseclaw_engine.events.sessions import Session
from defenseclaw_engine.events.writer import record_changes
from defenseclaw_engine.operator.sessions import sessions_in

__all__ = [
    "FileChange",
    "LeftOut",
    "SavedTurn",
    "UndoPlan",
    "apply_undo",
    "changed_files",
    "file_diff",
    "left_out",
    "plan_undo",
    "saved_turns",
]


def saved_turns(data_dir: DataDir, session_id: str, numbers: Mapping[str, int] | None = None) -> dict[str, SavedTurn]:
    """By turn id, oldest first. With the record's `numbers` for those ids, messages name each turn by its number."""
    found = turns_of_session(data_dir, session_id)
    return {id: replace(turn, number=(numbers or {}).get(id, 0)) for id, turn in found.items()}


def changed_files(data_dir: DataDir, turn: SavedTurn) -> list[FileChange]:
    """For a turn that is still running, those so far."""
    with read_changes(data_dir, turn) as changes:
        return changes.files()


def file_diff(data_dir: DataDir, turn: SavedTurn, path: str) -> list[str]:
    """The lines of the unified diff for a `FileChange.path`."""
    with read_changes(data_dir, turn) as changes:
        return changes.diff(path)


def left_out(data_dir: DataDir, turn: SavedTurn) -> list[LeftOut]:
    with read_changes(data_dir, turn) as changes:
        return changes.left_out()


def apply_undo(data_dir: DataDir, plan: UndoPlan) -> SavedTurn:
    """Returns the undo, which can be given to `plan_undo` like any turn."""
    done, turn, count = undo.apply(data_dir, plan), plan.turn, len(plan.files)
    reason = f"Undid {turn.name}: {counted(count, 'file')}, as {done.session_id}."
    event = change_event(inert(reason), method="undo", target=inert(", ".join(turn.folders)))
    while turn.undoes and (undone := turns_of_session(data_dir, turn.undoes[0]).get(turn.undoes[1])):
        turn = undone
    # With no turn id, since the turn's own times must not move.
    if session := recorded_session(data_dir, turn):
        event = replace(
            event, session_id=session.id, client=session.client, agent=session.agent, principal=session.principal
        )
    record_changes(data_dir, [event])
    return done


def recorded_session(data_dir: DataDir, turn: SavedTurn) -> Session | None:
    """Files can be put back even when the record is damaged."""
    with suppress(DefenseClawError):
        return sessions_in(data_dir).with_turn(turn.session_id, turn.turn_id)
    return None
