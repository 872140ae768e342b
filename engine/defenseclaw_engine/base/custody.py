"""Checks that only root could have put a file where it is."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

_MAX_LINKS = 40


def _fault_of(path: str, status: os.stat_result, owner: int, *, on_the_way: bool) -> str:
    if status.st_uid not in (0, owner):
        return f"{path} belongs to uid {status.st_uid}"
    # In a sticky folder such as /tmp, others can add entries but cannot replace root's.
    is_safe = stat.S_ISLNK(status.st_mode) or (on_the_way and status.st_mode & stat.S_ISVTX)
    return f"{path} can be written by others" if status.st_mode & 0o022 and not is_safe else ""


def fault_on_path(path: Path | str, owner: int = 0) -> str:
    """Empty if every step to the file, through every symlink, belongs to root or `owner` and has no other writer."""
    remaining, at, links = list(reversed(Path(path).parts)), "/", 0
    while remaining:
        step = os.path.normpath(os.path.join(at, remaining.pop()))
        try:
            status = os.lstat(step)
        except OSError as error:
            return f"{step} cannot be checked ({error.strerror})"
        if fault := _fault_of(step, status, owner, on_the_way=bool(remaining)):
            return fault
        if not stat.S_ISLNK(status.st_mode):
            at = step
        elif (links := links + 1) > _MAX_LINKS:
            return f"{step} is a loop of symlinks"
        else:
            remaining += reversed(Path(os.readlink(step)).parts)
    return ""


def faults_in_tree(root: str) -> Iterator[str]:
    yield fault_on_path(root)
    for folder, folders, files in os.walk(root):
        for path in (os.path.join(folder, name) for name in folders + files):
            status = os.lstat(path)
            is_empty_lock = not status.st_size and os.path.basename(path) == ".lock"  # uv leaves one, writable by all
            if stat.S_ISLNK(status.st_mode):
                yield fault_on_path(path)
            elif not is_empty_lock:
                yield _fault_of(path, status, 0, on_the_way=False)
