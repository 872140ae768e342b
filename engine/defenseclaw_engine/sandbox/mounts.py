"""The mounts that carry out a plan, and the steps from one plan to the next in a running sandbox."""

import os
from contextlib import suppress

from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.sandbox import ssh
from defenseclaw_engine.sandbox.namespaces import Namespaces
from defenseclaw_engine.sandbox.openings import folders_above
from defenseclaw_engine.sandbox.places import identity
from defenseclaw_engine.sandbox.plan import SandboxPlan, is_in

# Each takes a mount, and the kernel's time grows with the square of their number.
MAX_NEIGHBOURS = 5000
# In the sandbox's own /dev, so that making it leaves nothing on the real disk.
PRIVATE = "/dev/defenseclaw"


def mounts_for(plan: SandboxPlan) -> dict[str, bool]:
    """Each path that needs a mount of its own, and whether that is writable."""
    paths = [path for path in plan.writable if plan.is_writable(path)]
    paths += [path for path in plan.read_only + plan.locked if plan.is_writable(os.path.dirname(path))]
    # A mount is lost when a folder above it is renamed, and a mount point cannot be renamed. Mounting such a folder
    # later would also bury the mounts in it, where they can be neither changed nor taken away.
    paths += [folder for path in (*paths, *plan.hidden) for folder in folders_above(path) if folder != "/dev"]
    wanted = {path: plan.is_writable(path) for path in dict.fromkeys(paths) if not plan.is_hidden(path)}
    for folder in dict.fromkeys(map(os.path.dirname, plan.replaceable)):
        # Creating, replacing or deleting a name needs its folder, so all its neighbours are walled off instead.
        if not plan.is_writable(folder) and plan.can_open(folder) and (entries := entries_of(folder)) is not None:
            neighbours = [path for path in entries if not (plan.is_writable(path) or plan.is_hidden(path))]
            above = {at: plan.is_writable(at) for at in folders_above(folder)}
            wanted = dict.fromkeys(neighbours, False) | above | wanted | {folder: True}
    return wanted


def entries_of(folder: str) -> list[str] | None:
    """None if they cannot all be walled off."""
    with suppress(OSError):
        if folder != "/" and len(names := os.listdir(folder)) <= MAX_NEIGHBOURS:
            return [f"{folder}/{name}" for name in names]
    return None


def kept_in(hidden: str, plan: SandboxPlan) -> tuple[list[tuple[str, str, bool]], dict[str, str]]:
    """What a hidden folder still shows: each source with its place and whether it is writable, and files to make up."""
    kept = [(at, at, False) for at in plan.shown if is_within(at, hidden)]
    if hidden != ssh.folder():
        return kept, {}
    kept += [(file, file, False) for file in ssh.public_files()] + [(file, file, True) for file in ssh.host_lists()]
    # `ssh -i` skips a key that is not there. For one that it cannot read, it turns to the agent.
    kept += [(os.devnull, file, False) for file in ssh.private_keys()]
    return kept, ssh.user_files(PRIVATE) | ssh.missing_public_keys()


class Mounts:
    def __init__(self, namespaces: Namespaces, plan: SandboxPlan) -> None:
        self._namespaces, self._hidden = namespaces, set(plan.hidden)
        self._at_launch, self._added = set(mounts_for(plan)), set[str]()

    def change_to(self, plan: SandboxPlan) -> None:
        """Closes before it opens. It also puts back a mount that was lost with a folder that was deleted."""
        self._hide(plan)
        wanted, replaceable = mounts_for(plan), set(plan.replaceable)
        # Those from the launch hold the agent's working folder and the files that stand in for the system's.
        deleted = {path for path in self._at_launch if is_in(path, replaceable)}
        unwanted = {path for path in (self._added - wanted.keys()) | deleted if not plan.is_hidden(path)}
        self._added |= wanted.keys() - self._at_launch
        others = (self._at_launch | unwanted) - wanted.keys()
        wanted |= {path: plan.is_writable(path) for path in others if not plan.is_hidden(path)}
        self._namespaces.mount(sorted(wanted.items()), sorted(unwanted, reverse=True), sorted(deleted))
        self._added -= unwanted
        self._at_launch -= deleted

    def _hide(self, plan: SandboxPlan) -> None:
        """A cover is lost when the user replaces what is under it, so each is checked."""
        if shown_again := sorted(self._hidden - set(plan.hidden)):
            self._namespaces.uncover([(path, identity(path)) for path in shown_again])
        self._hidden = set(plan.hidden)
        for path in self._namespaces.visible([(path, identity(path)) for path in plan.hidden]):
            if path == ssh.folder():
                ssh.make_host_list()
            self._namespaces.cover(path, *kept_in(path, plan))
