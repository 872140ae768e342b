"""What an agent may write, and what it may not even read. It names no mechanism."""

import functools
import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.paths import HAS_GLOB, is_within
from defenseclaw_engine.launch.lock import ContractLock
from defenseclaw_engine.launch.protected import installed_code
from defenseclaw_engine.model.workspace import Workspace, repositories_in
from defenseclaw_engine.sandbox import places
from defenseclaw_engine.sandbox.hooks import hook_folders
from defenseclaw_engine.sandbox.places import Paths, existing, matching, unmoved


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
    # What the user has allowed by name. It need not exist.
    granted: Paths = ()
    # Names that a running call may make, replace or delete, with all that they hold. They need not exist either.
    replaceable: Paths = ()

    @functools.cached_property
    def _states(self) -> dict[str, bool]:
        return dict.fromkeys(self.read_only, False) | dict.fromkeys(self.writable + self.replaceable, True)

    @functools.cached_property
    def _sealed(self) -> set[str]:
        return {*self.locked, *self.hidden}

    def is_hidden(self, path: str) -> bool:
        return is_in(path, self.hidden)

    def can_open(self, path: str) -> bool:
        return not is_in(path, self._sealed)

    def is_writable(self, path: str) -> bool:
        return self._states.get(nearest(path, self._states), False) and self.can_open(path)

    def with_new_places(self) -> "SandboxPlan":
        """Closes what has appeared of the packaged lists."""
        return replace(
            self,
            read_only=_joined(self.read_only, places.start_up()),
            locked=_joined(self.locked, places.editor_settings(), existing([places.gnupg_folder()])),
        ).with_hidden(places.key_stores())

    def with_hidden(self, paths: Iterable[str]) -> "SandboxPlan":
        hidden = dict.fromkeys(filter(os.path.exists, (*self.hidden, *paths)))
        return replace(self, hidden=tuple(path for path in hidden if not is_in(os.path.dirname(path), hidden)))

    def with_workspaces(self, workspaces: Collection[Workspace]) -> "SandboxPlan":
        """With the repositories that they hold today."""
        home = places.home()
        # Opening home, or `/`, as a project does not make all of it disposable.
        folders = [at for each in workspaces for at in unmoved(each.folders) if not is_within(home, at)]
        repositories = repositories_in(folders)
        folders += [tree for trees in repositories.values() for tree in trees if not is_within(home, tree)]
        hooks = [folder for git, trees in repositories.items() for folder in hook_folders(git, trees)]
        # Code that lies in the open project is being worked on, and so is a `bin` folder there.
        inside = {path for path in self.locked + self.read_only if is_in(path, folders)}
        inside -= {*places.editor_settings(), *places.start_up()} if inside else set()
        opened = dict.fromkeys([*folders, *repositories])
        return replace(
            self,
            # A wall between two parts of one project would stop renames, and keep the inner one from being deleted.
            writable=_joined(self.writable, [at for at in opened if not is_in(os.path.dirname(at), opened)]),
            read_only=_joined([path for path in self.read_only if path not in inside], existing(hooks)),
            locked=tuple(path for path in self.locked if path not in inside),
        )

    def with_folders(
        self, patterns: Collection[str], resolve: Callable[[str], str] = os.path.realpath
    ) -> "SandboxPlan":
        named = [path.replace("[[]", "[") for path in places.placed(patterns) if not HAS_GLOB(path.replace("[[]", ""))]
        granted = tuple(map(resolve, _joined(named, matching(patterns))))
        return replace(self, writable=_joined(self.writable, unmoved(granted)), granted=granted)

    def with_read_only(self, files: Iterable[str]) -> "SandboxPlan":
        """Even in an open project. One that the user has allowed by name stays open."""
        closed = [path for path in existing(sorted(files)) if self.is_writable(path) and path not in self.granted]
        return replace(self, read_only=_joined(self.read_only, closed)) if closed else self

    def with_openings(self, in_place: Iterable[str], replaceable: Iterable[str]) -> "SandboxPlan":
        names = dict.fromkeys(replaceable)
        writable, read_only = (
            tuple(path for path in paths if not is_in(path, names))
            for paths in (_joined(self.writable, in_place), self.read_only)
        )
        return replace(self, writable=writable, read_only=read_only, replaceable=tuple(names))


def nearest(path: str, folders: Collection[str]) -> str:
    """The innermost of the folders that holds the path, or is it."""
    while path and path not in folders:
        path = path[: path.rfind("/") or 1] if path != "/" and "/" in path else ""
    return path


def is_in(path: str, folders: Collection[str]) -> bool:
    return bool(nearest(path, folders))


def _joined(*groups: Iterable[str]) -> Paths:
    return tuple(dict.fromkeys(path for group in groups for path in group))


def plan_sandbox(
    data_dir: DataDir, lock: ContractLock, agent_state: Iterable[str], denied_paths: Iterable[str] = ()
) -> SandboxPlan:
    """Before any project is added."""
    listed, home = places.packaged(), places.home()
    named = [os.environ.get(name, "") for name in ("TMPDIR", *listed.cache_variables)]
    named = [folder for folder in existing(filter(os.path.isabs, named)) if not is_within(home, folder)]
    programs = existing([*filter(os.path.isabs, os.get_exec_path()), *matching(listed.installed_tools)])
    own_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "defenseclaw")
    return SandboxPlan(
        writable=existing([*listed.temp, *listed.caches, *named, *agent_state]),
        # A home can lie in the temp folder, as in a container.
        read_only=(home, *programs),
        locked=existing([*filter(None, [lock.config_path]), *installed_code(lock), own_cache]),
        hidden=existing([data_dir.root, lock.token_file, *matching(denied_paths)]),
    ).with_new_places()
