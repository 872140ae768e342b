"""How a path is spelled, and where it really leads."""

import glob
import itertools
import os
import re
from urllib.parse import unquote, urlsplit

# Before a path: its last part is not followed.
LINK_ITSELF = "link:"

# No file system takes a longer path, and cutting there bounds the time that a glob can take.
MAX_PATH = 4096
_MAX_GLOB_MATCHES = 200
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
HAS_GLOB = re.compile(r"[*?\[]").search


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


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def real_paths(spelling: str) -> list[str]:
    """Follow symlinks. The path itself comes first, then what it matches as a glob."""
    path = spelling.removeprefix(LINK_ITSELF)
    resolve = os.path.realpath if path == spelling else _real_but_for_its_name
    try:
        matches = list(itertools.islice(glob.iglob(path), _MAX_GLOB_MATCHES)) if HAS_GLOB(path) else []
        return [resolve(match) for match in (path, *matches)]
    except (ValueError, OSError, RecursionError):
        # No file can have this name, though a C program would stop reading it at a zero byte.
        return [normal(path.partition("\0")[0])]


def _real_but_for_its_name(path: str) -> str:
    folder, name = os.path.split(path)
    return normal(os.path.join(os.path.realpath(folder), name))
