"""The sandbox as bubblewrap's mounts."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from defenseclaw_engine.base.files import read_bytes, write_atomically
from defenseclaw_engine.sandbox.plan import SandboxPlan

NAME = "bubblewrap"
_PUBLIC_IN_SSH = ("config", "config.d", "conf.d", "*.pub", "allowed_signers")
# Root keeps its other powers, which package managers need.
_ESCAPES = ("SYS_ADMIN", "SYS_PTRACE", "DAC_READ_SEARCH", "SYS_MODULE", "SYS_RAWIO", "MKNOD", "SYS_BOOT")
# Not the project's PATH, which could supply a `bwrap` that confines nothing.
_SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin"
_SSH_INCLUDES = Path("/etc/ssh/ssh_config.d")


def _base_command() -> list[str]:
    drops = [word for name in _ESCAPES for word in ("--cap-drop", f"CAP_{name}")] if os.geteuid() == 0 else []
    return [shutil.which("bwrap", path=_SYSTEM_PATH) or "", "--dev-bind", "/", "/", *drops]


# With its own process ids, not even a child that calls `setsid` outlives the agent.
_OWN_PROCESSES = ["--unshare-pid", "--proc", "/proc", "--die-with-parent"]


@functools.cache
def why_unavailable() -> str:
    """Empty if the sandbox works. It can be installed and yet unusable, so it is tried."""
    if sys.platform != "linux":
        return "the sandbox needs Linux"
    if not (command := _base_command())[0]:
        return "bubblewrap is not installed"
    tried = subprocess.run(
        [*command, *_OWN_PROCESSES, "/bin/sh", "-c", ":"], capture_output=True, text=True, env={}, check=False
    )
    return f"bubblewrap does not work here ({' '.join(tried.stderr.split())})" if tried.returncode else ""


def command(plan: SandboxPlan, *, own_processes: bool) -> list[str]:
    # A mount is lost when a folder above it is renamed, and a mount point cannot be renamed.
    above = {parent for path in plan.hidden + plan.read_only for parent in path.parents[:-1]}
    words = _base_command()
    for folder in sorted(folder for folder in above if os.access(folder.parent, os.W_OK)):
        words += ["--dev-bind", str(folder), str(folder)]
    for path in plan.read_only:
        words += ["--ro-bind-try", str(path), str(path)]
    for path in plan.hidden:
        words += _hiding(path)
    return words + _ssh_includes(plan) + (_OWN_PROCESSES if own_processes else [])


def _ssh_includes(plan: SandboxPlan) -> list[str]:
    """Inside, root's files seem to be nobody's, and ssh refuses to include those. It gets the user's copies."""
    readable = [file for file in _SSH_INCLUDES.glob("*") if file.is_file() and os.access(file, os.R_OK)]
    if os.geteuid() == 0 or not readable:
        return []
    copies = plan.data_dir.cache / _SSH_INCLUDES.name
    copies.mkdir(parents=True, exist_ok=True)
    for file in readable:
        if read_bytes(copies / file.name) != (content := file.read_bytes()):
            write_atomically(copies / file.name, content)
    return ["--ro-bind", str(copies), str(_SSH_INCLUDES)]


def _hiding(path: Path) -> list[str]:
    if not path.is_dir():
        return ["--ro-bind", os.devnull, str(path)]
    words = ["--tmpfs", str(path)]
    if path == (Path.home() / ".ssh").resolve():
        kept = {"--ro-bind-try": [found for pattern in _PUBLIC_IN_SSH for found in path.glob(pattern)]}
        kept["--bind-try"] = [*path.glob("known_hosts*"), *path.glob("agent"), *filter(Path.is_socket, path.iterdir())]
        words += [word for how, paths in kept.items() for found in paths for word in (how, str(found), str(found))]
    # Otherwise writes would seem to work, and be thrown away.
    return [*words, "--remount-ro", str(path)]
