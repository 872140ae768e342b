"""The packaged lists of places, and where they are on this machine."""

import functools
import glob
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from defenseclaw_engine.editors import EDITORS

Paths = tuple[str, ...]


class Places(msgspec.Struct):
    temp: list[str]
    # Each with the program that needs it made before it can fill it: "" for all programs, null for none.
    caches: dict[str, str | None]
    cache_variables: list[str]
    # Programs that run outside the sandbox later, and lie in one of the caches.
    installed_tools: list[str]
    start_up: list[str]
    hidden: list[str]


@functools.cache
def packaged() -> Places:
    return msgspec.json.decode(Path(__file__).with_name("places.json").read_bytes(), type=Places)


def home() -> str:
    return os.path.realpath(Path.home())


def gnupg_folder() -> Path:
    return Path(os.environ.get("GNUPGHOME") or "~/.gnupg").expanduser()


def existing(paths: Iterable[str | Path]) -> Paths:
    """As real paths. Mounting over a missing path would create it."""
    return tuple(dict.fromkeys(map(os.path.realpath, filter(os.path.exists, map(os.path.expanduser, paths)))))


def unmoved(paths: Iterable[str]) -> Paths:
    """Those of these real paths that exist, and that no symlink has since led elsewhere."""
    return tuple(path for path in dict.fromkeys(paths) if os.path.exists(path) and os.path.realpath(path) == path)


def identity(path: str) -> tuple[int, ...]:
    """Differs once another file has taken this name."""
    with suppress(OSError):
        return (status := os.lstat(path)).st_dev, status.st_ino
    return ()


def placed(patterns: Iterable[str]) -> list[str]:
    """A pattern that starts with a name matches in any folder, and so names no one place."""
    return [os.path.expanduser(pattern.removesuffix("/**")) for pattern in patterns if pattern.startswith(("/", "~"))]


def matching(patterns: Iterable[str]) -> list[str]:
    return [path for pattern in placed(patterns) for path in glob.glob(pattern, include_hidden=True)]


def editor_settings() -> Paths:
    """With their folders, since editors save by rename, which would undo a wall around the file alone."""
    files = [path for editor in EDITORS.values() for path in editor.locations()]
    return existing(place for path in files for place in (path.parent, path))


def start_up() -> Paths:
    return existing(packaged().start_up)


def key_stores() -> Paths:
    keys = [link for link in Path.home().glob(".ssh/id_*") if link.is_symlink() and link.suffix != ".pub"]
    return existing([*packaged().hidden, gnupg_folder() / "private-keys-v1.d", *keys])


def state_folders(agent_state: Iterable[str]) -> list[str]:
    """A program cannot make its own folder in a home that is read-only, so these are made for it."""
    caches = [
        path for path, program in packaged().caches.items() if program == "" or (program and shutil.which(program))
    ]
    return [os.path.realpath(os.path.expanduser(path)) for path in (*caches, *agent_state)]


def make_folders(paths: Iterable[str]) -> None:
    for path in paths:
        with suppress(OSError):
            if not os.path.lexists(path) and os.path.realpath(path) == path:
                os.makedirs(path, 0o700)
