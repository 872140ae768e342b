"""What ssh needs in order to work with its keys hidden and, behind bubblewrap, with no route but the proxy."""

import glob
import os
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.base.files import text_or_nothing
from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.sandbox.backend import script_command

_SYSTEM = "/etc/ssh"
_PUBLIC = ("config.d", "conf.d", "*.pub", "*/*.pub", "allowed_signers")
_INCLUDE = re.compile(r"^[ \t]*include[ \t=]+(.+)", re.IGNORECASE | re.MULTILINE)
_IDENTITY_AGENT = re.compile(r"^[ \t]*identityagent\b.+", re.IGNORECASE | re.MULTILINE)
_MAX_INCLUDES = 1000
_KEY_HEADER = re.compile(r"-----BEGIN [A-Z ]*PRIVATE")


def folder() -> str:
    return os.path.realpath(os.path.expanduser("~/.ssh"))


def _config_files(first: str) -> list[str]:
    files = [first] if os.path.isfile(first) else []
    for file in files:
        for line in _INCLUDE.findall(text_or_nothing(Path(file))) if len(files) < _MAX_INCLUDES else ():
            with suppress(ValueError):
                patterns = (
                    os.path.join(os.path.dirname(first), os.path.expanduser(word)) for word in shlex.split(line)
                )
                files += [found for pattern in patterns for found in glob.glob(pattern) if found not in files]
    return files


def _user_config() -> str:
    return "\n".join(text_or_nothing(Path(file)) for file in _config_files(f"{folder()}/config"))


def _is_key(path: str) -> bool:
    with suppress(OSError), open(path, errors="replace") as file:
        return bool(_KEY_HEADER.match(file.read(64)))
    return False


def public_files() -> list[str]:
    found = [path for pattern in _PUBLIC for path in glob.glob(f"{glob.escape(folder())}/{pattern}")]
    found += [
        os.path.join(os.path.realpath(os.path.dirname(f)), os.path.basename(f))
        for f in _config_files(f"{folder()}/config")
    ]
    # The sockets of agents that the config names, such as a password manager's. A control socket would lead past the proxy.
    agents = "\n".join(_IDENTITY_AGENT.findall(_user_config()))
    found += [str(path) for path in Path(folder()).glob("*") if f"/{path.name}" in agents and not path.is_file()]
    return [
        path
        for path in dict.fromkeys(found)
        if is_within(path, folder()) and not (os.path.isfile(path) and _is_key(path))
    ]


def host_lists() -> list[str]:
    return glob.glob(f"{glob.escape(folder())}/known_hosts*")


def make_host_list() -> None:
    """Inside, ssh could add to the list of known hosts, but not create it."""
    with suppress(OSError):
        if not host_lists():
            Path(folder(), "known_hosts").touch(0o600)


def private_keys() -> list[str]:
    """First those that ssh or git would use unasked, since a server gives up after a few wrong keys."""
    named = _user_config() + "".join(
        text_or_nothing(Path.home() / name) for name in (".gitconfig", ".config/git/config")
    )
    files = [path for path in sorted(Path(folder()).glob("**/*")) if path.is_file() and _is_key(str(path))]
    return list(map(str, sorted(files, key=lambda path: not (path.name.startswith("id_") or path.name in named))))


def missing_public_keys() -> dict[str, str]:
    """With `IdentitiesOnly`, ssh needs the public half in order to pick a key from the agent."""
    made = {}
    for key in private_keys():
        with suppress(OSError, subprocess.SubprocessError):
            if not os.path.exists(f"{key}.pub"):
                argv, null = ["ssh-keygen", "-y", "-P", "", "-f", key], subprocess.DEVNULL
                made[f"{key}.pub"] = subprocess.check_output(argv, stdin=null, stderr=null, text=True, timeout=2)
    return made


def user_files(socket_folder: str) -> dict[str, str]:
    """The user's config, with its control sockets moved: their own would be read-only, and lead past the proxy."""
    if "controlpath" not in _user_config().lower():
        return {}
    return {f"{folder()}/config": f"ControlPath {socket_folder}/%C\n{text_or_nothing(Path(folder(), 'config'))}"}


def system_files(proxy_port: int | None) -> dict[str, str]:
    """Inside, root's files seem to be nobody's, and ssh refuses to include those. It gets the user's copies."""
    files = {os.path.realpath(file): text_or_nothing(Path(file)) for file in _config_files(f"{_SYSTEM}/ssh_config")}
    if files:
        # The first value wins, so a jump host or a command of the user's own stays.
        command = shlex.join([*script_command("connect"), str(proxy_port)]).replace("%", "%%")
        ours = "\nMatch all\nUpdateHostKeys no\n" + (f"ProxyCommand {command} %h %p\n" if proxy_port else "")
        files[next(iter(files))] += ours
    return files


def environment(agent: Path | None, socket_folder: str) -> dict[str, str]:
    """For a back end that cannot put other files in place of ssh's."""
    env = {"SSH_AUTH_SOCK": str(agent)} if agent else {}
    if "controlpath" in _user_config().lower():
        option = shlex.quote(f"ControlPath={socket_folder}/ssh-%C")
        env["GIT_SSH_COMMAND"] = f"{os.environ.get('GIT_SSH_COMMAND', 'ssh')} -o {option}"
    return env
