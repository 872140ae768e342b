"""The policy that holds in one folder, and where each of its values comes from."""

import functools
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.config.load import ConfigFiles, load_files
from defenseclaw_engine.config.models import Config, Profile
from defenseclaw_engine.config.resolve import profile_named
from defenseclaw_engine.detect.book import NO_RULES, RuleBook
from defenseclaw_engine.launch.lock import read_lock
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.project_file import ProjectFile
from defenseclaw_engine.operator.projects import latest_turns
from defenseclaw_engine.policy.layering import Layered, flat_settings, layer, with_modes
from defenseclaw_engine.policy.loaded import rules_for
from defenseclaw_engine.policy.project_files import project_files
from defenseclaw_engine.policy.trust import Trust, read_trust

DEFAULT = "default"
_EFFECTS = {"tightens": " (tightens)", "loosens": " (loosens, trusted)", "ignored": " (would loosen, ignored)"}
_MANAGED = "This machine is managed: its administrator keeps the profile, and a project can only tighten it."


class Value(NamedTuple):
    """A setting, or one entry of a list."""

    key: str
    value: Any
    # A file and its line, or `default`.
    source: str
    # For a project's: `tightens`, `loosens` or `ignored`.
    effect: str = ""

    @property
    def origin(self) -> str:
        return abbreviate_home(self.source) + _EFFECTS.get(self.effect, "")


@dataclass(frozen=True)
class InForce:
    files: ConfigFiles
    profile_name: str
    base: Profile
    folders: list[str]
    project: list[ProjectFile]
    layered: Layered
    # None on a managed machine.
    trust: Trust | None

    def values(self) -> list[Value]:
        changes, found = self.layered.changes, []
        for key, value in flat_settings(self.base).items():
            own = [Value(key, c.wish.value, c.wish.source, c.effect) for c in changes if c.wish.key == key]
            if isinstance(value, tuple):
                found += [*self._entries(key, value), *own] or [Value(key, [], DEFAULT)]
            else:
                is_replaced = any(each.effect != "ignored" for each in own)
                found += [Value(key, value, self._source_of(key))] * (not is_replaced) + own
        listed = {each.key for each in found}
        return found + [
            Value(c.wish.key, c.wish.value, c.wish.source, c.effect) for c in changes if c.wish.key not in listed
        ]

    def _entries(self, key: str, entries: tuple[Any, ...]) -> list[Value]:
        location = ["acp", "profiles", self.profile_name, *key.split(".")]
        files = self.files.setting(location)
        places = [file.place_of([*location, at]) for file in files for at in range(len(file.at(location)))]
        return [Value(key, entry, place) for entry, place in zip(entries, places, strict=False)]

    def _source_of(self, key: str) -> str:
        locations = [["acp", "profiles", self.profile_name, *key.split(".")], *[["acp", "mode"]] * (key == "mode")]
        return next((files[-1].place_of(at) for at in locations if (files := self.files.setting(at))), DEFAULT)

    @property
    def notes(self) -> list[str]:
        notes = [
            *self.layered.problems,
            *(f"{name} is in {mode} mode by its own setting." for name, mode in self._own_modes.items()),
        ]
        if self.trust is None:
            return [*notes, _MANAGED] if not self.files.config.is_managed or self.layered.having("ignored") else notes
        return notes + ["To accept what is ignored, run `defenseclaw policy trust`."] * bool(
            self.layered.having("ignored")
        )

    def to_json(self) -> dict[str, Any]:
        files = [{"path": file.path, "trusted": bool(self.trust and self.trust.of(file))} for file in self.project]
        return {
            "profile": self.profile_name,
            "policy": self.layered.profile.model_dump(mode="json"),
            "values": [each._asdict() for each in self.values()],
            "project_files": files,
            "problems": self.layered.problems,
            "notes": self.notes,
        }

    @property
    def _own_modes(self) -> dict[str, str]:
        """The bindings that use this profile, but in a mode of their own."""
        acp = self.files.config.acp
        own = (
            (name, switch.mode) for name, switch in acp.bindings.items() if switch.mode not in (None, self.base.mode)
        )
        return {
            name: str(mode) for name, mode in own if acp.assigned_profile(BindingId.parse(name))[0] == self.profile_name
        }


def policy_in(data_dir: DataDir, folder: str | None, name: str | None = None, *, with_rules: bool = False) -> InForce:
    files = load_files(data_dir)
    acp, project = files.config.acp, project_files(folders := [folder] if folder else [])
    profile = profile_named(acp, name := name or acp.default_profile)
    base = with_modes(profile, profile.mode or acp.mode or "observe")
    needs_rules = with_rules or any(file.packs for file in project)
    rules = rules_for(base, built_in_rules(data_dir, writes_cache=True), data_dir) if needs_rules else NO_RULES
    trust = None if is_managed(data_dir, files.config) else read_trust(data_dir) if project else Trust()
    return InForce(files, name, base, folders, project, layer(base, rules, project, trust), trust)


def is_managed(data_dir: DataDir, config: Config) -> bool:
    with suppress(DefenseClawError):
        return config.is_managed or any(read_lock(path).managed for path in data_dir.contract_locks())
    return False


def built_in_rules(data_dir: DataDir, *, writes_cache: bool) -> RuleBook:
    """Compiled in the user's cache folder, so that the data folder is left alone. It borrows the gateway's."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "defenseclaw")
    if not writes_cache:
        return _loaded(data_dir.cache if any(data_dir.cache.glob("rules-*.db")) else folder, False)
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for compiled in data_dir.cache.glob("rules-*.db"):
            with suppress(FileExistsError):
                (folder / compiled.name).symlink_to(compiled)
    return _loaded(folder, True)


@functools.lru_cache(maxsize=2)
def _loaded(cache: Path, writes_cache: bool) -> RuleBook:
    return RuleBook.built_in(cache, writes_cache=writes_cache)


def text_of(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(
            f"{key}: {text_of(each)}" for key, each in value.items() if each and (key, each) != ("match", "*")
        )
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(text_of, value))}]"
    return "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def known_projects(data_dir: DataDir) -> list[str]:
    """The folders with a policy file, among this one, those of the latest sessions and those that are trusted."""
    folders = [os.getcwd()]
    with suppress(DefenseClawError):
        folders += map(os.path.dirname, read_trust(data_dir).files)
    folders += [turn.folder for turn in latest_turns(data_dir)]
    found = (project_files([folder]) for folder in dict.fromkeys(folders))
    return list(dict.fromkeys(os.path.dirname(files[-1].path) for files in found if files))
