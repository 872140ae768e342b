"""Waits for files to change, without polling their contents."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import watchfiles

# Catches a change made while the watch was being set up, or in a folder that did not exist then.
_RECHECK_MS = 1000


def _identities(paths: list[Path]) -> list[object]:
    found: list[object] = []
    for path in paths:
        try:
            status = path.stat()
            found.append((path, status.st_ino, status.st_size, status.st_ctime_ns))
        except OSError:
            found.append(path)
    return found


async def changes(paths: Callable[[], list[Path]], stop: asyncio.Event) -> AsyncIterator[None]:
    """Yields at the start, and whenever one of the files has changed and its writer has gone quiet."""
    seen = None
    while not stop.is_set():
        watched = paths()
        # Editors save by rename, so folders are watched; a symlink's target has a folder of its own.
        names = {
            name for path in watched for name in (str(path), os.path.realpath(path) if path.is_symlink() else str(path))
        }
        folders = {folder for name in names for folder in (os.path.dirname(name), name) if os.path.isdir(folder)}
        async for _ in watchfiles.awatch(
            *folders or ["/"],
            watch_filter=lambda _, name, names=names: name in names or os.path.dirname(name) in names,  # type: ignore[misc]
            debounce=400,
            step=100,
            stop_event=stop,
            rust_timeout=_RECHECK_MS,
            yield_on_timeout=True,
            recursive=False,
        ):
            if (now := _identities(paths())) != seen:
                seen = now
                yield
            if paths() != watched:
                break
