"""Replaces a project's files all together or not at all.

The new files are first written beside their places. Then there are only renames, which need no space: the old files
step aside, and the new ones move in. The journal's suffix says how far it got, and whoever finds one finishes the job
or takes it back.
"""

import errno
import hashlib
import os
import sqlite3
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from defenseclaw_engine.base.files import write_atomically
from defenseclaw_engine.checkpoints import turns
from defenseclaw_engine.checkpoints.descriptors import FOLDER, parent_of, status_of
from defenseclaw_engine.checkpoints.messages import dump, load, worker_command
from defenseclaw_engine.checkpoints.scan import PIECE_BYTES, stamp_of
from defenseclaw_engine.checkpoints.store import CheckpointError, Store
from defenseclaw_engine.checkpoints.tree import Difference, Entry, Trees
from defenseclaw_engine.checkpoints.turns import SavedTurn

_STAGING, _SWAPPING, _DONE = ".staging", ".swapping", ".done"
# Runs its arguments if our end of its pipe closes with nothing written, which is what a SIGKILL does.
_WATCHDOG = 'read line || exec "$@"'


class _Step(msgspec.Struct):
    path: str
    old: Entry | None
    new: Entry | None
    # With `.old` or `.new`, where each waits: in the nearest folder above that stays.
    aside: str


class _Journal(msgspec.Struct):
    undo: SavedTurn
    # A folder comes before what it holds.
    steps: list[_Step]
    # The modes of folders, which are kept writable until the end.
    old_modes: dict[str, int]
    new_modes: dict[str, int]


def replace_files(trees: Trees, edits: list[Difference], undo: SavedTurn) -> None:
    """Each edit goes from what is there to what should be. The caller holds the folders."""
    store, journal = trees.store, _planned(edits, undo)
    path = store.folder / f"{undo.session_id}{_STAGING}"
    with _watched(store):
        try:
            write_atomically(path, dump(journal))
            for folder, mode in journal.old_modes.items():
                _set_mode(folder, mode | stat.S_IRWXU)
            for step in journal.steps:
                _stage(trees, step)
            path = path.rename(path.with_suffix(_SWAPPING))
            _swap(journal.steps)
            path = path.rename(path.with_suffix(_DONE))
        except OSError as error:
            raise CheckpointError(
                f"cannot write {error.filename or path}: {error.strerror}; nothing was changed"
            ) from None
        finally:
            for left in store.folder.glob(f"{undo.session_id}.*"):
                _conclude(store, left, journal)


def recover(store: Store) -> None:
    """Waits for any undo that is under way, and concludes any that was killed."""
    for path in list(store.folder.glob("undo-*")):
        with suppress(FileNotFoundError):
            try:
                journal = load(path.read_bytes(), _Journal)
            except ValueError:
                raise CheckpointError(
                    f"{path} is damaged, so an interrupted undo cannot be taken back; move it away"
                ) from None
            with store.holding(journal.undo.folders):
                for left in store.folder.glob(f"{path.stem}.*"):
                    _conclude(store, left, journal)


@contextmanager
def _watched(store: Store) -> Iterator[None]:
    argv, nothing = ["/bin/sh", "-c", _WATCHDOG, "sh", *worker_command(store.data_dir)], subprocess.DEVNULL
    with subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=nothing, stderr=nothing, cwd="/", start_new_session=True
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.communicate(b"\n")


def _planned(edits: list[Difference], undo: SavedTurn) -> _Journal:
    journal = _Journal(undo, [], {}, {})
    moving = {path for path, old, new in edits if not (old and new and old.kind == new.kind == "folder")}
    for number, (path, old, new) in enumerate(edits):
        if new and new.kind == "folder":
            journal.new_modes[path] = new.mode
        if old and old.kind == "folder":
            journal.old_modes[path] = old.mode
        if path not in moving:
            continue
        home = os.path.dirname(path)
        while home in moving:
            home = os.path.dirname(home)
        journal.steps.append(_Step(path, old, new, f"{home}/.defenseclaw-{undo.session_id}-{number}"))
    for home in {os.path.dirname(step.aside) for step in journal.steps} - journal.old_modes.keys():
        if (status := status_of(home)) and not status.st_mode & stat.S_IWUSR:
            journal.old_modes[home] = journal.new_modes[home] = stat.S_IMODE(status.st_mode)
    journal.old_modes = dict(sorted(journal.old_modes.items()))
    return journal


