"""How the walls other than those around writes show in a tool's output."""

import re
import shlex

from defenseclaw_guard.session import wording
from defenseclaw_guard.session.conversation import Sandbox

NO_PRIVILEGES = "`sudo` does not work inside the sandbox. Run that command yourself, in a terminal."
_NO_ROUTE = re.compile(
    r"(?i)could not resolve host|could not translate host name|temporary failure in name resolution|EAI_AGAIN"
    r"|network is unreachable|ENETUNREACH|UnknownHostException|server misbehaving"
)
_NO_KEY = re.compile(r"Permission denied \(publickey|No private key found|Couldn't (?:load|find|sign)|Load key ")
_NO_SUDO = re.compile("no new privileges|must be owned by uid 0")
_NO_SIGNATURE = re.compile("gpg failed to sign")
_NOT_THERE = re.compile("No such file|denied|ENOENT")
_OTHER_MOUNT = re.compile(r"(?i)cross-device link")
_NO_PROCESS = re.compile(r"(?i)kill\W.{0,20}?(\d{1,7})\W{1,5}(?:failed: )?no such process")
_EVERY_ADDRESS = re.compile(r"(?i)(?:listening|serving|running|server).{0,60}?(?<![\d.])0\.0\.0\.0\b")
_ALL = _NO_ROUTE, _NO_KEY, _NO_SUDO, _NO_SIGNATURE, _NOT_THERE, _OTHER_MOUNT, _NO_PROCESS, _EVERY_ADDRESS


def may_show(output: str) -> bool:
    return any(pattern.search(output) for pattern in _ALL)


def caveat_for(output: str, sandbox: Sandbox) -> tuple[str, str] | None:
    """Nothing has failed, but it may not do what the user expects."""
    if sandbox.closes_network and _EVERY_ADDRESS.search(output):
        return "serves the agent's ports on `localhost` only", (
            "Other devices cannot reach that server. Start it yourself, or set `network.mode: open` and restart the agent."
        )
    return None


def notice_for(output: str, sandbox: Sandbox, unlock_command: str) -> tuple[str, str] | None:
    if _NO_SUDO.search(output):
        return "stopped `sudo`", NO_PRIVILEGES
    if sandbox.closes_network and _NO_ROUTE.search(output):
        return "closes the network", (
            "That program ignores the proxy settings. Add its `host:port` to `network.forward` in the profile, or set "
            "`network.mode: open`, then restart the agent."
        )
    if unlock_command and _NO_KEY.search(output):
        return (
            "hides your ssh keys",
            f"One needs its passphrase. Run this in a terminal:\n\n{wording.code(unlock_command)}",
        )
    if _NO_SIGNATURE.search(output):
        # GnuPG remembers a passphrase apart for the socket that the sandbox uses, so it must be given through that.
        sign = f"echo | {shlex.quote(str(sandbox.wrapper))} gpg --clearsign"
        unlock = wording.code(f"GPG_TTY=$(tty) gpg-connect-agent updatestartuptty /bye; {sign}")
        return "hides your GnuPG keys", f"If yours needs its passphrase, run this in a terminal:\n\n{unlock}"
    if sandbox.is_complete and _OTHER_MOUNT.search(output):
        return "keeps each open folder on a mount of its own", (
            "A file cannot be renamed or hard-linked from one to another, as from `/tmp` into the project. Copy it, or "
            "make it where it is needed; `mv` works."
        )
    if sandbox.is_complete and any(sandbox.runs_outside(int(pid)) for pid in _NO_PROCESS.findall(output)[:20]):
        return "hides your processes from the agent", "It can see and stop only its own. Stop that one yourself."
    for path in sandbox.plan.hidden:
        if path in output and re.search(
            rf"{re.escape(path)}.*(?:No such file|denied)|ENOENT.*{re.escape(path)}", output
        ):
            return f"hides {wording.inline_code(path)}", "It holds credentials, or the profile denies it."
    return None
