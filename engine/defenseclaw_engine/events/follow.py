"""Waits for new events without polling."""

import threading
from collections.abc import Iterator

import watchfiles

from defenseclaw_engine.events.reader import EventReader, Selection
from defenseclaw_engine.events.schema import Stored, wake_file

# Catches a commit made while the watch was being set up, or by a writer that was killed before it could wake us.
_RECHECK_MS = 1000


def commits(reader: EventReader, stop: threading.Event | None = None) -> Iterator[None]:
    """Yields whenever there may be new events."""
    wake = wake_file(reader.path)
    for folder in wake.parent.parent, wake.parent:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for _ in watchfiles.watch(
        wake.parent,
        watch_filter=lambda _, path: path.endswith(wake.name),
        debounce=60,
        step=40,
        stop_event=stop,
        rust_timeout=_RECHECK_MS,
        yield_on_timeout=True,
        recursive=False,
    ):
        yield


def history(reader: EventReader, selection: Selection, limit: int | None, last: int) -> Iterator[Stored]:
    """The newest `limit` events up to `last`, oldest first."""
    return reader.between(0 if limit is None else reader.newest_start(selection, limit, last), last, selection)


def follow(reader: EventReader, selection: Selection, after: int) -> Iterator[Stored]:
    for _ in commits(reader):
        last = reader.id_range().stop - 1
        yield from reader.between(after, last, selection)
        after = last