def _stage(trees: Trees, step: _Step) -> None:
    if not (new := step.new):
        return
    try:
        with parent_of(f"{step.aside}.new") as (folder, name):
            if new.kind == "folder":
                os.mkdir(name, 0o700, dir_fd=folder)
            elif new.kind == "link":
                os.symlink(new.content, os.fsencode(name), dir_fd=folder)
            else:
                with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
                    file.writelines(trees.pieces(new))
                    file.flush()
                    os.fchmod(file.fileno(), new.mode)
    except OSError as error:
        error.filename = step.path
        raise


def _swap(steps: list[_Step]) -> None:
    for step in reversed(steps):
        if step.old:
            if not _holds(step.path, step.old):
                raise CheckpointError(f"{step.path} changed just now; nothing was changed, so run this again")
            _move(step.path, f"{step.aside}.old")
    for step in steps:
        if step.new:
            _move(f"{step.aside}.new", step.path)


def _conclude(store: Store, path: Path, journal: _Journal) -> None:
    """Safe to repeat, wherever it was stopped."""
    if path.suffix == _SWAPPING:
        _swap_back(journal.steps)
        path = path.rename(path.with_suffix(_STAGING))
    is_done = path.suffix == _DONE
    for step in journal.steps:
        _remove(f"{step.aside}.{'old' if is_done else 'new'}")
    for folder, mode in sorted((journal.new_modes if is_done else journal.old_modes).items(), reverse=True):
        with suppress(OSError):
            _set_mode(folder, mode)
    if is_done:
        # On a full disk the journal stays, and the next command lists the undo.
        with suppress(sqlite3.OperationalError):
            turns.save(store, journal.undo)
            path.unlink()
    else:
        path.unlink()


def _swap_back(steps: list[_Step]) -> None:
    """A file that someone has written since is theirs, and stays. What it replaced then stays beside it."""
    for step in reversed(steps):
        is_waiting = status_of(f"{step.aside}.new") or (step.old and not status_of(f"{step.aside}.old"))
        if step.new and not is_waiting and _holds(step.path, step.new):
            _move(step.path, f"{step.aside}.new")
    for step in steps:
        with suppress(FileNotFoundError, FileExistsError, NotADirectoryError):
            _move(f"{step.aside}.old", step.path)


def _holds(path: str, entry: Entry) -> bool:
    """A folder must be empty, since it moves without what it holds."""
    with suppress(FileNotFoundError, NotADirectoryError), parent_of(path) as (folder, name):
        status = os.lstat(name, dir_fd=folder)
        if stat.S_ISLNK(status.st_mode):
            return entry.kind == "link" and os.readlink(os.fsencode(name), dir_fd=folder) == entry.content
        if stat.S_ISDIR(status.st_mode):
            return entry.kind == "folder" and not os.listdir(path)
        if entry.kind != "file" or not stat.S_ISREG(status.st_mode) or status.st_size != entry.size:
            return False
        if entry.stamp == stamp_of(status) or entry.left_out:
            return entry.changed_ns == status.st_ctime_ns
        with open(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb") as file:
            return all(hashlib.sha256(file.read(PIECE_BYTES)).digest() == digest for digest in entry.digests)
    return False


def _move(source: str, target: str) -> None:
    with parent_of(source) as (source_folder, source_name), parent_of(target) as (target_folder, target_name):
        with suppress(FileNotFoundError):
            os.lstat(target_name, dir_fd=target_folder)
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
        os.rename(source_name, target_name, src_dir_fd=source_folder, dst_dir_fd=target_folder)


def _remove(path: str) -> None:
    with suppress(OSError), parent_of(path) as (folder, name):
        is_folder = stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode)
        (os.rmdir if is_folder else os.unlink)(name, dir_fd=folder)


def _set_mode(path: str, mode: int) -> None:
    with parent_of(path) as (folder, name):
        try:
            descriptor = os.open(name, FOLDER, dir_fd=folder)
        except PermissionError:
            # Only a real folder gives this error, and one that cannot be opened can only be changed by name.
            return os.chmod(name, mode, dir_fd=folder, follow_symlinks=False)
        try:
            os.fchmod(descriptor, mode)
        finally:
            os.close(descriptor)
    return None
