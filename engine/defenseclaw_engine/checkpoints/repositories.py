"""A `.git` folder is saved with the rest, but only its settings and hooks count as files of the project."""

import re
from collections.abc import Iterable
from typing import Literal

from defenseclaw_engine.checkpoints.tree import Difference

# `updated` is ordinary use: commits, branches, the index. `lost` is deleted, or started afresh.
Fate = Literal["made", "updated", "lost"]
_INSIDE = re.compile(r"(.*?/\.git)(?:/(.*))?", re.DOTALL).fullmatch
_SETTINGS = re.compile(
    r"(?:(?:modules|worktrees)/.+/)?(?:config(?:\.worktree)?|commondir|info/attributes|hooks/.+)"
).fullmatch
_NOT_SETTINGS = re.compile(r"(?:^|/)refs/|\.sample$").search
_OBJECT = re.compile(r"objects/(?:[0-9a-f]{2}/[0-9a-f]+|(pack/pack-.*\.pack))").fullmatch


def split(path: str) -> tuple[str, str]:
    """The git folder that holds a path, if any does, and the rest of the path."""
    found = _INSIDE(path) if "/.git" in path else None
    return (found[1], found[2] or "") if found else ("", "")


def is_setting(difference: Difference) -> bool:
    inner = split(difference.path)[1]
    # It comes and goes with the rest of a worktree's folder.
    if inner.startswith("worktrees/") and inner.endswith("/commondir") and not (difference.old and difference.new):
        return False
    return bool(_SETTINGS(inner)) and not _NOT_SETTINGS(inner)


def fates(differences: Iterable[Difference]) -> dict[str, Fate]:
    found: dict[str, Fate] = {}
    dropped, repacked = set[str](), set[str]()
    for difference in differences:
        path, old, new = difference
        git, inner = split(path)
        was_folder, is_folder = (bool(entry and entry.kind == "folder") for entry in (old, new))
        # A worktree's or a submodule's `.git` is a file like any other.
        if not git or not (inner or was_folder or is_folder):
            continue
        if not inner and was_folder != is_folder:
            found[git] = "made" if is_folder else "lost"
        elif (
            inner in ("HEAD", "objects", "refs")
            and old
            and not (new and new.kind == old.kind and (is_folder or new.size))
        ):
            found[git] = "lost"
        elif inner == "HEAD" and not old:
            found[git] = "made"
        elif not is_setting(difference):
            found.setdefault(git, "updated")
        if stored := _OBJECT(inner):
            (dropped if not new else repacked if stored[1] else set()).add(git)
    # `git gc` also drops objects, but into a new pack.
    return found | dict.fromkeys(dropped - repacked, "lost")
