"""What a project's file asks for. A mistake costs only the value that it is in, so that the other limits stay."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.yaml_file import Location, YamlFile, first_fault
from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.model.project_file import ProjectFile
from defenseclaw_engine.policy.project_files import MAX_BYTES, MAX_NODES, MAX_PACKS

SECTIONS = ("network", "budget")
# Of the file, and not of a profile.
OWN_KEYS = ("tests", "version")
_MAX_PROBLEMS = 10


class Wish(NamedTuple):
    """A value, or one entry of a list."""

    # Such as `network.allow`.
    key: str
    value: Any
    is_entry: bool
    # The file and line.
    source: str


class Wishes(NamedTuple):
    wishes: list[Wish]
    problems: list[str]
    file: YamlFile | None = None


def yaml_of(file: ProjectFile) -> YamlFile:
    if file.problem or len(file.data) > MAX_BYTES:
        raise DefenseClawError(file.problem or f"{file.path} is too large")
    return YamlFile(file.data, Path(file.path), MAX_NODES)


@functools.lru_cache(maxsize=128)
def wishes_in(project: ProjectFile) -> Wishes:
    try:
        file = yaml_of(project)
        if not isinstance(file.value or {}, dict):
            raise file.fault([], "should be `key: value` lines, as in a profile")
    except DefenseClawError as error:
        return Wishes([], [str(error)])
    found = Wishes([], [], file)
    for location, value in _leaves(file.value or {}):
        try:
            found.wishes.extend(_wishes_at(file, location, value))
        except DefenseClawError as error:
            found.problems.append(str(error))
    del found.problems[_MAX_PROBLEMS:]
    return found


def _leaves(settings: dict[Any, Any], above: Location = ()) -> Iterator[tuple[Location, Any]]:
    for key, value in settings.items():
        if not above and key in SECTIONS and isinstance(value, dict):
            yield from _leaves(value, [key])
        elif not above and (key == "tests" or (key == "version" and value in (None, 1))):
            continue
        elif isinstance(value, list) and value:
            yield from (([*above, str(key), at], entry) for at, entry in enumerate(value))
        else:
            yield [*above, str(key)], value


def _wishes_at(file: YamlFile, location: Location, value: Any) -> Iterator[Wish]:
    """An empty value asks for nothing, but its key is checked all the same."""
    keys = [step for step in location if isinstance(step, str)]
    is_entry = len(keys) < len(location)
    if keys[0] in ("acp", "profiles", "gateway", "include", "config_version", "deployment_mode"):
        raise file.fault(keys[:1], "a project's file holds only a profile's keys, at its top level")
    if keys == ["version"]:
        raise file.fault(keys, "this release reads version 1")
    if keys == ["rule_packs"] and is_entry and int(location[-1]) >= MAX_PACKS:
        raise file.fault(location, f"a project has at most {MAX_PACKS} rule packs")
    try:
        given = functools.reduce(lambda inner, key: {key: inner}, reversed(keys), [value] if is_entry else value)
        settings = Profile.model_validate(given).model_dump()
    except ValidationError as invalid:
        where, message = first_fault(invalid)
        raise file.fault([*location, *where[len(location) :]], message) from None
    if value in (None, []):
        return
    value = functools.reduce(lambda outer, key: outer[key], keys, settings)
    value, folder = value[0] if is_entry else value, os.path.dirname(file.path)
    if keys == ["exceptions"]:
        value["paths"] = tuple(_placed(glob, folder, only_inside=True) for glob in value["paths"])
    elif keys in (["allowed_paths"], ["denied_paths"]):
        value = _placed(value, folder, only_inside=keys == ["allowed_paths"])
    yield Wish(".".join(keys), value, is_entry, file.place_of(location))


def _placed(glob: str, folder: str, *, only_inside: bool) -> str:
    """`./` and `../` start at the file's folder. A bare name that loosens holds only inside the project."""
    if glob.startswith(("./", "../")) or glob in (".", ".."):
        return os.path.normpath(os.path.join(folder, glob))
    return f"{folder}/**/{glob}" if only_inside and not glob.startswith(("/", "~")) else glob
