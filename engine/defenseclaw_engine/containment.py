"""The walls around an agent on Linux: what bubblewrap hides, what it makes read-only, and what it cannot protect."""

import functools
import glob
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from defenseclaw_engine.bindings.protected import installed_code
from defenseclaw_engine.data_dir import DataDir
from defenseclaw_engine.editors import EDITORS
from defenseclaw_engine.files import read_bytes, write_atomically
from defenseclaw_engine.wire.lock import ContractLock

# Token files that everyday tools need (npm, docker, gh, cloud CLIs) are left to the rules.
_STORES = (
    ".ssh .gnupg/private-keys-v1.d .password-store .local/share/keyrings .local/share/kwalletd .mozilla .thunderbird"
    " .config/mozilla .config/google-chrome .config/chromium .config/BraveSoftware .config/microsoft-edge .config/vivaldi"
    " .config/opera .config/1Password .config/Bitwarden .config/keepassxc snap/firefox snap/chromium"
    " .var/app/org.mozilla.firefox .var/app/com.google.Chrome"
)
_PUBLIC_IN_SSH = ("config", "config.d", "conf.d", "*.pub", "allowed_signers")
_START_UP_FILES = ".bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile .zlogin"
_START_UP_EXTRAS = (
    ".bash_aliases .bash_logout .config/fish .config/autostart .config/systemd/user .config/environment.d"
)
# Root keeps its other powers, which package managers need.
_ESCAPES = ("SYS_ADMIN", "SYS_PTRACE", "DAC_READ_SEARCH", "SYS_MODULE", "SYS_RAWIO", "MKNOD", "SYS_BOOT")
# Not the project's PATH, which could supply a `bwrap` that confines nothing.
_SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin"
_SSH_INCLUDES = Path("/etc/ssh/ssh_config.d")


def _base_command() -> list[str]:
    drops = [word for name in _ESCAPES for word in ("--cap-drop", f"CAP_{name}")] if os.geteuid() == 0 else []
    return [shutil.which("bwrap", path=_SYSTEM_PATH) or "", "--dev-bind", "/", "/", *drops]


# With its own process ids, not even a child that calls `setsid` outlives the agent.
OWN_PROCESSES = ["--unshare-pid", "--proc", "/proc", "--die-with-parent"]


@functools.cache
def why_unavailable() -> str:
    """Empty if the sandbox works. It can be installed and yet unusable, so it is tried."""
    if sys.platform != "linux":
        return "the sandbox needs Linux"
    if not (command := _base_command())[0]:
        return "bubblewrap is not installed"
    tried = subprocess.run(
        [*command, *OWN_PROCESSES, "/bin/sh", "-c", ":"], capture_output=True, text=True, env={}, check=False
    )
    return f"bubblewrap does not work here ({' '.join(tried.stderr.split())})" if tried.returncode else ""


@dataclass
class Walls:
    """Real paths that exist: mounting over a missing one would create it in the user's home."""

    data_dir: DataDir
    hidden: list[Path] = field(default_factory=list)
    read_only: list[Path] = field(default_factory=list)
    unprotected: list[str] = field(default_factory=list)

    def command(self) -> list[str]:
        """Put the program to contain after this."""
        # A mount is lost when a folder above it is renamed, and a mount point cannot be renamed.
        above = {parent for path in self.hidden + self.read_only for parent in path.parents[:-1]}
        words = _base_command()
        for folder in sorted(folder for folder in above if os.access(folder.parent, os.W_OK)):
            words += ["--dev-bind", str(folder), str(folder)]
        for path in self.read_only:
            words += ["--ro-bind-try", str(path), str(path)]
        for path in self.hidden:
            words += _hiding(path)
        return words + self._ssh_includes()

    def _ssh_includes(self) -> list[str]:
        """Inside, root's files seem to be nobody's, and ssh refuses to include those. It gets the user's copies."""
        readable = [file for file in _SSH_INCLUDES.glob("*") if file.is_file() and os.access(file, os.R_OK)]
        if os.geteuid() == 0 or not readable:
            return []
        copies = self.data_dir.cache / _SSH_INCLUDES.name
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


def plan_walls(
    data_dir: DataDir, lock: ContractLock, denied_paths: Iterable[str], project: Path | None = None
) -> Walls:
    home, walls = Path.home(), Walls(data_dir)
    secret = [data_dir.root, Path(lock.token_file), *(home / store for store in _STORES.split())]
    secret += [link for link in home.glob(".ssh/id_*") if link.is_symlink() and link.suffix != ".pub"]
    for pattern in denied_paths:
        if pattern.startswith(("/", "~")):
            secret += map(Path, glob.glob(os.path.expanduser(pattern.removesuffix("/**")), include_hidden=True))
        else:
            walls.unprotected.append(f"{pattern} names no one place, so only the rules guard it")
    walls.hidden = _outermost(secret)

    settings = [
        *(path for editor in EDITORS.values() for path in editor.locations()),
        *map(Path, filter(None, [lock.config_path])),
    ]
    start_up = [home / name for name in _START_UP_FILES.split()]
    # Editors save by rename, which would undo a mount on the file alone.
    fixed = [place for path in settings for place in (path.parent, path) if place != home]
    fixed += [*start_up, *(home / name for name in _START_UP_EXTRAS.split())]
    for code in installed_code(lock):
        if project and code.is_relative_to(project) and not home.is_relative_to(project):
            walls.unprotected.append(f"{code} is part of the open project")
        else:
            fixed.append(code)
    walls.read_only = [path for path in _outermost(fixed) if not any(map(path.is_relative_to, walls.hidden))]

    if missing := [path.name for path in start_up if not path.exists()]:
        walls.unprotected.append(f"start-up files that do not exist could be created: {', '.join(missing)}")
    if links := [path.name for path in start_up if path.is_symlink()]:
        walls.unprotected.append(f"start-up files that are symlinks could be replaced: {', '.join(links)}")
    runtime = os.environ.get("XDG_RUNTIME_DIR", "/nonexistent")
    for socket in "/var/run/docker.sock", f"{runtime}/docker.sock", f"{runtime}/podman/podman.sock", f"{runtime}/bus":
        if os.access(socket, os.W_OK) and Path(socket).resolve() not in walls.hidden:
            walls.unprotected.append(
                f"{socket} can start programs outside the sandbox; list it in denied_paths to hide it"
            )
    if os.geteuid() == 0:
        walls.unprotected.append("the agent runs as root, and can read the raw disk")
    return walls


def _outermost(paths: Iterable[Path]) -> list[Path]:
    found: list[Path] = []
    for path in sorted({Path(os.path.realpath(path)) for path in paths if os.path.exists(path)}):
        if not (found and path.is_relative_to(found[-1])):
            found.append(path)
    return found
