"""The sandbox as Linux namespaces. Its walls can move while the agent runs."""

import glob
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import text_or_nothing
from defenseclaw_engine.sandbox import ssh
from defenseclaw_engine.sandbox.backend import Setup, Spawn, write_entry
from defenseclaw_engine.sandbox.mounts import MAX_NEIGHBOURS, PRIVATE, Mounts, entries_of, kept_in, mounts_for
from defenseclaw_engine.sandbox.namespaces import Namespaces
from defenseclaw_engine.sandbox.places import existing
from defenseclaw_engine.sandbox.plan import SandboxPlan
from defenseclaw_engine.sandbox.remedies import SYSTEM_PATH, remedy_for_bubblewrap

# By their numbers. Root keeps its other powers, which package managers need.
_ESCAPES = {
    2: "DAC_READ_SEARCH", 12: "NET_ADMIN", 16: "SYS_MODULE", 17: "SYS_RAWIO", 19: "SYS_PTRACE", 21: "SYS_ADMIN",
    22: "SYS_BOOT", 27: "MKNOD",
}  # fmt: skip
# The sandbox has a /dev of its own, without disks and without the user's terminals.
_DEVICES = "dri nvidia* kfd dxg kvm fuse snd bus/usb ttyUSB* ttyACM* video*"
# These would look a name up for the sandbox, and a name can carry data out.
_RESOLVERS = ("/run/systemd/resolve/io.systemd.Resolve", "/run/nscd/socket")


class Bubblewrap:
    name: ClassVar[str] = "bubblewrap"
    is_complete: ClassVar[bool] = True
    gaps: ClassVar[tuple[str, ...]] = ()

    def __init__(self, plan: SandboxPlan, setup: Setup) -> None:
        if not (program := shutil.which("bwrap", path=SYSTEM_PATH)):
            raise DefenseClawError("bubblewrap is not installed")
        self._program, self._plan, self._setup = program, plan, setup
        self._gate: int | None = None
        self.namespaces = Namespaces()

    @staticmethod
    def explain(fault: str) -> str:
        cause = remedy.cause if (remedy := remedy_for_bubblewrap()) else f"bubblewrap does not work here ({fault})"
        return f"{cause}; `defenseclaw doctor` has the fix"

    def start(self, argv: list[str], spawn: Spawn) -> None:
        (info, info_end), (gate_end, self._gate) = os.pipe(), os.pipe()
        with open(info, "rb") as report:
            try:
                options = [
                    *self._options(mounts_for(self._plan)),
                    "--info-fd",
                    str(info_end),
                    "--block-fd",
                    str(gate_end),
                ]
                spawn([self._program, *options, "--", *argv], [info_end, gate_end])
            finally:
                os.close(info_end)
                os.close(gate_end)
            if not (said := report.read()):
                raise DefenseClawError("bubblewrap did not start; its message is in the editor's log")
        pid = json.loads(said)["child-pid"]
        self.namespaces.join(pid)
        self._mounts = Mounts(self.namespaces, self._plan)
        dropped = list(_ESCAPES) if os.geteuid() == 0 else []
        write_entry(self._setup, pid=pid, identity=os.stat(f"/proc/{pid}/ns/pid").st_ino, dropped=dropped)

    def release(self) -> None:
        if self._gate is not None:
            os.close(self._gate)
        self._gate = None

    def why_not_replaceable(self, name: str) -> str:
        if entries_of(os.path.dirname(name)) is not None:
            return ""
        return f"Its neighbours cannot be kept safe in a folder that cannot be listed, or has over {MAX_NEIGHBOURS:,}."

    def is_lost(self, path: str) -> bool:
        return False

    def update(self, plan: SandboxPlan) -> None:
        self._mounts.change_to(plan)

    def close(self) -> None:
        self.namespaces.close()

    def _options(self, mounts: dict[str, bool]) -> list[str]:
        # With its own process ids, not even a child that calls `setsid` outlives the agent. With its own session, it
        # cannot type into the terminal that started the editor.
        words = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        words += ["--unshare-pid", "--new-session", "--die-with-parent"]
        words += ["--unshare-net"] if self._setup.proxy_port else []
        for name in _ESCAPES.values() if os.geteuid() == 0 else ():
            words += ["--cap-drop", f"CAP_{name}"]
        for path, is_writable in sorted(mounts.items()):
            words += ["--bind-try" if is_writable else "--ro-bind-try", path, path]
        if self._setup.is_probe:
            return words
        for device in (found for pattern in _DEVICES.split() for found in glob.glob(f"/dev/{pattern}")):
            words += ["--dev-bind-try", device, device]
        words += self._gnupg_sockets()
        for path in self._plan.hidden + existing(_RESOLVERS if self._setup.proxy_port else ()):
            words += self._hiding(path)
        # The user's terminal multiplexer would type for whoever reaches its socket.
        for folder in existing([f"/tmp/tmux-{os.geteuid()}", *glob.glob("/run/screen/S-*")]):
            words += ["--perms", "0700", "--tmpfs", folder]
        words += ["--perms", "0700", "--dir", PRIVATE]
        if self._setup.ssh_agent:
            words += ["--ro-bind", str(self._setup.ssh_agent), f"{PRIVATE}/ssh-agent"]
            self._setup.env["SSH_AUTH_SOCK"] = f"{PRIVATE}/ssh-agent"
        return words + self._overlays(self._system_files())

    def _hiding(self, path: str) -> list[str]:
        if not os.path.isdir(path):
            return ["--ro-bind", os.devnull, path]
        words, (kept, made_up) = ["--tmpfs", path], kept_in(path, self._plan)
        for source, place, is_writable in kept:
            words += ["--bind-try" if is_writable else "--ro-bind-try", source, place]
        words += self._overlays(made_up)
        # Otherwise writes would seem to work, and be thrown away.
        return [*words, "--remount-ro", path]

    def _gnupg_sockets(self) -> list[str]:
        """In a copy of their folder. A mount over a socket alone is lost when its daemon restarts, which bares the new one."""
        words, sockets = [], self._setup.gnupg_sockets
        for folder in existing(map(os.path.dirname, sockets)):
            words += ["--perms", "0700", "--tmpfs", folder]
            for entry in os.scandir(folder):
                if entry.is_symlink():
                    words += ["--symlink", os.readlink(entry), entry.path]
                elif not entry.name.startswith(("S.", ".#")):
                    words += ["--ro-bind-try", entry.path, entry.path]
            for place, ours in sockets.items():
                words += ["--ro-bind-try", str(ours), f"{folder}/{os.path.basename(place)}"]
            words += ["--remount-ro", folder]
        return words

    def _system_files(self) -> dict[str, str]:
        files = ssh.system_files(self._setup.proxy_port)
        if forwarded := "".join(f"{address} {name}\n" for name, address in self._setup.forwarded.items()):
            files[os.path.realpath("/etc/hosts")] = forwarded + text_or_nothing(Path("/etc/hosts"))
        return files

    def _overlays(self, files: dict[str, str]) -> list[str]:
        words = []
        for path, text in files.items():
            with suppress(OSError):
                copy = self._setup.folder / path.replace("/", "_")
                copy.touch(0o600)
                copy.write_text(text)
                words += ["--ro-bind", str(copy), path]
        return words
