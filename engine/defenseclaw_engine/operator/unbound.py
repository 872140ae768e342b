"""Our own entries that no lock here stands behind, as when a settings file is synced from another machine."""

import os
from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.agents.recognise import GuardLaunch, guard_launch
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.editors.settings import Entry
from defenseclaw_engine.editors.shared_entry import MachineLaunch
from defenseclaw_engine.launch.command_line import Launch
from defenseclaw_engine.launch.lock import ContractLock, read_lock
from defenseclaw_engine.operator.consent import is_agent_name


def guarded_agent(entry: Entry) -> str | None:
    """A file that is merely named like the guard is not enough: the lock must exist and name that very file."""
    if entry.type == "custom" and (guard := guard_launch(entry.argv)):
        with suppress(DefenseClawError):
            lock = read_lock(guard.launch.contract_lock)
            pinned = [found.command for known in lock.entries if (found := guard_launch(known.argv))]
            if guard.command in [*pinned, [lock.guard_pin.path]]:
                return lock.agent
    return None


def unbound_launch(entry: Entry) -> GuardLaunch | None:
    guard = guard_launch(entry.argv) if entry.type == "custom" else None
    return guard if guard and is_agent_name(guard.launch.agent) and not guarded_agent(entry) else None


def in_this_home(word: str, theirs: Launch) -> str:
    """For a path in the other machine's home that is missing here, the same place in this home, if that exists."""
    path, their_home = Path(word), theirs.data_dir.root.parent
    if os.path.exists(word) or not path.is_relative_to(their_home):
        return word
    return str(ours) if os.path.exists(ours := Path.home() / path.relative_to(their_home)) else word


def files_of(lock: ContractLock, lock_path: Path) -> tuple[str, ...]:
    return lock.guard_pin.path, str(lock_path), lock.agent_pin.path


def with_other_machines(entry: Entry | None, own: MachineLaunch, former: tuple[str, ...]) -> list[MachineLaunch]:
    """This machine's launch, among those that the entry has for others. `former` is what its last lock named."""
    launches = _launches_of(entry) if entry else []
    is_own = [launch.files == former or _would_run_here(launch, own) for launch in launches]
    others = [launch for launch, dropped in zip(launches, is_own, strict=True) if not dropped]
    # It keeps its place, so that pinning again leaves a synced file as it is.
    others.insert(is_own.index(True) if any(is_own) else 0, own)
    return others


def _launches_of(entry: Entry) -> list[MachineLaunch]:
    if entry.machines or not (guard := guard_launch(entry.argv)):
        return entry.machines
    files = guard.command[-1], str(guard.launch.contract_lock), guard.launch.agent_argv[0]
    return [MachineLaunch(files, entry.argv)] if all(map(os.path.isabs, files)) else []


def _would_run_here(launch: MachineLaunch, own: MachineLaunch) -> bool:
    return all(file in own.files or os.path.exists(file) for file in launch.files)
