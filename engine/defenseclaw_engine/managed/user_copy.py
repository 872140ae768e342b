"""The user's private copy of a credential. Only a process with their own uid and gid ever enters their home."""

import os
import subprocess

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.managed.inventory import Selector

# Beside the token, so that the user's setup finds the gateway without reading central config.
GATEWAY_SUFFIX = ".gateway"

_WRITE = f"""
umask 077; mkdir -p "${{1%/*}}"
put() {{ rm -f "$1.new" && (set -C; cat > "$1.new") && [ ! -d "$1" ] && mv -f "$1.new" "$1"; }}
put "$1" && echo "$2" | put "$1{GATEWAY_SUFFIX}"
"""
_READ = '[ -n "$(find "$1" -prune -type f -perm 600)" ] && head -c 200 "$1"'
_REMOVE = f'rm -f "$1" "$1{GATEWAY_SUFFIX}"'
# The user can stop this process or feed it a named pipe, and must not hold the administrator's lock for ever.
_SECONDS = 10


def _as_user(selector: Selector, script: str, *args: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    is_root = os.geteuid() == 0
    try:
        return subprocess.run(
            ["/bin/sh", "-c", script, "sh", str(selector.token_file), *args],
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            user=selector.uid if is_root else None,
            group=selector.gid if is_root else None,
            extra_groups=[] if is_root else None,
            cwd="/",
            env={"PATH": "/usr/bin:/bin"},
            start_new_session=True,
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess([], 1, "", "it timed out")


def write(selector: Selector, token: str, gateway: str) -> None:
    if (done := _as_user(selector, _WRITE, gateway, stdin=token)).returncode:
        why = "".join(done.stderr.strip().splitlines()[:1]) or "a folder is in the way"
        raise DefenseClawError(f"uid {selector.uid} cannot write {selector.token_file}: {why}")


def read(selector: Selector) -> str:
    """Empty if the copy is missing or not private."""
    return _as_user(selector, _READ).stdout.strip()


def remove(selector: Selector) -> bool:
    return _as_user(selector, _REMOVE).returncode == 0
