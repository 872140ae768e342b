"""One generation of the configuration, with its rules loaded."""

import os
from pathlib import Path

from defenseclaw_engine.base.custody import fault_on_path
from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.tokens import lasting_token
from defenseclaw_engine.config.models import Config, Profile
from defenseclaw_engine.detect.book import RuleBook, pack_file


def pack_paths(profile: Profile, data_dir: DataDir) -> list[Path]:
    """A relative path starts at the data folder."""
    return [data_dir.root / Path(pack).expanduser() for pack in profile.rule_packs]


def policy_files(config: Config, data_dir: DataDir) -> list[Path]:
    """config.yaml first."""
    packs = (path for profile in config.acp.profiles.values() for path in pack_paths(profile, data_dir))
    return list(dict.fromkeys([data_dir.config, *map(Path, config.include), *packs]))


def rules_for(profile: Profile, built_in: RuleBook, data_dir: DataDir) -> RuleBook:
    book = built_in
    for path in pack_paths(profile, data_dir):
        book = book.extended(pack_file(path))
    return book


class LoadedPolicy:
    """Building one loads every profile's packs, so a bad rule is refused before it can govern anything."""

    def __init__(self, config: Config, built_in: RuleBook, data_dir: DataDir, generation: int = 1) -> None:
        self.config, self.built_in, self.generation = config, built_in, generation
        self.files = policy_files(config, data_dir)
        for path in self.files[1:] if config.is_managed else ():
            if fault := fault_on_path(path, os.geteuid()):
                kind = "include" if str(path) in config.include else "rule pack"
                raise DefenseClawError(f"a managed {kind} must be in root's custody, and {fault}")
        self.key = lasting_token(data_dir.marker_key)
        self._books = {name: rules_for(profile, built_in, data_dir) for name, profile in config.acp.profiles.items()}

    def rules(self, profile: str) -> RuleBook:
        return self._books.get(profile, self.built_in)

    def same_as(self, other: "LoadedPolicy") -> bool:
        return self.config == other.config and all(self.rules(n).rules == other.rules(n).rules for n in self._books)
