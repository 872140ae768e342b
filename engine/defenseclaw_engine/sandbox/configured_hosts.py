"""The hosts that the user has already chosen, by naming them in a setting: of the agent, of git or of a package tool."""

import functools
import glob
import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.base.files import text_or_nothing
from defenseclaw_engine.model.workspace import Workspace

_URL = re.compile(r"\b(?:https?|wss?|ssh|git)://(?:[^\s/@\"']*@)?(\[[\da-f:]+\]|[\w.-]+)(?::(\d{1,5}))?", re.IGNORECASE)
_SCP_FORM = re.compile(r"(?:[\w.-]+@)?([\w.-]+):(?!//)")
_ENDPOINT_VARIABLE = re.compile(r"BASE|ENDPOINT|_HOST\Z|(?:API|PROVIDER|MODEL|SERVER|AUTH)_?URL", re.IGNORECASE)
_REGISTRY_VARIABLE = re.compile(r"REGISTRY|INDEX|MIRROR|GOPROXY|FIND_LINKS", re.IGNORECASE)
_ENDPOINT_SETTING = re.compile(r"""(?:url|base|endpoint|host)["']?\s*[:=]\s*["']?\S+""", re.IGNORECASE)
_REGISTRY_SETTING = re.compile(
    r"(?:registry|index|mirror|source|find-links|channel|<url>|\burl\b|GOPROXY).*", re.IGNORECASE
)
_USER_FILES = (
    ".npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .cargo/config.toml"
    " .m2/settings.xml .condarc .config/go/env .gitconfig .config/git/config"
)
_SYSTEM_FILES = ("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml", "/etc/npmrc")
_PROJECT_FILES = (
    ".npmrc .yarnrc .yarnrc.yml bunfig.toml uv.toml pyproject.toml Pipfile requirements*.txt .cargo/config.toml Gemfile"
)
Endpoint = tuple[str, int | None]


def endpoints_in(text: str) -> set[Endpoint]:
    return {(host.strip("[]").lower().rstrip("."), int(port) if port else None) for host, port in _URL.findall(text)}


def _read(patterns: Iterable[str], setting: re.Pattern[str]) -> str:
    texts = (text_or_nothing(Path(path)) for pattern in patterns for path in glob.glob(pattern))
    lines = (line for text in texts for line in text.splitlines() if not line.lstrip().startswith(("#", ";", "//")))
    return "\n".join(found for line in lines for found in setting.findall(line))


def agent_endpoints(env: Mapping[str, str], config_files: Iterable[str], folders: Iterable[str]) -> set[Endpoint]:
    """Its custom models and MCP servers. A config file that does not start with `~` lies in a project."""
    places = [glob.escape(folder) for folder in folders]
    patterns = {os.path.join(place, os.path.expanduser(file)) for file in config_files for place in places}
    variables = (value for name, value in env.items() if _ENDPOINT_VARIABLE.search(name) and "DATABASE" not in name)
    inline = (
        found for name, value in env.items() if name.endswith("_CONTENT") for found in _ENDPOINT_SETTING.findall(value)
    )
    return endpoints_in("\n".join([*variables, *inline, _read(patterns, _ENDPOINT_SETTING)]))


def project_hosts(env: Mapping[str, str], workspace: Workspace) -> set[str]:
    """Its git remotes, and the package registries that it or its user has configured."""
    patterns = [*_SYSTEM_FILES, *(f"{glob.escape(workspace.home)}/{name}" for name in _USER_FILES.split())]
    patterns += [f"{glob.escape(folder)}/{name}" for folder in workspace.folders for name in _PROJECT_FILES.split()]
    variables = (value for name, value in env.items() if _REGISTRY_VARIABLE.search(name))
    modules = [
        url
        for folder in workspace.folders
        for url in re.findall(r"url\s*=\s*(\S+)", text_or_nothing(Path(folder, ".gitmodules")))
    ]
    remotes = [*workspace.remotes, *modules]
    found = endpoints_in("\n".join([*variables, *remotes, _read(patterns, _REGISTRY_SETTING)]))
    over_ssh = {
        match[1]
        for remote in remotes
        if (match := _SCP_FORM.match(remote) or re.match(r"ssh://(?:[^/@]*@)?([\w.-]+)", remote))
    }
    return {host for host, _ in found} | {host for alias in over_ssh for host in ssh_hosts(alias)}


@functools.lru_cache(256)
def ssh_hosts(alias: str) -> frozenset[str]:
    return frozenset(host.lower() for host in _ssh_hosts(alias))


def _ssh_hosts(alias: str, jumps_left: int = 3) -> list[str]:
    """A remote may name an alias from the ssh config, and lie behind jump hosts."""
    with suppress(OSError, subprocess.SubprocessError):
        if os.path.exists(os.path.expanduser("~/.ssh/config")) and jumps_left:
            argv = ["ssh", "-G", "--", alias]
            said = subprocess.run(
                argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=2, check=False
            )
            settings = dict(line.partition(" ")[::2] for line in said.stdout.splitlines())
            jumps = re.findall(r"(?:^|,)(?:[^,@]*@)?([\w.-]+)", settings.get("proxyjump", ""))
            return [
                settings.get("hostname", alias),
                *(host for jump in jumps for host in _ssh_hosts(jump, jumps_left - 1)),
            ]
    return [alias]
