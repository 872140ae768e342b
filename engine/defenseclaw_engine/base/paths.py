"""How a path is spelled, and where it really leads."""

import functools
import glob
import itertools
import os
import re
from collections.abc import Callable, Sized
from urllib.parse import unquote, urlsplit

# Before a path: its last part is not followed.
LINK_ITSELF = "link:"

# No file system takes a longer path, and cutting there bounds the time that a glob can take.
MAX_PATH = 4096
MAX_GLOB_MATCHES = 10_000
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
HAS_GLOB = re.compile(r"[*?\[]").search
# Links that lead somewhere else for each process, so ours say nothing about a command's.
_OWN_STREAMS = ("/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/0", "/dev/fd/1", "/dev/fd/2")


def absolute(spelling: str, cwd: str, home: str) -> str:
    """Expand `file:`, `~` and a relative start. `..` stays, because a symlink before it changes its meaning."""
    if spelling[:1] == "/":
        return spelling
    if spelling[:5].lower() == "file:":
        return unquote(urlsplit(spelling.replace("[", "%5B").replace("]", "%5D")).path) or "/"
    if spelling[:1] == "~":
        user, _, rest = spelling[1:].partition("/")
        return f"{_home_of(user, home)}/{rest}"
    if _DRIVE.match(spelling):
        return spelling[2:].replace("\\", "/")
    return f"{cwd}/{spelling}"


def _home_of(user: str, home: str) -> str:
    if user in ("", os.path.basename(home)):
        return home
    return "/root" if user == "root" else f"/home/{user}"


def normal(path: str) -> str:
    return "/" + os.path.normpath(path).lstrip("/")


def shortened(path: str) -> str:
    """Rules go by where a path starts and by its last names, so it is the middle that is left out."""
    return path if len(path) <= MAX_PATH else path[: MAX_PATH // 2] + path[-MAX_PATH // 2 :]


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def real_paths(spelling: str) -> list[str]:
    """Follow symlinks. The path itself comes first, then what it matches as a glob, up to one past the limit."""
    path = spelling.removeprefix(LINK_ITSELF)
    if "\0" in path:
        # No file can have this name, though a C program would stop reading it at the zero byte.
        return real_paths(spelling.partition("\0")[0])
    if path in _OWN_STREAMS:
        return [path]
    is_followed = path == spelling
    try:
        if not HAS_GLOB(path):
            return [_resolved(path, _real_folder, is_followed)]
        matches, real_folder = itertools.islice(glob.iglob(path), MAX_GLOB_MATCHES + 1), functools.cache(_real_folder)
        return [_resolved(match, real_folder, is_followed) for match in (path, *matches)]
    except (ValueError, OSError, RecursionError):
        return [normal(path)]


def _resolved(path: str, real_folder: Callable[[str], str], is_followed: bool) -> str:
    folder, slash, name = path.rpartition("/")
    real = normal(f"{real_folder(folder + slash)}/{name}")
    return os.path.realpath(real) if is_followed and os.path.islink(real) else real


def _real_folder(folder: str) -> str:
    """Linux resolves a folder that exists several times as fast as `realpath` does."""
    try:
        descriptor = os.open(folder, os.O_PATH)
        try:
            return os.readlink(f"/proc/self/fd/{descriptor}")
        finally:
            os.close(descriptor)
    except (AttributeError, OSError):
        return os.path.realpath(folder)


def has_more_matches(paths: Sized) -> bool:
    """Whether this result of `real_paths` stopped short."""
    return len(paths) > 1 + MAX_GLOB_MATCHES


def abbreviate_home(text: str) -> str:
    return text.replace(os.path.expanduser("~/"), "~/")
