"""Puts the agent, and the commands that the editor runs for it, inside the sandbox."""

import os
import shlex
import shutil
from pathlib import Path
from urllib.parse import quote

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes, write_atomically
from defenseclaw_engine.base.json_values import Json, as_text, objects_in
from defenseclaw_engine.base.text import to_utf8
from defenseclaw_engine.channel.messages import GuardSettings
from defenseclaw_engine.editors import terminal_arguments
from defenseclaw_engine.launch.lock import ContractLock
from defenseclaw_engine.sandbox.backend import BACKEND
from defenseclaw_engine.sandbox.plan import plan_sandbox

# These would act on the editor's shell and on bubblewrap itself, before the sandbox is up.
_ACT_EARLY = (
    "LD_",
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
_ENCODED = "--encoded"
_DECODE = f"""\
if [ "$1" = {_ENCODED} ]; then
  shift; words=()
  for word; do word=${{word#:}}; word=${{word//+/ }}; printf -v word %b "${{word//\\%/\\\\x}}"; words+=("$word"); done
  set -- "${{words[@]}}"
fi
"""


def _encoded(word: str) -> str:
    """Means the same whether or not an editor hands it to a shell unquoted."""
    return ":" + quote(to_utf8(word), safe=" /=,:").replace(" ", "+").replace("~", "%7E")


class Sandbox:
    def __init__(self, data_dir: DataDir, lock: ContractLock, settings: GuardSettings) -> None:
        self._data_dir, self._lock, self._denied = data_dir, lock, settings.denied_paths
        # Read once: the folder may be deleted and made again while the agent runs.
        self._project = Path.cwd()

    @classmethod
    def under(cls, settings: GuardSettings, data_dir: DataDir, lock: ContractLock) -> "Sandbox | None":
        if settings.sandbox == "never":
            return None
        if why := BACKEND.why_unavailable():
            if settings.sandbox == "required":
                raise DefenseClawError(f"profile '{settings.profile}' has `sandbox: required`, and {why}")
            return None
        return cls(data_dir, lock, settings)

    def _command(self, *, own_processes: bool) -> list[str]:
        plan = plan_sandbox(self._data_dir, self._lock, self._denied, self._project)
        return BACKEND.command(plan, own_processes=own_processes)

    def around_agent(self, argv: list[str]) -> list[str]:
        return [*self._command(own_processes=True), "--", *argv]

    def around_terminal(self, request: Json) -> Json:
        """Commands share the machine's process ids, so that one can stop the server that another started."""
        command, args = as_text(request.get("command")), request.get("args")
        args = list(map(str, args)) if isinstance(args, list) else []
        if args and (" " not in command or os.path.exists(command)):
            argv = [command, *args]
        else:
            argv = [shutil.which("bash") or "/bin/sh", "-c", f"{command} {shlex.join(args)}".rstrip(" ")]
        given = [(f"{item.get('name')}={item.get('value')}", item) for item in objects_in(request.get("env"))]
        early = [setting for setting, _ in given if setting.startswith(_ACT_EARLY)]
        argv = ["/usr/bin/env", *early, *argv] if early else argv
        changed = {"command": str(self._script()), "args": argv}
        if terminal_arguments(self._lock.client) != "kept":
            changed = {"command": shlex.quote(str(self._script())), "args": [_ENCODED, *map(_encoded, argv)]}
        return request | changed | ({"env": [item for setting, item in given if setting not in early]} if early else {})

    def _script(self) -> Path:
        """The editor shows the command, which a screenful of mounts would bury."""
        path = self._data_dir.root / f"sandbox-{self._lock.client}-{self._lock.agent}"
        # Root has no user namespace to stop it from reaching the real files through another process's /proc entry.
        command = self._command(own_processes=os.geteuid() == 0)
        script = os.fsencode(f'#!{shutil.which("bash")} -p\n{_DECODE}exec {shlex.join(command)} -- "$@"\n')
        if read_bytes(path) != script:
            write_atomically(path, script, 0o700)
        return path
