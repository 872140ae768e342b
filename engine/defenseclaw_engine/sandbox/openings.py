"""The least that must open for a call's writes to work."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from defenseclaw_engine.base.paths import is_within, normal
from defenseclaw_engine.model.verdict import Write
from defenseclaw_engine.sandbox import places
from defenseclaw_engine.sandbox.plan import SandboxPlan, is_in


@dataclass
class Opening:
    # Written in place, and made first if they are missing. Nothing beside them opens.
    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    # Made, replaced or deleted, which takes the folder that they are in.
    names: list[str] = field(default_factory=list)

    @property
    def paths(self) -> list[str]:
        return self.files + self.folders + self.names


def first_missing(path: str) -> str:
    """The path, or the topmost folder above it that does not exist."""
    while not os.path.lexists(folder := os.path.dirname(path)):
        path = folder
    return path


def could_write(path: str) -> bool:
    """Whether the user could, outside."""
    found = first_missing(path)
    return not path.startswith(("/dev/", "/proc/")) and any(
        os.access(at, os.W_OK) for at in (found, os.path.dirname(found))
    )


def opening_for(writes: Iterable[Write], plan: SandboxPlan) -> Opening:
    """Only what the walls alone keep the call from."""
    home, walls = places.home(), {*plan.writable, *plan.read_only}
    around_walls = {folder for path in (*walls, *plan.locked, *plan.hidden) for folder in folders_above(path)} | walls

    def is_stopped(write: Write) -> bool:
        if write.change == "remove" or (write.change == "replace" and not os.path.isdir(write.path)):
            return write.path in around_walls or not (
                plan.is_writable(os.path.dirname(write.path)) and plan.can_open(write.path)
            )
        return not plan.is_writable(write.path)

    every = list(dict.fromkeys(entry for write in writes for entry in _entries(write)))
    named = {path for path, _ in every}
    holding = {folder for path in named for folder in folders_above(path)}
    opening = Opening()
    for path, change in filter(is_stopped, every):
        if is_within(home, path) or not could_write(path):
            continue
        if change == "remove":
            opening.names += [path] * os.path.lexists(path)
        elif os.path.isdir(path):
            # A copy into a folder names that folder too, but needs only the file.
            opening.folders += [path] * (change != "make-folder" and path not in holding and not os.path.islink(path))
        elif not os.path.isdir(folder := os.path.dirname(path)) and folder in named:
            continue
        elif change == "make-folder":
            opening.folders.append(path)
        elif change != "replace" and (os.path.exists(path) or (change == "create" and os.path.isdir(folder))):
            opening.files.append(path)
        elif not is_in(folder, opening.folders):
            opening.names.append(first_missing(path))
    names = dict.fromkeys(opening.names)
    folders = dict.fromkeys(path for path in opening.folders if not is_in(path, names))
    files = dict.fromkeys(path for path in opening.files if not is_in(path, names) and path not in folders)
    return Opening(list(files), list(folders), [name for name in names if not is_in(os.path.dirname(name), names)])


def _entries(write: Write) -> Iterator[Write]:
    """A program may replace a link, or the file that it leads to."""
    if write.change in ("replace", "remove") and "\0" not in write.path:
        folder, name = os.path.split(write.path.rstrip("/") or "/")
        yield write._replace(path=(entry := normal(f"{os.path.realpath(folder)}/{name}")))
        if write.change == "replace" and os.path.islink(entry):
            yield write._replace(path=os.path.realpath(entry))
    elif "\0" not in write.path:
        yield write


def folders_above(path: str) -> Iterator[str]:
    """From the nearest, and without `/`."""
    while path := path.rpartition("/")[0]:
        yield path
