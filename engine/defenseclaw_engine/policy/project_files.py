"""Finds and reads the policy files of a project. They come with a repository, so nothing about them is assumed."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.paths import is_within
from defenseclaw_engine.model.project_file import PROJECT_FILE, ProjectFile

MAX_BYTES, MAX_NODES, MAX_PACKS, MAX_FILES = 1 << 16, 3000, 4, 24


def folders_of_policy(folders: Iterable[str]) -> list[str]:
    """Each folder and those above it, up to its repository's root. The outermost comes first."""
    found: dict[str, None] = {}
    for folder in (Path(os.path.realpath(named)) for named in folders):
        above = [folder, *folder.parents]
        root = next((at for at, parent in enumerate(above) if os.path.exists(parent / ".git")), 0)
        found |= dict.fromkeys(map(str, above[root::-1]))
    return list(found)


def project_files(folders: Iterable[str]) -> list[ProjectFile]:
    paths = (f"{folder}/{PROJECT_FILE}" for folder in folders_of_policy(folders))
    return [read_project_file(path) for path in [path for path in paths if os.path.lexists(path)][: MAX_FILES // 3]]


def read_project_file(path: str) -> ProjectFile:
    file = _read(path, folder := os.path.dirname(path))
    if b"rule_packs" not in file.data:
        return file
    # Only then, since the guard's launch would wait for these imports.
    from defenseclaw_engine.base.yaml_file import YamlFile

    with suppress(DefenseClawError):
        if isinstance(named := YamlFile(file.data, Path(path), MAX_NODES).at(["rule_packs"]), list):
            names = [name for name in named[:MAX_PACKS] if isinstance(name, str) and name.isprintable()]
            return replace(file, packs=tuple((name, _read(os.path.join(folder, name), folder)) for name in names))
    return file


def _read(path: str, folder: str) -> ProjectFile:
    shown = os.path.normpath(path).encode(errors="replace").decode()
    try:
        if not is_within(os.path.realpath(path), folder):
            raise DefenseClawError(f"{shown} leads out of the project")
        if (data := read_bytes(Path(path), MAX_BYTES)) is None:
            raise DefenseClawError(f"{shown} does not exist")
    except DefenseClawError as error:
        return ProjectFile(shown, problem=str(error).encode(errors="replace").decode())
    return ProjectFile(shown, data)


def with_history(known: list[ProjectFile], present: list[ProjectFile]) -> list[ProjectFile]:
    """A running session keeps the texts that it has seen, so that an edit takes none of their limits away."""
    gone = [file for file in known if not file.replaced_us and file not in present]
    past = [
        *(file for file in known if file.replaced_us),
        *(replace(file, replaced_us=_changed_us(file.path)) for file in gone),
    ]
    # Of a text that has come and gone several times, the last is enough.
    files = [*{replace(file, replaced_us=0): file for file in past}.values(), *present]
    return files if len(files) <= MAX_FILES else known


def _changed_us(path: str) -> int:
    with suppress(OSError):
        return os.stat(path).st_ctime_ns // 1000
    return time.time_ns() // 1000
