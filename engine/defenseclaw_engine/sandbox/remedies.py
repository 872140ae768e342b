"""How to get bubblewrap working on this machine."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from defenseclaw_engine.base.files import text_or_nothing

# Not the project's PATH, which could supply a `bwrap` that confines nothing.
SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin"
_INSTALLERS = {"apt-get": "install", "dnf": "install", "zypper": "install", "pacman": "-S", "apk": "add"}
# The form of the profiles that Ubuntu ships for other programs that need a user namespace.
_PROFILE = """\
sudo tee /etc/apparmor.d/bwrap <<'EOF'
abi <abi/4.0>,
include <tunables/global>
profile bwrap {program} flags=(unconfined) {{
  userns,
  include if exists <local/bwrap>
}}
EOF
sudo apparmor_parser -r /etc/apparmor.d/bwrap"""
_SHIPPED_PROFILE = "etc/apparmor.d/bwrap-userns-restrict"
_SWITCHES = {"user.max_user_namespaces": 15000, "kernel.unprivileged_userns_clone": 1}


class Remedy(NamedTuple):
    cause: str
    fix: str
    commands: str = ""


def remedy_for_bubblewrap(root: Path = Path("/")) -> Remedy | None:
    """For a bubblewrap that has failed its probe. None if no known cause is there."""

    def setting(name: str) -> str:
        return text_or_nothing(root / "proc/sys" / name.replace(".", "/")).strip()

    if not (program := shutil.which("bwrap", path=SYSTEM_PATH)):
        installers = (name for name in _INSTALLERS if shutil.which(name, path=f"{SYSTEM_PATH}:/sbin"))
        commands = next((f"sudo {name} {_INSTALLERS[name]} bubblewrap" for name in installers), "")
        return Remedy("bubblewrap is not installed", "Install the package `bubblewrap`.", commands)
    for name, value in _SWITCHES.items():
        if setting(name) == "0":
            commands = f"echo {name}={value} | sudo tee -a /etc/sysctl.d/99-bubblewrap.conf\nsudo sysctl --system"
            return Remedy("the kernel has user namespaces turned off", "Turn them on.", commands)
    if setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
        cause = "AppArmor denies bubblewrap its user namespace"
        # With two profiles for one program, neither applies.
        if (root / _SHIPPED_PROFILE).exists():
            return Remedy(cause, "Load the system's profile for it.", f"sudo apparmor_parser -r /{_SHIPPED_PROFILE}")
        return Remedy(cause, "Give it a profile that allows one.", _PROFILE.format(program=os.path.realpath(program)))
    return None
