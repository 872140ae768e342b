"""Which of a session's folders are saved, and what in them is left out."""

import functools
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.checkpoints.tree import Entry
from defenseclaw_engine.model.workspace import find_workspace, index_names_folder

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Limit(NamedTuple):
    entries: int
    size: int


PROJECT = Limit(500_000, 4 << 30)
IGNORED_FOLDER = Limit(2_000, 128 << 20)
# For a folder that a turn has made, and for a repository's objects.
BULK_FOLDER = Limit(100_000, 1 << 30)
MAX_FILE_BYTES, MAX_IGNORED_FILE_BYTES = 256 << 20, 64 << 20
# Once half of the project's limit is used, only files up to this size are saved.
SMALL_FILE_BYTES = 1 << 20
MAX_DEPTH = 100

GENERATED, LARGE = "a dependency or build folder", "too large"
_ALWAYS_GENERATED = re.compile(
    r"node_modules|bower_components|__pycache__|\.(?:tox|nox|gradle|terraform|next|nuxt|svelte-kit|turbo|parcel-cache"
    r"|dart_tool|pnpm-store|zig-cache|stack-work|mypy_cache|pytest_cache|ruff_cache)"
).fullmatch
# These can also be someone's source, so git must ignore them too.
_OFTEN_GENERATED = re.compile(
    r"[._]?build|dist|target|out|obj|vendor|deps|Pods|DerivedData|coverage|\.cache|cmake-build-.*"
).fullmatch
_MARKERS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
_GIT_BULK = re.compile(r"/\.git/(?:modules/.+/)?(?:objects|lfs)$").search


def project_folders(named: Iterable[str]) -> tuple[list[str], list[str]]:
    """Those to save, each widened to its git root; and those that are no project, such as home and `/`."""
    real = [os.path.realpath(folder) for folder in named]
    workspace = find_workspace(real)
    # Other worktrees are left out: what changes there during a turn is someone else's work.
    found = dict.fromkeys([*real, *(at for at in workspace.folders if any(is_within(each, at) for each in real))])
    wide = [at for at in found if any(is_within(shared, at) for shared in (workspace.home, *workspace.temp))]
    usable = [at for at in found if at not in wide]
    outermost = [at for at in usable if not any(at != other and is_within(at, other) for other in usable)]
    return sorted(outermost), [at for at in real if at in wide]


class Selection:
    """For one look at one project. `is_in_turn` keeps to what the turn's first checkpoint chose."""

    def __init__(self, root: str, data_dir: DataDir, *, is_in_turn: bool) -> None:
        self._root, self._data_dir, self._is_in_turn = root, os.path.realpath(data_dir.root), is_in_turn
        self._ignore_file = functools.cache(_ignore_file)

    def still_holds(self, folder: Entry, stamp: int) -> bool:
        """Whether a folder that was saved last time need not be considered again."""
        is_small = folder.count <= IGNORED_FOLDER.entries and folder.size <= IGNORED_FOLDER.size
        return self._is_in_turn or (is_small and folder.stamp == stamp)

    def why_not_folder(self, path: str, last: Entry | None, stamp: int) -> str:
        if is_within(path, self._data_dir):
            return "DefenseClaw's own data"
        if path == self._root:
            return ""
        if path.count("/") - self._root.count("/") > MAX_DEPTH:
            return "nested too deeply"
        if last and last.left_out in (GENERATED, LARGE) and self._is_in_turn:
            return last.left_out
        if "/.git/" in f"{path[len(self._root) :]}/":
            return LARGE if _GIT_BULK(path) and _exceeds(path, last, stamp, BULK_FOLDER) else ""
        name = os.path.basename(path)
        if _ALWAYS_GENERATED(name) or any(os.path.lexists(f"{path}/{marker}") for marker in _MARKERS):
            why = GENERATED
        elif self._is_ignored(f"{path}/"):
            why = GENERATED if _OFTEN_GENERATED(name) else LARGE * _exceeds(path, last, stamp, IGNORED_FOLDER)
        else:
            return LARGE * (self._is_in_turn and _exceeds(path, last, stamp, BULK_FOLDER))
        return why if why and not self._is_tracked(path) else ""

    def why_not_file(self, path: str, size: int, size_so_far: int) -> str:
        if size <= SMALL_FILE_BYTES or "/.git/" in path[len(self._root) :]:
            return LARGE * (size > BULK_FOLDER.size)
        is_ignored = size > MAX_IGNORED_FILE_BYTES and self._is_ignored(path)
        return LARGE * (is_ignored or size > MAX_FILE_BYTES or size_so_far + size > PROJECT.size // 2)

    def _folders_above(self, path: str) -> Iterator[str]:
        while path != self._root:
            yield (path := os.path.dirname(path.rstrip("/")))

    def _is_ignored(self, path: str) -> bool:
        for folder in self._folders_above(path):
            if spec := self._ignore_file(folder):
                relative = os.fsencode(path[len(folder) + 1 :]).decode(errors="replace")
                if (verdict := spec.check_file(relative).include) is not None:
                    return verdict
        return False

    def _is_tracked(self, path: str) -> bool:
        """Whether git tracks anything in this folder."""
        for tree in self._folders_above(path):
            if os.path.lexists(git := f"{tree}/.git"):
                with suppress(OSError, ValueError):
                    index = Path(tree, _text(git).removeprefix("gitdir:").strip() or git, "index")
                    return _index_has(index, index.stat().st_ctime_ns, os.fsencode(path[len(tree) + 1 :]))
                return False
        return False


def _text(path: str) -> str:
    with suppress(DefenseClawError):
        return (read_bytes(Path(path)) or b"").decode(errors="replace")
    return ""


def _ignore_file(folder: str) -> "GitIgnoreSpec | None":
    text = f"{_text(f'{folder}/.git/info/exclude')}\n{_text(f'{folder}/.gitignore')}"
    return _compiled(text) if text.strip() else None


@functools.lru_cache(maxsize=256)
def _compiled(text: str) -> "GitIgnoreSpec":
    # Imported here, since a project with no such file never needs it.
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        with suppress(ValueError, re.error):
            return bool(GitIgnoreSpec.from_lines([line], backend="simple"))
        return False

    return GitIgnoreSpec.from_lines(filter(is_valid, text.splitlines()), backend="simple")


@functools.lru_cache(maxsize=1)
def _index(path: Path, _changed: int) -> bytes:
    with suppress(DefenseClawError):
        return read_bytes(path, 256 << 20) or b""
    return b""


@functools.lru_cache(maxsize=1 << 16)
def _index_has(index: Path, changed: int, folder: bytes) -> bool:
    return index_names_folder(_index(index, changed), folder)


def _exceeds(path: str, last: Entry | None, stamp: int, limit: Limit) -> bool:
    if last and last.is_saved_folder:
        return last.count > limit.entries or last.size > limit.size
    if last and last.left_out == LARGE and stamp and last.stamp == stamp:
        return True
    count, size, waiting = 0, 0, [path]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                else:
                    size += entry.stat(follow_symlinks=False).st_size
                if (count := count + 1) >= limit.entries or size > limit.size:
                    return True
    return False
