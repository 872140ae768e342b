"""One agent's sandbox, from its launch to the commands that the editor runs in it."""

import os
import shlex
import shutil
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import quote

from defenseclaw_engine.base.files import write_atomically
from defenseclaw_engine.base.json_values import Json, as_text, objects_in
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.editors import terminal_arguments
from defenseclaw_engine.model.workspace import Workspace
from defenseclaw_engine.sandbox.backend import Backend, Setup, enter_command
from defenseclaw_engine.sandbox.plan import SandboxPlan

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
    def __init__(self, backend: type[Backend], base: SandboxPlan, setup: Setup, client: str) -> None:
        self._make_backend, self._base, self._setup, self._client = backend, base, setup, client
        self.is_complete, self.closes_network = backend.is_complete, setup.proxy_port is not None
        self.plan = self.agents_plan = base
        self.wrapper = setup.folder / "sandbox"
        # The editor shows the command, which a longer wrapper would bury.
        script = f'#!/bin/sh\nexec {shlex.join(enter_command(setup))} "$@"\n'
        write_atomically(self.wrapper, os.fsencode(script), 0o700, is_durable=False)

    def prepare(self, workspaces: Iterable[Workspace], folders: Iterable[str]) -> Backend:
        self.plan = self.agents_plan = self._base.with_workspaces(workspaces).with_folders(folders)
        self._backend = self._make_backend(self.plan, self._setup)
        return self._backend

    def follow(self, workspaces: Iterable[Workspace], folders: Iterable[str], for_a_call: Iterable[str]) -> None:
        plan = replace(
            self._base.with_workspaces(workspaces).with_folders(folders), opened_for_a_call=tuple(for_a_call)
        )
        self._backend.update(plan)
        self.plan, self.agents_plan = plan, plan if self.is_complete else self.agents_plan

    def first_missing(self, path: str) -> str:
        while not os.path.lexists(folder := os.path.dirname(path)):
            path = folder
        return path

    def could_write(self, path: str) -> bool:
        found = self.first_missing(path)
        return not path.startswith(("/dev/", "/proc/")) and any(
            os.access(at, os.W_OK) for at in (found, os.path.dirname(found))
        )

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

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
