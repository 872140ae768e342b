"""What a sandbox hides, what it makes read-only, and what it cannot protect."""

import glob
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.editors import EDITORS
from defenseclaw_engine.launch.lock import ContractLock
from defenseclaw_engine.launch.protected import installed_code

# Token files that everyday tools need (npm, docker, gh, cloud CLIs) are left to the rules.
_STORES = (
    ".ssh .gnupg/private-keys-v1.d .password-store .local/share/keyrings .local/share/kwalletd .mozilla .thunderbird"
    " .config/mozilla .config/google-chrome .config/chromium .config/BraveSoftware .config/microsoft-edge .config/vivaldi"
    " .config/opera .config/1Password .config/Bitwarden .config/keepassxc snap/firefox snap/chromium"
    " .var/app/org.mozilla.firefox .var/app/com.google.Chrome"
)
_START_UP_FILES = ".bashrc .bash_profile .bash_login .profile .zshrc .zshenv .zprofile .zlogin"
_START_UP_EXTRAS = (
    ".bash_aliases .bash_logout .config/fish .config/autostart .config/systemd/user .config/environment.d"
)


@dataclass
class SandboxPlan:
    """Real paths that exist: mounting over a missing one would create it in the user's home."""

    data_dir: DataDir
    hidden: list[Path] = field(default_factory=list)
    read_only: list[Path] = field(default_factory=list)
    unprotected: list[str] = field(default_factory=list)


def plan_sandbox(
    data_dir: DataDir, lock: ContractLock, denied_paths: Iterable[str], project: Path | None = None
) -> SandboxPlan:
    home, plan = Path.home(), SandboxPlan(data_dir)
    secret = [data_dir.root, Path(lock.token_file), *(home / store for store in _STORES.split())]
    secret += [link for link in home.glob(".ssh/id_*") if link.is_symlink() and link.suffix != ".pub"]
    for pattern in denied_paths:
        if pattern.startswith(("/", "~")):
            secret += map(Path, glob.glob(os.path.expanduser(pattern.removesuffix("/**")), include_hidden=True))
        else:
            plan.unprotected.append(f"{pattern} names no one place, so only the rules guard it")
    plan.hidden = _outermost(secret)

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
            plan.unprotected.append(f"{code} is part of the open project")
        else:
            fixed.append(code)
    plan.read_only = [path for path in _outermost(fixed) if not any(map(path.is_relative_to, plan.hidden))]

    if missing := [path.name for path in start_up if not path.exists()]:
        plan.unprotected.append(f"start-up files that do not exist could be created: {', '.join(missing)}")
    if links := [path.name for path in start_up if path.is_symlink()]:
        plan.unprotected.append(f"start-up files that are symlinks could be replaced: {', '.join(links)}")
    runtime = os.environ.get("XDG_RUNTIME_DIR", "/nonexistent")
    for socket in "/var/run/docker.sock", f"{runtime}/docker.sock", f"{runtime}/podman/podman.sock", f"{runtime}/bus":
        if os.access(socket, os.W_OK) and Path(socket).resolve() not in plan.hidden:
            plan.unprotected.append(
                f"{socket} can start programs outside the sandbox; list it in denied_paths to hide it"
            )
    if os.geteuid() == 0:
        plan.unprotected.append("the agent runs as root, and can read the raw disk")
    return plan


def _outermost(paths: Iterable[Path]) -> list[Path]:
    found: list[Path] = []
    for path in sorted({Path(os.path.realpath(path)) for path in paths if os.path.exists(path)}):
        if not (found and path.is_relative_to(found[-1])):
            found.append(path)
    return found
