"""Reads config.yaml, with the files that it includes."""

import functools
import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, ValidationError

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.yaml_file import Location, Section, YamlFile, first_fault, listed
from defenseclaw_engine.config.models import Config

MAX_INCLUDED = 64
_MAY_BE_INCLUDED = ("config_version", "include", "acp", "gateway", "tests")


class _Includes(Section):
    model_config = ConfigDict(extra="ignore")

    include: Annotated[tuple[str, ...], BeforeValidator(listed)] = ()


class ConfigFiles:
    """A later file's value wins, and lists add up."""

    def __init__(
        self, data: bytes | None, path: Path, wanted: list[Path] | None = None, *, is_included: bool = False
    ) -> None:
        """`wanted` gets each file that is asked for, even if reading it then fails."""
        self._wanted = [] if wanted is None else wanted
        # config.yaml itself is the last.
        self.files: list[YamlFile] = []
        self._add((_included if is_included else YamlFile)(data or b"", path), [])
        self.config = self._validate()

    def setting(self, location: Location) -> list[YamlFile]:
        """The files that have a value there."""
        return [file for file in self.files if file.at(location) is not None]

    def _add(self, file: YamlFile, chain: list[str]) -> None:
        chain = [*chain, real := os.path.realpath(file.path)]
        for at, name in enumerate(file.validate(_Includes).include):
            path = Path(
                os.path.normpath(os.path.join(os.path.dirname(real), os.path.expanduser(name.replace("\0", ""))))
            )
            if os.path.realpath(path) in chain:
                raise file.fault(["include", at], f"{name} leads back to itself; remove one of the includes")
            if any(os.path.realpath(known.path) == os.path.realpath(path) for known in self.files):
                continue
            if len(self.files) + len(chain) > MAX_INCLUDED:
                raise file.fault(["include", at], f"more files are included than the limit of {MAX_INCLUDED}")
            self._wanted.append(path)
            try:
                data = read_bytes(path)
            except DefenseClawError as error:
                raise file.fault(["include", at], str(error)) from None
            if not (data or b"").strip():
                raise file.fault(["include", at], f"{path} {'does not exist' if data is None else 'is empty'}")
            self._add(_included(data or b"", path), chain)
        self.files.append(file)

    def _validate(self) -> Config:
        if len(self.files) == 1:
            return self.files[0].validate(Config)
        merged = functools.reduce(_merged, (file.value or {} for file in self.files))
        try:
            return Config.model_validate(merged | {"include": [str(file.path) for file in self.files[:-1]]})
        except ValidationError as invalid:
            raise self.fault(*first_fault(invalid)) from None

    def fault(self, location: Location, message: str) -> DefenseClawError:
        # A position in a list that several files add to is a position in one of them.
        if (depth := next((at for at, step in enumerate(location) if isinstance(step, int)), None)) is not None:
            index = int(location[depth])
            for file in self.setting(location[:depth]):
                if index < len(own := listed(file.at(location[:depth]))):
                    return file.fault([*location[:depth], index, *location[depth + 1 :]], message)
                index -= len(own)
        return (self.setting(location) or self.setting(location[:-1]) or self.files)[-1].fault(location, message)


def _included(data: bytes, path: Path) -> YamlFile:
    file = YamlFile(data, path)
    file.validate(_Includes)
    for key in (key for key in file.value or {} if key not in _MAY_BE_INCLUDED):
        raise file.fault(
            [key], "only config.yaml can set this" if key == "deployment_mode" else Config.advice_on(str(key))
        )
    profiles, folder = file.at(["acp", "profiles"]), os.path.dirname(os.path.realpath(path))
    for name in profiles if isinstance(profiles, dict) else ():
        if isinstance(packs := file.at(["acp", "profiles", name, "rule_packs"]), list):
            packs[:] = [
                os.path.join(folder, os.path.expanduser(pack)) if isinstance(pack, str) else pack for pack in packs
            ]
    return file


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    if isinstance(old, list) and isinstance(new, list):
        return old + new
    return old if new is None else new


def parse_config(data: bytes | None, path: Path) -> Config:
    return ConfigFiles(data, path).config


def load_files(data_dir: DataDir) -> ConfigFiles:
    return ConfigFiles(read_bytes(data_dir.config), data_dir.config)


def load_config(data_dir: DataDir) -> Config:
    return load_files(data_dir).config
