"""Saves a project as it is now. Only files whose status has changed since the last look are read."""

import errno
import operator
import os
import stat
import time
from contextlib import suppress
from typing import NamedTuple

from defenseclaw_engine.checkpoints import selection
from defenseclaw_engine.checkpoints.descriptors import FOLDER, parent_of
from defenseclaw_engine.checkpoints.store import CheckpointError, Store
from defenseclaw_engine.checkpoints.tree import Entry, Kind, Listing, Snapshot, decode_listing, encode

PIECE_BYTES = 1 << 20
# A second write within one tick of the file system's clock would leave the status as it was.
_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000
_GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_status_key = operator.attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")


class TooLarge(CheckpointError):
    pass


class _Summary(NamedTuple):
    """As much of a listing as it takes to see that its folder is unchanged."""

    file_names: bytes
    files_stamp: int
    file_count: int
    files_size: int
    # Folders, and what is left out.
    others: list[tuple[bytes, str, Entry]]


# By the digest of the listing. Keeping this between scans saves reading the listings again.
Summaries = dict[bytes, _Summary]


class Scanner:
    def __init__(self, store: Store, root: str, *, is_in_turn: bool, known: Summaries | None = None) -> None:
        self._store, self._root, self._known = store, root, known or {}
        self._selection = selection.Selection(root, store.data_dir, is_in_turn=is_in_turn)
        self._is_in_turn, self._started_ns = is_in_turn, time.time_ns()
        self._count = self._size = 0
        self.summaries: Summaries = {}

    def scan(self, path: str, last: Entry | None) -> Entry | None:
        with suppress(FileNotFoundError, NotADirectoryError), parent_of(path) as (folder, name):
            return self._entry(folder, os.fsencode(name), path, last)
        return None

    def count_first(self) -> None:
        """Refuses a huge project from its names alone, before anything in it is copied."""
        count, waiting = 0, [self._root]
        while waiting:
            with suppress(OSError), os.scandir(waiting.pop()) as listing:
                entries = list(listing)
                folders = (entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
                waiting += [path for path in folders if not self._selection.why_not_folder(path, None, 0)]
                self._check(count := count + len(entries), 0)

    def _entry(self, folder: int, name: bytes, path: str, last: Entry | None) -> Entry | None:
        """None for what has gone meanwhile, and for pipes, sockets and devices."""
        kind: Kind = "file"
        status = None
        try:
            status = os.lstat(name, dir_fd=folder)
            if stat.S_ISDIR(status.st_mode):
                kind = "folder"
                return self._folder(folder, name, path, status, last if last and last.kind == kind else None)
            if last and last.kind != "folder" and not last.left_out and last.stamp == stamp_of(status):
                entry: Entry | None = last
            elif stat.S_ISLNK(status.st_mode):
                entry = self._made("link", status, os.readlink(name, dir_fd=folder))
            else:
                entry = self._file(folder, name, path, status, last) if stat.S_ISREG(status.st_mode) else None
        except OSError as error:
            if error.errno in _GONE:
                return None
            if error.errno not in (errno.EACCES, errno.EPERM) or not status:
                raise
            return self._made(kind, status, left_out="not readable")
        self._add(1, entry.size if entry and not entry.left_out else 0)
        return entry

    def _file(self, folder: int, name: bytes, path: str, status: os.stat_result, last: Entry | None) -> Entry | None:
        was_saved = self._is_in_turn and last and not last.left_out
        if why := self._selection.why_not_file(path, status.st_size, 0 if was_saved else self._size):
            return self._made("file", status, left_out=why)
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                return None
            digests, left = [], status.st_size
            while left and (piece := os.read(descriptor, min(left, PIECE_BYTES))):
                digests.append(self._store.put(piece))
                left -= len(piece)
        finally:
            os.close(descriptor)
        return self._made("file", status, b"".join(digests))

    def _folder(self, parent: int, name: bytes, path: str, status: os.stat_result, last: Entry | None) -> Entry:
        stamp, saved = stamp_of(status), last if last and not last.left_out else None
        is_settled = saved and self._selection.still_holds(saved, stamp)
        if not is_settled and (why := self._selection.why_not_folder(path, last, stamp)):
            return self._made("folder", status, left_out=why)
        descriptor = os.open(name, FOLDER, dir_fd=parent)
        try:
            self._add(1, 0)
            others = (
                self._others_if_only_they_changed(descriptor, path, saved) if saved and saved.stamp == stamp else None
            )
            if saved and others == {}:
                return saved
            listing = decode_listing(self._store.get(saved.content)) if saved else Listing({})
            if others:
                listing.entries = {name: entry for name, entry in (listing.entries | others).items() if entry}
            else:
                listing = self._listed(descriptor, path, listing.entries)
        finally:
            os.close(descriptor)
        self.summaries[digest := self._store.put(encode(listing))] = _summary_of(listing)
        inside = [entry for entry in listing.entries.values() if not entry.left_out]
        size, count = sum(entry.size for entry in inside), 1 + sum(entry.count for entry in inside)
        return Entry(
            "folder", stat.S_IMODE(status.st_mode), digest, size, count, self._trusted(status), status.st_ctime_ns
        )

    def _others_if_only_they_changed(self, folder: int, path: str, last: Entry) -> dict[bytes, Entry | None] | None:
        """Nearly all of a checkpoint's time is spent here, on folders in which nothing has happened."""
        summary = self._known.get(last.content) or _summary_of(decode_listing(self._store.get(last.content)))
        # git never rewrites an object in place, and there can be as many as there are files.
        if summary.file_names and not (path[-16:-2] == "/.git/objects/" and summary.files_stamp):
            lstat, names = os.lstat, summary.file_names.split(b"/")
            try:
                if (
                    hash(tuple([hash(_status_key(lstat(name, dir_fd=folder))) for name in names]))
                    != summary.files_stamp
                ):
                    return None
            except OSError:
                return None
        self._add(summary.file_count, summary.files_size)
        self.summaries[last.content], changed = summary, {}
        for name, text, entry in summary.others:
            if (found := self._entry(folder, name, f"{path}/{text}", entry)) is not entry and found != entry:
                if not found or (found.kind != "folder" and not found.left_out):
                    # It joins the saved files, whose stamp must be made anew.
                    return None
                changed[name] = found
        return dict(changed)

    def _listed(self, folder: int, path: str, last: dict[bytes, Entry]) -> Listing:
        entries = {}
        for text in sorted(os.listdir(folder)):
            if entry := self._entry(folder, name := os.fsencode(text), f"{path}/{text}", last.get(name)):
                entries[name] = entry
        stamps = tuple(entry.stamp for entry in _saved_files(entries).values())
        return Listing(entries, hash(stamps) if all(stamps) else 0)

    def _made(self, kind: Kind, status: os.stat_result, content: bytes = b"", left_out: str = "") -> Entry:
        mode, size = 0 if kind == "link" else stat.S_IMODE(status.st_mode), 0 if kind == "folder" else status.st_size
        return Entry(kind, mode, content, size, 1, self._trusted(status), status.st_ctime_ns, left_out)

    def _trusted(self, status: os.stat_result) -> int:
        tick = _TICK_NS if status.st_ctime_ns % 10_000_000 else _COARSE_TICK_NS
        return stamp_of(status) if status.st_ctime_ns < self._started_ns - tick else 0

    def _add(self, count: int, size: int) -> None:
        self._count += count
        self._size += size
        self._check(self._count, self._size)

    def _check(self, count: int, size: int) -> None:
        limit, allowance = selection.PROJECT, 2 if self._is_in_turn else 1
        if count > limit.entries * allowance or size > limit.size * allowance:
            raise TooLarge(
                f"{self._root} holds more than the limit of {limit.entries:,} files or {limit.size >> 30} GiB"
            )


def stamp_of(status: os.stat_result) -> int:
    return hash(_status_key(status))


def _saved_files(entries: dict[bytes, Entry]) -> dict[bytes, Entry]:
    return {name: entry for name, entry in entries.items() if entry.kind != "folder" and not entry.left_out}


def _summary_of(listing: Listing) -> _Summary:
    files = _saved_files(listing.entries)
    others = [(name, os.fsdecode(name), entry) for name, entry in listing.entries.items() if name not in files]
    return _Summary(
        b"/".join(files), listing.files_stamp, len(files), sum(file.size for file in files.values()), others
    )


def look_again(store: Store, last: Snapshot) -> Snapshot:
    """The same folders as they are now, leaving out only what `last` did."""
    return {root: Scanner(store, root, is_in_turn=True).scan(root, last[root]) for root in last}
