"""Finds the turn and the files that a command line means. The record names the sessions and numbers the turns."""

import os
from collections.abc import Sequence

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import is_within, normal
from defenseclaw_engine.checkpoints.changes import read_changes
from defenseclaw_engine.checkpoints.retention import KEEP_DAYS
from defenseclaw_engine.checkpoints.turns import SavedTurn, turns_in_project, turns_of_session
from defenseclaw_engine.events.sessions import Session
from defenseclaw_engine.operator.sessions import sessions_in
from defenseclaw_engine.operator.undo import recorded_session, saved_turns


def choose_turn(
    data_dir: DataDir,
    folder: str,
    session: str | None = None,
    number: int | None = None,
    names: Sequence[str] = (),
    *,
    counts_undo: bool = True,
) -> tuple[SavedTurn, list[str]]:
    """By default the last turn or undo in the project that holds `folder`. The paths come back real and absolute."""
    if session is None:
        last = _last_in(data_dir, folder, names, counts_undo=counts_undo and not number)
        turn = _numbered(data_dir, last.session_id, recorded_session(data_dir, last), number)
    else:
        turn = _numbered(data_dir, *_session_named(data_dir, session), number)
    paths = [_real(name, folder, turn) for name in names]
    for name, path in zip(names, paths, strict=True):
        if turn.folders and not any(is_within(path, root) or is_within(root, path) for root in turn.folders):
            raise DefenseClawError(f"{name} is outside {', '.join(turn.folders)}, where {turn.name} ran")
    return turn, paths


def _last_in(data_dir: DataDir, folder: str, names: Sequence[str], *, counts_undo: bool) -> SavedTurn:
    def touched_the_names(undo: SavedTurn) -> bool:
        """One file after another can be undone, without the second command taking back the first."""
        with read_changes(data_dir, undo) as changes:
            return bool(changes.within([_real(name, folder, undo) for name in names]))

    for turn in reversed(turns_in_project(data_dir, folder)):
        if not turn.undoes or (counts_undo and touched_the_names(turn)):
            return turn
    raise DefenseClawError(f"no turn has a checkpoint in {folder}; run this in the project, or give --session")


def _session_named(data_dir: DataDir, start_of_id: str) -> tuple[str, Session | None]:
    try:
        session = sessions_in(data_dir).find(start_of_id)
    except DefenseClawError:
        # An undo is no session on the record, and a managed machine's record is not the user's to read.
        if not turns_of_session(data_dir, start_of_id):
            raise
        return start_of_id, None
    return session.id, session


def _numbered(data_dir: DataDir, session_id: str, session: Session | None, number: int | None) -> SavedTurn:
    recorded = [turn for turn in sessions_in(data_dir).turns(session) if turn.number] if session else []
    ids, last_us = [turn.id for turn in recorded], recorded[-1].totals.first_us if recorded else 0
    # The record can be a moment behind, or have none of this session.
    kept = turns_of_session(data_dir, session_id).values()
    ids += [turn.turn_id for turn in kept if turn.started_ns // 1000 > last_us and turn.turn_id not in ids]
    number = number or len(ids)
    if not 0 < number <= len(ids):
        raise DefenseClawError(f"session {session_id} has no turn {number or 'yet'}; it has had {len(ids)}")
    if turn := saved_turns(data_dir, session_id, {ids[number - 1]: number}).get(ids[number - 1]):
        return turn
    raise DefenseClawError(
        f"turn {number} of session {session_id} has no checkpoint: none was saved, "
        f"or it was dropped for space or after {KEEP_DAYS} days"
    )


def _real(name: str, folder: str, turn: SavedTurn) -> str:
    """Symlinks are followed only as far as the project. From outside it, a relative name starts at its top."""

    def is_inside(path: str) -> bool:
        return any(is_within(path, root) for root in turn.folders)

    path = "/"
    for part in normal(os.path.join(folder, name)).split("/"):
        path = normal(f"{path}/{part}") if is_inside(path) else os.path.realpath(f"{path}/{part}")
    if turn.folders and not is_inside(path) and not is_inside(os.path.realpath(folder)):
        return normal(os.path.join(turn.folders[0], name))
    return path
