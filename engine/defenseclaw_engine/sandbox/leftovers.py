"""Readies the disk for an opening, and afterwards tidies up and finds what came through it uninvited."""

import fcntl
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.base.files import text_or_nothing
from defenseclaw_engine.sandbox import places
from defenseclaw_engine.sandbox.hooks import GENERATED_HOOKS
from defenseclaw_engine.sandbox.openings import Opening

# No program that writes or touches a file leaves this time on it.
_UNTOUCHED_NS = 10**9


class Opened:
    def __init__(self, opening: Opening) -> None:
        self.opening = opening
        self._made_files: list[str] = []
        # Only what exists can be opened alone.
        for path in opening.folders:
            with suppress(OSError):
                os.makedirs(path)
        for path in opening.files:
            with suppress(OSError):
                Path(path).touch(exist_ok=False)
                os.utime(path, ns=(_UNTOUCHED_NS, _UNTOUCHED_NS))
                self._made_files.append(path)
        self._before = self._watched()

    def end(self) -> list[str]:
        """Call it once the walls have closed. Returns what has appeared or changed, and was not approved."""
        for path in self._made_files:
            with suppress(OSError):
                if (status := os.lstat(path)).st_mtime_ns == _UNTOUCHED_NS and not (status.st_size or _is_held(path)):
                    os.unlink(path)
        approved = set(self.opening.paths)
        # A backup such as `notes.bak` belongs to its file.
        return [
            path
            for path, text in self._watched().items()
            if self._before.get(path) != text and not {path, os.path.splitext(path)[0], path.rstrip("~")} & approved
        ]

    def _watched(self) -> dict[str, str]:
        names = self.opening.names
        # A name that only the command knows stands for any but a hidden one.
        unknown = {os.path.dirname(name) for name in names if name.endswith("/*")}
        found = [
            path
            for folder in set(map(os.path.dirname, names))
            for path in _entries(folder)
            if folder not in unknown or os.path.basename(path).startswith(".")
        ]
        hooks = [path for at in self.opening.folders if at.endswith(GENERATED_HOOKS) for path in _entries(at)]
        watched = dict.fromkeys([*found, *(places.start_up() if self.opening.folders or names else ())], "")
        return watched | {path: text_or_nothing(Path(path)) for path in hooks}


def _is_held(path: str) -> bool:
    """By a job that has yet to write. Linux gives no lease on a file that is open for writing."""
    if sys.platform != "linux":
        return True
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file, suppress(OSError):
        # The usual signal for a broken lease would end the guard, and this one is ignored.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        return False
    return True


def _entries(folder: str) -> list[str]:
    with suppress(OSError):
        return [entry.path for entry in os.scandir(folder)]
    return []
