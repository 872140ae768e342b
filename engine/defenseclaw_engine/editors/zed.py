"""What Zed keeps besides its entries: the agents that it has installed, and the hosts of its SSH projects."""

import os
import platform
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from defenseclaw_engine.base.json_values import Json, as_object, as_text, objects_in
from defenseclaw_engine.editors.folders import user_folder
from defenseclaw_engine.editors.settings import entry_from, read_object

_FOLDER_NAME = re.compile(r"\w[\w.-]*")


@dataclass(frozen=True)
class InstalledCopy:
    launcher: str
    # What Zed's copy of the registry launches it with. None where that does not list it.
    args: list[str] | None
    env: dict[str, str]


def ssh_hosts(settings: Json) -> list[str]:
    hosts = (as_text(connection.get("host")) for connection in objects_in(settings.get("ssh_connections")))
    return list(dict.fromkeys(filter(None, hosts)))


def data_folder(settings_path: Path) -> Path:
    flatpak = Path.home() / ".var/app/dev.zed.Zed"
    if settings_path.is_relative_to(flatpak):
        return flatpak / "data/zed"
    return user_folder("XDG_DATA_HOME", ".local/share") / ("Zed" if sys.platform == "darwin" else "zed")


def installed_copy(settings_path: Path, registry_id: str, programs: list[str]) -> InstalledCopy | None:
    """The copy that Zed installed last. `programs` are the names that its launcher is known to have."""
    if not _FOLDER_NAME.fullmatch(registry_id):
        return None
    agents = data_folder(settings_path) / "external_agents"
    listed = objects_in(read_object(agents / "registry/registry.json").get("agents"))
    ways = next((as_object(agent.get("distribution")) for agent in listed if agent.get("id") == registry_id), {})
    archive = as_object(as_object(ways.get("binary")).get(_platform()))
    npx = as_object(ways.get("npx"))
    copies = [
        *((path, archive) for path in _unpacked(agents / "registry" / registry_id, archive, programs)),
        *((path, npx) for path in _from_npm(agents / "registry/npx" / registry_id, npx, programs)),
        *((path, {}) for path in _built_in(agents, registry_id, programs)),
    ]
    usable = [(path, way) for path, way in copies if os.path.isfile(path) and os.access(path, os.X_OK)]
    if not usable:
        return None
    path, way = max(usable, key=lambda copy: copy[0].parent.stat().st_mtime)
    launch = entry_from((), way | {"command": str(path)})
    return InstalledCopy(str(path), launch.argv[1:] if way else None, launch.env)


def _platform() -> str:
    return f"{sys.platform}-{platform.machine().replace('arm64', 'aarch64')}"


def _unpacked(versions: Path, archive: Json, programs: list[str]) -> Iterator[Path]:
    """An archive has a folder for each version. A name with a dot in front is a download that has not finished."""
    command = as_text(archive.get("cmd"))
    known = [command] if command.startswith("./") and ".." not in command else []
    for version in versions.glob("[!.]*"):
        yield from (version / name for name in known)
        yield from (path for name in programs for depth in ("", "*/") for path in version.glob(depth + name))


def _from_npm(prefix: Path, npx: Json, programs: list[str]) -> Iterator[Path]:
    package = re.sub(r"(?<=.)@.*", "", as_text(npx.get("package")))
    declared = read_object(prefix / "node_modules" / package / "package.json").get("bin") if package else None
    own, names = package.rpartition("/")[2], list(as_object(declared))
    # npm runs a package's only command, or the one that has the package's name.
    for name in *programs, *(names if len(names) == 1 else [own] if declared else []):
        yield prefix / "node_modules/.bin" / name


def _built_in(agents: Path, registry_id: str, programs: list[str]) -> Iterator[Path]:
    """Claude, Codex and Gemini have folders of their own in the versions of Zed that have them built in."""
    for name in programs:
        yield from agents.glob(f"{name}/[!.]*/node_modules/.bin/{name}")
        yield from agents.glob(f"{registry_id.removesuffix('-acp')}/[!.]*/{name}")
