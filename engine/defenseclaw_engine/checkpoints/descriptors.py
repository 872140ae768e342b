"""Reaches into a project without following a symlink, which an agent could swap in at any moment."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# Passing through a folder needs no right to list it.
_PASSAGE = FOLDER | getattr(os, "O_PATH", 0)


@contextmanager
def parent_of(path: str) -> Iterator[tuple[int, str]]:
    """The folder that holds this real path, and its name there."""
    *folders, name = path.split("/")[1:]
    descriptor = os.open("/", _PASSAGE)
    try:
        for folder in folders:
            outer, descriptor = descriptor, os.open(folder, _PASSAGE, dir_fd=descriptor)
            os.close(outer)
        yield descriptor, name
    except OSError as error:
        error.filename = path
        raise
    finally:
        os.close(descriptor)


def status_of(path: str) -> os.stat_result | None:
    try:
        with parent_of(path) as (folder, name):
            return os.lstat(name, dir_fd=folder)
    except (FileNotFoundError, NotADirectoryError):
        return None
