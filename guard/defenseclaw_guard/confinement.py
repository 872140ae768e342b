"""One agent's sandbox, from its launch to the commands that the editor runs in it."""

import functools
import os
import shlex
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from defenseclaw_engine.base.files import write_atomically
from defenseclaw_engine.base.json_values import Json, as_text, objects_in
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.editors import terminal_arguments
from defenseclaw_engine.model.workspace import Workspace
from defenseclaw_engine.sandbox import openings, places
from defenseclaw_engine.sandbox.backend import Backend, Setup, enter_command
from defenseclaw_engine.sandbox.leftovers import Opened
from defenseclaw_engine.sandbox.openings import Opening
from defenseclaw_engine.sandbox.plan import SandboxPlan, is_in
from defenseclaw_guard.session.wording import inline_code

# These would act on the editor's shell and on our own wrapper, before the walls are up.
_ACT_EARLY = (
    "LD_",
    "DYLD_",
    "BASH_",
    "ENV=",
    "SHELLOPTS=",
    "PS4=",
    "ZDOTDIR=",
    "HOME=",
    "XDG_CONFIG_HOME=",
    "GCONV_PATH=",
    "PATH=",
)


class Confinement:
    first_missing, could_write = staticmethod(openings.first_missing), staticmethod(openings.could_write)
    opening_for, prepare_opening = staticmethod(openings.opening_for), staticmethod(Opened)
    exists, is_folder = staticmethod(os.path.lexists), staticmethod(os.path.isdir)

    def __init__(self, backend: type[Backend], base: SandboxPlan, setup: Setup, client: str, made: list[str]) -> None:
        """`made` are the folders to make again whenever they are gone."""
        self._make_backend, self._base, self._setup, self._client, self._made = backend, base, setup, client, made
        # Where a link led when it was first seen. The agent may be able to point it elsewhere, or to delete it.
        self._resolve = functools.cache(os.path.realpath)
        self._denied: dict[str, set[str]] = {}
        self.is_complete, self.closes_network = backend.is_complete, setup.proxy_port is not None
        self.plan = self.agents_plan = base
        self.wrapper = setup.folder / "sandbox"
        # The editor shows the command, which a longer wrapper would bury.
        script = f'#!/bin/sh\nexec {shlex.join(enter_command(setup))} "$@"\n'
        write_atomically(self.wrapper, os.fsencode(script), 0o700, is_durable=False)

    def prepare(
        self,
        workspaces: Collection[Workspace],
        allowed: Collection[str],
        denied: Iterable[str],
        policy_files: Collection[str],
    ) -> Backend:
        self.plan = self.agents_plan = self._plan_for(workspaces, allowed, denied, policy_files)
        self._backend = self._make_backend(self.plan, self._setup)
        return self._backend

    def follow(
        self,
        workspaces: Collection[Workspace],
        allowed: Collection[str],
        denied: Iterable[str],
        policy_files: Collection[str],
        openings: list[Opening],
    ) -> None:
        names = dict.fromkeys(name for opening in openings for name in opening.names)
        places.make_folders(path for path in self._made if not is_in(path, names))
        plan = self._plan_for(workspaces, allowed, denied, policy_files)
        in_place = places.unmoved(path for opening in openings for path in opening.files + opening.folders)
        self._backend.update(plan.with_openings(in_place, names))
        self.plan, self.agents_plan = plan, plan if self.is_complete else self.agents_plan

    def _plan_for(
        self,
        workspaces: Collection[Workspace],
        allowed: Collection[str],
        denied: Iterable[str],
        policy_files: Collection[str],
    ) -> SandboxPlan:
        self._denied = {
            pattern: self._denied.get(pattern, set()).union(places.existing(places.matching([pattern])))
            for pattern in denied
        }
        self._base = self._base.with_new_places()
        plan = replace(self._base, writable=places.unmoved(self._base.writable))
        plan = plan.with_hidden(sorted(set[str]().union(*self._denied.values())))
        return plan.with_workspaces(workspaces).with_folders(allowed, self._resolve).with_read_only(policy_files)

    def sealed_in(self, opening: Opening) -> str:
        names = set(opening.names)
        inside = (path for path in self.plan.hidden + self.plan.locked if is_in(path, names))
        return next((path for path in (*opening.paths, *inside) if not self.plan.can_open(path)), "")

    def why_closed(self, opening: Opening) -> str:
        if sealed := self.sealed_in(opening):
            return f"The sandbox never opens {inline_code(sealed)}. Do this yourself, outside the agent."
        for folder, name in {os.path.dirname(name): name for name in opening.names}.items():
            if not self.plan.is_writable(folder) and (why := self._backend.why_not_replaceable(name)):
                return f"The sandbox cannot let {inline_code(name)} be made, replaced or deleted. {why}"
        return ""

    def is_lost(self, path: str) -> bool:
        return self._backend.is_lost(path)

    def runs_outside(self, pid: int) -> bool:
        with suppress(OSError):
            # The kernel's own threads have no command line.
            return (line := Path(f"/proc/{pid}/cmdline")).stat().st_uid == os.geteuid() and bool(line.read_bytes())
        return False

    def make_folder(self, path: str) -> None:
        if not os.path.lexists(path):
            os.mkdir(path)

    def terminal_request(self, request: Json) -> Json:
        command, args = as_text(request.get("command")), request.get("args")
        args = list(map(str, args)) if isinstance(args, list) else []
        if args and (" " not in command or os.path.exists(command)):
            argv = [command, *args]
        else:
            argv = [shutil.which("bash") or "/bin/sh", "-c", f"{command} {shlex.join(args)}".rstrip(" ")]
        given = [(f"{item.get('name')}={item.get('value')}", item) for item in objects_in(request.get("env"))]
        early = [setting for setting, _ in given if setting.startswith(_ACT_EARLY)]
        argv = ["/usr/bin/env", *early, *argv] if early or argv[0].startswith("-") else argv
        changed = {"command": str(self.wrapper), "args": argv}
        if terminal_arguments(self._client) != "kept":
            changed = {"command": shlex.quote(str(self.wrapper)), "args": ["--encoded", *map(_encoded, argv)]}
        return request | changed | ({"env": [item for setting, item in given if setting not in early]} if early else {})


def _encoded(word: str) -> str:
    """Means the same whether or not an editor hands it to a shell unquoted."""
    return ":" + quote(to_utf8(word), safe=" /=,:").replace(" ", "+").replace("~", "%7E")
