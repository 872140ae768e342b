"""The one way in which files are changed: all or nothing, even if the process is killed midway.

A plan reads and writes through a Draft. Committing journals each file's old and new bytes, replaces the files one
by one, and deletes the journal. Whoever finds a journal later rolls it back.
"""

import difflib
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import (
    MAX_SETTINGS_BYTES,
    PRIVATE,
    file_lock,
    not_utf8,
    overwrite,
    read_bytes,
    staging_path,
    write_atomically,
)

Result = TypeVar("Result")

_ATTEMPTS = 3
_LOCK_SECONDS = 60
_ANY_SIZE = 1 << 30


class Change(msgspec.Struct):
    """None is a file that does not exist."""

    path: str
    old: bytes | None
    new: bytes | None
    mode: int
    new_folders: list[str]


class Journal(msgspec.Struct):
    changes: list[Change]
    version: Literal[1] = 1


class _EditedMeanwhile(Exception):
    pass


class Draft:
    def __init__(self, data_dir: DataDir) -> None:
        self.data_dir = data_dir
        self._old: dict[Path, bytes | None] = {}
        self._new: dict[Path, bytes | None] = {}
        self._modes: dict[Path, int] = {}

    def read(self, path: Path, limit: int = MAX_SETTINGS_BYTES) -> bytes | None:
        # Working on a symlink's target leaves the link in place.
        real = Path(os.path.realpath(path))
        if real not in self._old:
            self._old[real] = read_bytes(path, limit)
        return self._new.get(real, self._old[real])

    def write(self, path: Path, data: bytes | None, mode: int | None = None) -> None:
        """None deletes. Without `mode`, a file keeps its own, and a new one is private."""
        self.read(path, _ANY_SIZE)
        real = Path(os.path.realpath(path))
        self._new[real] = data
        if mode is not None:
            self._modes[real] = mode

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Forget what the block wrote if it fails, so that one part of a plan can be skipped."""
        before = dict(self._new)
        try:
            yield
        except DefenseClawError:
            self._new = before
            raise

    def written(self, pattern: str) -> list[Path]:
        return [path for path in self._new if path.match(pattern)]

    def changes(self) -> list[Change]:
        found = []
        for path, new in self._new.items():
            old = self._old[path]
            old_mode = PRIVATE if old is None else stat.S_IMODE(path.stat().st_mode)
            mode = self._modes.get(path, old_mode)
            if (new, mode) == (old, old_mode):
                continue
            if old is not None and path not in self._modes and not (old_mode & 0o200 and os.access(path, os.W_OK)):
                raise DefenseClawError(f"{path} is read-only; make it writable, then run this again")
            found.append(Change(str(path), old, new, mode, [str(at) for at in path.parents if not at.exists()]))
        return found

    def diff(self) -> str:
        """Our own locks and tokens are named but not shown."""
        lines = []
        for change in self.changes():
            if Path(change.path).is_relative_to(os.path.realpath(self.data_dir.acp)):
                verb = "create" if change.old is None else "delete" if change.new is None else "update"
                lines.append(f"{verb} {change.path}")
            else:
                old, new = ((data or b"").decode(errors="replace").splitlines() for data in (change.old, change.new))
                # No context: a neighbouring line may hold an API key.
                lines += difflib.unified_diff(old, new, change.path, change.path, lineterm="", n=0)
        return "\n".join(lines)


def preview(data_dir: DataDir, plan: Callable[[Draft], Result]) -> tuple[Result, str]:
    """What `commit` would return, and its diff. Nothing is written."""
    recover(data_dir)
    draft = Draft(data_dir)
    return _run(plan, draft), draft.diff()


def commit(data_dir: DataDir, plan: Callable[[Draft], Result]) -> Result:
    """Run the plan and write its files. If the editor saves one of them meanwhile, the plan runs again."""
    with _exclusive(data_dir):
        for _ in range(_ATTEMPTS):
            draft = Draft(data_dir)
            result = _run(plan, draft)
            try:
                _apply(data_dir, draft.changes())
            except _EditedMeanwhile as edited:
                busy = edited
            else:
                return result
    raise DefenseClawError(f"{busy} keeps changing; nothing was written, so close its editor and run this again")


def recover(data_dir: DataDir) -> None:
    """Wait for a transaction that is under way, or roll back one that was killed."""
    if os.path.exists(data_dir.journal):
        with _exclusive(data_dir):
            pass


def _run(plan: Callable[[Draft], Result], draft: Draft) -> Result:
    try:
        return plan(draft)
    except UnicodeEncodeError as error:
        raise not_utf8(error) from None


@contextmanager
def _exclusive(data_dir: DataDir) -> Iterator[None]:
    data_dir.create()
    try:
        with file_lock(data_dir.root / "transaction.lock", _LOCK_SECONDS):
            _roll_back(data_dir)
            yield
    except TimeoutError:
        raise DefenseClawError("another defenseclaw command is still changing files; try again") from None
    except OSError as error:
        raise DefenseClawError(f"cannot write {error.filename or data_dir.root}: {error.strerror or error}") from None


def _apply(data_dir: DataDir, changes: list[Change]) -> None:
    if not changes:
        return
    _put(data_dir.journal, msgspec.json.encode(Journal(changes)), PRIVATE)
    try:
        for change in changes:
            _put(Path(change.path), change.new, change.mode, expected=change)
        data_dir.journal.unlink()
    except BaseException:
        _roll_back(data_dir)
        raise


def _roll_back(data_dir: DataDir) -> None:
    if (journal := read_bytes(data_dir.journal, _ANY_SIZE)) is None:
        return
    try:
        changes = msgspec.json.decode(journal, type=Journal).changes
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise DefenseClawError(
            f"{data_dir.journal} is damaged or from a newer release, so an interrupted change cannot be undone; "
            "move it away, then check the bindings with `defenseclaw acp verify`"
        ) from None
    for change in reversed(changes):
        path = Path(change.path)
        with suppress(OSError):
            staging_path(path).unlink()
        # A file that holds neither version was saved by its editor since, and is theirs.
        if (now := read_bytes(path, _ANY_SIZE)) == change.new or _is_half_written(now, change):
            _put(path, change.old, change.mode)
        for folder in change.new_folders:
            with suppress(OSError):
                os.rmdir(folder)
    data_dir.journal.unlink()


def _is_half_written(now: bytes | None, change: Change) -> bool:
    """An overwrite that was cut short leaves the start of one version and the rest of the other."""
    if now is None or change.old is None or change.new is None or now == change.old:
        return False
    versions = (change.new, change.old), (change.old, change.new)
    cuts = ((len(os.path.commonprefix([now, written])), replaced) for written, replaced in versions)  # noqa: RUF071
    return _has_other_names(Path(change.path)) and any(cut and now[cut:] == rest[cut:] for cut, rest in cuts)


def _has_other_names(path: Path) -> bool:
    return path.exists() and path.stat().st_nlink > 1


def _put(path: Path, data: bytes | None, mode: int, expected: Change | None = None) -> None:
    def require_unchanged() -> None:
        if expected and read_bytes(path, _ANY_SIZE) != expected.old:
            raise _EditedMeanwhile(path)

    try:
        if data is None:
            require_unchanged()
            path.unlink(missing_ok=True)
        elif _has_other_names(path) and stat.S_IMODE(path.stat().st_mode) == mode:
            # A swap would leave the file's other hard links with the old text.
            require_unchanged()
            overwrite(path, data)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            staging_path(path).unlink(missing_ok=True)
            write_atomically(path, data, mode, staged=staging_path(path), last_check=require_unchanged)
    except OSError as error:
        raise DefenseClawError(f"cannot write {path}: {error.strerror or error}; nothing was changed") from None
