"""How a wall shows in a tool's output."""

import re
import shlex

from defenseclaw_guard.session import wording
from defenseclaw_guard.session.conversation import Sandbox

NO_PRIVILEGES = "`sudo` does not work inside the sandbox. Run that command yourself, in a terminal."
# An error is at one end of a long output.
_EDGE_CHARACTERS = 1 << 16
_MAX_LINES = 20
_READ_ONLY = re.compile(r"(?i)read-?only file ?system|EROFS")
# Landlock and Seatbelt refuse with the ordinary errors.
_DENIED = re.compile(r"(?i)permission denied|operation not permitted|EACCES|EPERM")
_PATH = re.compile(r"""[‘'"`]([^‘’'"`\n]*/[^‘’'"`\n]*)[’'"`]|((?:[\w.~@+-]*/)+[\w.@+-]+)""")
_NO_ROUTE = re.compile(
    r"(?i)could not resolve host|could not translate host name|temporary failure in name resolution|EAI_AGAIN"
    r"|network is unreachable|ENETUNREACH|UnknownHostException|server misbehaving"
)
_NO_KEY = re.compile(r"Permission denied \(publickey|No private key found|Couldn't (?:load|find|sign)|Load key ")


def _edges(output: str) -> str:
    return (
        output if len(output) < 2 * _EDGE_CHARACTERS else f"{output[:_EDGE_CHARACTERS]}\n{output[-_EDGE_CHARACTERS:]}"
    )


def refused_paths(output: str, *, is_read_only: bool) -> list[str]:
    """Those on a line with the error, or on the line before, where some tools put them."""
    error, found = _READ_ONLY if is_read_only else _DENIED, []
    lines = ["", *_edges(output).splitlines()] if error.search(_edges(output)) else []
    for at in [at for at, line in enumerate(lines) if error.search(line)][:_MAX_LINES]:
        # A shell starts the line with its own path, so the last one is the likeliest.
        for line in lines[at][:2000], lines[at - 1][:2000]:
            if paths := [quoted or bare for quoted, bare in _PATH.findall(line)]:
                found += paths[::-1]
                break
    return list(dict.fromkeys(found))


def makes_folder(output: str) -> bool:
    return bool(re.search(r"(?i)mkdir|makedirs|creat\w+ (?:\w+ ){0,2}dir", _edges(output)))


def notice_for(output: str, sandbox: Sandbox, unlock_command: str) -> tuple[str, str] | None:
    output = _edges(output)
    if "no new privileges" in output or "must be owned by uid 0" in output:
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
    if "gpg failed to sign" in output:
        # GnuPG remembers a passphrase apart for the socket that the sandbox uses, so it must be given through that.
        sign = f"echo | {shlex.quote(str(sandbox.wrapper))} gpg --clearsign"
        unlock = wording.code(f"GPG_TTY=$(tty) gpg-connect-agent updatestartuptty /bye; {sign}")
        return "hides your GnuPG keys", f"If yours needs its passphrase, run this in a terminal:\n\n{unlock}"
    for path in sandbox.plan.hidden:
        if path in output and re.search(
            rf"{re.escape(path)}.*(?:No such file|denied)|ENOENT.*{re.escape(path)}", output
        ):
            return f"hides {wording.inline_code(path)}", "It holds credentials, or the profile denies it."
    return None
