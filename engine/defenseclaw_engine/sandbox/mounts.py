"""The mounts that carry out a plan, and the steps from one plan to the next in a running sandbox."""

import os
from contextlib import suppress
from pathlib import PurePath

from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.sandbox.namespaces import Namespaces
from defenseclaw_engine.sandbox.plan import SandboxPlan

# A folder with more entries than this is opened whole for an approved call.
_MAX_NEIGHBOURS = 2000


def mounts_for(plan: SandboxPlan) -> dict[str, bool]:
    """Each path that needs a mount of its own, and whether that is writable."""
    wanted = {path: True for path in plan.writable if plan.is_writable(path)}
    for path in plan.read_only + plan.locked + plan.hidden:
        # A mount is lost when a folder above it is renamed, and a mount point cannot be renamed.
        above = [str(folder) for folder in PurePath(path).parents]
        wanted |= {folder: plan.is_writable(folder) for folder in above if plan.is_writable(os.path.dirname(folder))}
        if path not in plan.hidden and plan.is_writable(os.path.dirname(path)):
            wanted[path] = plan.is_writable(path)
    for path in filter(plan.is_writable, plan.opened_for_a_call):
        if not plan.is_writable(folder := os.path.dirname(path)):
            # Creating, replacing or deleting a name needs its folder, so all its neighbours are walled off instead.
            wanted = dict.fromkeys(_neighbours(folder, plan), False) | wanted | {folder: True}
    return wanted


def _neighbours(folder: str, plan: SandboxPlan) -> list[str]:
    with suppress(OSError):
        found = [entry.path for entry in os.scandir(folder) if not entry.is_symlink()]
        return [path for path in found if not plan.is_writable(path)] if len(found) <= _MAX_NEIGHBOURS else []
    return []


class Mounts:
    def __init__(self, namespaces: Namespaces, at_launch: dict[str, bool]) -> None:
        self._namespaces, self._current = namespaces, dict(at_launch)
        # Those that were made since, and so can be taken away.
        self._added: set[str] = set()

    def change_to(self, plan: SandboxPlan) -> None:
        """Closes before it opens. It also puts back a mount that was lost with a folder that was deleted."""
        wanted = mounts_for(plan)
        unwanted = [path for path in self._added - wanted.keys() if not any(is_within(kept, path) for kept in wanted)]
        wanted = {path: plan.is_writable(path) for path in self._current} | wanted
        self._added |= set(self._namespaces.mount(sorted(wanted.items()), sorted(unwanted, reverse=True)))
        self._added -= set(unwanted)
        self._current = {path: is_writable for path, is_writable in wanted.items() if path not in unwanted}
