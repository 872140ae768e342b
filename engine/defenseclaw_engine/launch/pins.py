"""Digests of a launcher and its code, cached by file identity so that an unchanged agent costs only `stat` calls."""

import hashlib
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import write_atomically
from defenseclaw_engine.launch.launchers import code_behind
from defenseclaw_engine.launch.lock import Pin

# Written by running the code, so they would always look like drift.
_GENERATED = ("__pycache__", ".cache", ".git", ".DS_Store")
# A file changed this recently could change again without its timestamps moving.
_SETTLED_NS = 50_000_000


class Pinner:
    """Remembers each launcher's pin, so make a new one for each look at the disk."""

    def __init__(self, data_dir: DataDir) -> None:
        self._cache_folder = data_dir.cache
        self._pins: dict[tuple[str, ...], Pin] = {}

    def pin(self, launcher: str, *named: str) -> Pin:
        if (key := (launcher, *named)) not in self._pins:
            if not (os.path.isfile(launcher) and os.access(launcher, os.X_OK)):
                raise DefenseClawError(f"{launcher} is missing or is not an executable file")
            try:
                self._pins[key] = self._compute(launcher, named)
            except OSError as error:
                raise DefenseClawError(f"cannot read {error.filename}: {error.strerror}") from None
        return self._pins[key]

    def _compute(self, launcher: str, named: tuple[str, ...]) -> Pin:
        key = os.fsencode("\0".join([launcher, *named]))
        cache = self._cache_folder / f"digests-{hashlib.sha256(key).hexdigest()[:16]}.json"
        known: dict[str, str] = {}
        with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
            known = msgspec.json.decode(cache.read_bytes(), type=dict[str, str])
        code = code_behind(Path(launcher))
        for path in filter(os.path.isfile, named):
            code.include(code_behind(Path(path)))
        files: dict[str, str] = {}
        current: dict[str, str] = {}
        for path, status in (found for root in dict.fromkeys(code.roots) for found in _files_under(str(root))):
            # ctime cannot be set back, unlike mtime.
            identity = f"{status.st_dev}:{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
            digest = current.get(identity) or known.get(identity) or _digest(path, status)
            files[path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")] = digest
            if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
                current[identity] = digest
        if current != known:
            # A dry run before the first setup has no folder to cache in, and makes none.
            with suppress(OSError):
                write_atomically(cache, msgspec.json.encode(current))
        files = dict(sorted(files.items()))
        return Pin(
            launcher,
            hashlib.sha256(msgspec.json.encode(files)).hexdigest(),
            files,
            sorted(set(code.editable)),
            code.version,
            list(named),
        )


def _files_under(path: str) -> Iterator[tuple[str, os.stat_result]]:
    with suppress(FileNotFoundError):
        status = os.lstat(path)
        if stat.S_ISDIR(status.st_mode):
            for name in os.listdir(path):
                if name not in _GENERATED:
                    yield from _files_under(f"{path}/{name}")
        elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            yield path, os.stat(path) if stat.S_ISLNK(status.st_mode) and os.path.isfile(path) else status


def _digest(path: str, status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return hashlib.sha256(os.fsencode(os.readlink(path))).hexdigest()
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def changed_files(pinned: Pin, actual: Pin) -> list[str]:
    return sorted({path for path, _ in pinned.files.items() ^ actual.files.items()})
