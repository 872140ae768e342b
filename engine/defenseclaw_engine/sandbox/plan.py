"""What an agent may write, and what it may not even read. It names no mechanism."""

import functools
import glob
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.files import write_atomically
from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.editors import EDITORS
from defenseclaw_engine.launch.lock import ContractLock
from defenseclaw_engine.launch.protected import installed_code
from defenseclaw_engine.model.workspace import Workspace

Paths = tuple[str, ...]


class _Places(msgspec.Struct):
    temp: list[str]
    # Each with the program that needs it made before it can fill it: "" for all programs, null for none.
    caches: dict[str, str | None]
    cache_variables: list[str]
    # Programs that run outside the sandbox later, and lie in one of the caches.
    installed_tools: list[str]
    start_up: list[str]
    hidden: list[str]


@functools.cache
def _places() -> _Places:
    return msgspec.json.decode(Path(__file__).with_name("places.json").read_bytes(), type=_Places)


@dataclass(frozen=True)
class SandboxPlan:
    """Real paths. Everything that is not named is read-only, and the longest match decides."""

    writable: Paths = ()
    # These open if the user says so.
    read_only: Paths = ()
    # These never do.
    locked: Paths = ()
    hidden: Paths = ()
    # Readable, though in a hidden folder.
    shown: Paths = ()
    # Files and folders that one approved call may write, create, replace or delete. Only these need not exist.
    opened_for_a_call: Paths = ()

    def is_hidden(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self.hidden)

    def can_open(self, path: str) -> bool:
        return not any(is_within(path, folder) for folder in self.locked + self.hidden)

    def is_writable(self, path: str) -> bool:
        opened, closed = (
            max((len(folder) for folder in folders if is_within(path, folder)), default=-1)
            for folders in (self.writable + self.opened_for_a_call, self.read_only)
        )
        return opened >= max(closed, 0) and self.can_open(path)

    def with_workspaces(self, workspaces: Iterable[Workspace]) -> "SandboxPlan":
        folders = [folder for workspace in workspaces for folder in workspace.folders]
        git = [folder for workspace in workspaces for folder in workspace.git_folders]
        # Opening home, or `/`, as a project does not make all of it disposable.
        folders = [folder for folder in folders if not is_within(_home(), folder)]
        hooks = [f"{folder}/hooks" for folder in git]
        for folder in hooks:
            with suppress(OSError):
                os.mkdir(folder)
        hooks += [found for folder in git for found in glob.glob(f"{glob.escape(folder)}/modules/*/hooks")]
        # Code that lies in the open project is being worked on, and so is a `bin` folder there.
        locked, read_only = (
            tuple(path for path in paths if path in _settings() + _start_up() or not _is_in(path, folders))
            for paths in (self.locked, self.read_only)
        )
        writable = self.writable + existing(folders + git)
        return replace(self, writable=writable, read_only=read_only + existing(hooks), locked=locked)

    def with_folders(self, patterns: Iterable[str]) -> "SandboxPlan":
        return replace(self, writable=self.writable + existing(matching(patterns)))


def _home() -> str:
    return os.path.realpath(Path.home())


def gnupg_folder() -> Path:
    return Path(os.environ.get("GNUPGHOME") or "~/.gnupg").expanduser()


def _is_in(path: str, folders: Iterable[str]) -> bool:
    return any(is_within(path, folder) for folder in folders)


def existing(paths: Iterable[str | Path]) -> Paths:
    """Mounting over a missing path would create it."""
    found = (os.path.realpath(os.path.expanduser(path)) for path in paths)
    return tuple(dict.fromkeys(path for path in found if os.path.exists(path)))


def matching(patterns: Iterable[str]) -> list[str]:
    """A pattern that starts with a name matches in any folder, and so names no one place."""
    placed = (os.path.expanduser(pattern.removesuffix("/**")) for pattern in patterns if pattern.startswith(("/", "~")))
    return [path for pattern in placed for path in glob.glob(pattern, include_hidden=True)]


def _settings() -> Paths:
    """With their folders, since editors save by rename, which would undo a wall around the file alone."""
    files = [path for editor in EDITORS.values() for path in editor.locations()]
    return existing(place for path in files for place in (path.parent, path))


def _start_up() -> Paths:
    return existing(_places().start_up)


def make_state_folders(agent_state: Iterable[str]) -> None:
    """A program cannot make its own folder in a home that is read-only."""
    caches = [
        path for path, program in _places().caches.items() if program == "" or (program and shutil.which(program))
    ]
    for path in *caches, *agent_state:
        with suppress(OSError):
            if not path.endswith(".json"):
                os.makedirs(os.path.expanduser(path), 0o700, exist_ok=True)
            elif not os.path.lexists(path):
                write_atomically(Path(path), b"{}\n")


def plan_sandbox(
    data_dir: DataDir, lock: ContractLock, agent_state: Iterable[str], denied_paths: Iterable[str]
) -> SandboxPlan:
    """Before any project is added."""
    places, home = _places(), _home()
    named = [os.environ.get(name, "") for name in ("TMPDIR", *places.cache_variables)]
    named = [folder for folder in existing(filter(os.path.isabs, named)) if not is_within(home, folder)]
    keys = [link for link in Path(home).glob(".ssh/id_*") if link.is_symlink() and link.suffix != ".pub"]
    hidden = existing(
        [
            data_dir.root,
            lock.token_file,
            *places.hidden,
            gnupg_folder() / "private-keys-v1.d",
            *keys,
            *matching(denied_paths),
        ]
    )
    programs = existing([*filter(os.path.isabs, os.get_exec_path()), *matching(places.installed_tools)])
    own_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "defenseclaw")
    return SandboxPlan(
        writable=existing([*places.temp, *places.caches, *named, *agent_state]),
        # A home can lie in the temp folder, as in a container.
        read_only=(home, *_start_up(), *programs),
        locked=_settings()
        + existing([*filter(None, [lock.config_path]), *installed_code(lock), own_cache, gnupg_folder()]),
        hidden=tuple(path for path in hidden if not _is_in(os.path.dirname(path), hidden)),
    )
