"""ssh and GnuPG, with their keys hidden. The user's own agents are never started, changed or asked to sign."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from defenseclaw_engine.base.files import text_or_nothing
from defenseclaw_engine.operator.doctor.machine import Machine
from defenseclaw_engine.operator.doctor.results import Result, sentence
from defenseclaw_engine.sandbox import gnupg, ssh
from defenseclaw_engine.sandbox.places import gnupg_folder

_SECONDS = 3
_MAX_SOCKET_PATH = 103
_RESTART_GPG = "gpgconf --kill gpg-agent"


def check(machine: Machine) -> Iterator[Result]:
    results = [*_ssh(machine), *_gpg(machine)]
    longest = os.fsencode(os.path.realpath(machine.data_dir.root / "run/4194304/gpg-agent"))
    if results and len(longest) > _MAX_SOCKET_PATH:
        text = "The data folder's path is too long for the sockets that lead to your keys."
        yield Result(machine.wall_fault, text, "Set DEFENSECLAW_HOME to a shorter one, and set up your agents again.")
    yield from results or [Result("ok", "You have no ssh or GnuPG keys.")]


def _run(*argv: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=_SECONDS,
            start_new_session=True, check=False,
        )  # fmt: skip
    except (OSError, subprocess.TimeoutExpired):
        return subprocess.CompletedProcess(argv, 2, "", "")


def _ssh(machine: Machine) -> Iterator[Result]:
    tried, held = machine.rehearsal, ""
    if not (shutil.which("ssh-agent") and shutil.which("ssh-add")):
        if ssh.private_keys():
            fix = "Install OpenSSH's client, such as the package `openssh-client`."
            yield Result(machine.wall_fault, "ssh-agent is missing, so your hidden key files cannot sign.", fix)
        return
    if os.environ.get("SSH_AUTH_SOCK"):
        # ssh-add exits 1 for an agent without keys, and 2 for no agent.
        if (listed := _run("ssh-add", "-L")).returncode > 1:
            fix = "Start an agent, and your editor from that shell:"
            yield Result("note", "No ssh agent answers at SSH_AUTH_SOCK.", fix, 'eval "$(ssh-agent)" && ssh-add')
        elif not listed.returncode:
            held = listed.stdout
            yield Result("ok", f"Your ssh agent answers, and holds {len(held.splitlines())} of your keys.")
    if tried.ssh_fault:
        fix = "Load the key into your own agent, which the sandbox uses first:"
        yield Result(machine.wall_fault, sentence(f"An ssh key could not sign: {tried.ssh_fault}"), fix, "ssh-add")
    elif tried.has_signed_with_ssh:
        yield Result(
            "ok", "An ssh key file signed from inside the sandbox." if tried.backend else "An ssh key file signed."
        )
    for key in tried.locked_keys:
        public = text_or_nothing(Path(f"{key}.pub")).split()[1:2]
        if public and public[0] in held:
            continue
        if os.stat(key).st_mode & 0o077:
            yield Result(
                "note", f"ssh ignores {key}, since others can read it.", "Run:", f"chmod 600 {shlex.quote(key)}"
            )
        else:
            start = 'eval "$(ssh-agent)" && ' * (not os.environ.get("SSH_AUTH_SOCK"))
            fix = "Before an agent pushes with it, run this" + (
                ", and start your editor from that shell:" if start else ":"
            )
            yield Result("note", f"{key} needs its passphrase.", fix, f"{start}ssh-add {shlex.quote(key)}")


def _gpg(machine: Machine) -> Iterator[Result]:
    if not gnupg.has_keys():
        return
    level, conf = machine.wall_fault, gnupg_folder() / "gpg-agent.conf"
    if not (agent := next(iter(gnupg.daemons()), None)):
        yield Result(level, "You have GnuPG keys, but `gpgconf` names no agent.", "Install GnuPG 2.1 or later.")
    elif re.search(r"(?m)^\s*extra-socket\s", text_or_nothing(conf)) and not gnupg.answers(agent.offered_socket):
        text = "The sandbox signs through gpg-agent's restricted socket, which is turned off or moved."
        yield Result(level, text, f"Remove the `extra-socket` line from {conf}, and run:", _RESTART_GPG)
    elif fault := machine.rehearsal.gpg_fault:
        yield Result(level, sentence(f"The sandbox cannot reach gpg-agent: {fault}"), "Run:", _RESTART_GPG)
    elif gnupg.answers(agent.offered_socket):
        yield Result("ok", "Your gpg-agent answers inside the sandbox. It was not asked to sign.")
    elif gnupg.answers(agent.usual_socket):
        yield Result(level, "Your gpg-agent runs without its restricted socket.", "Run:", _RESTART_GPG)
    elif _run("gpg-agent", "--version").returncode:
        yield Result(level, "You have GnuPG keys, but gpg-agent does not run.", "Install the package `gpg-agent`.")
    else:
        yield Result("ok", "Your gpg-agent is installed and not running. A guard starts it when needed.")
