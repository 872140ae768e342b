"""A profile with a project's files on top. What tightens applies at once, and the rest only with the user's trust."""

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.config.resolve import fail_mode_of
from defenseclaw_engine.detect.book import RuleBook
from defenseclaw_engine.model.project_file import ProjectFile
from defenseclaw_engine.model.vocabulary import Mode
from defenseclaw_engine.policy.project_files import MAX_FILES
from defenseclaw_engine.policy.project_settings import SECTIONS, Wish, wishes_in, yaml_of
from defenseclaw_engine.policy.trust import Trust

_THRESHOLDS = ("critical", "high", "medium", "low")
# From loose to tight. A key that is named nowhere here loosens, so a new setting is safe by default.
_SCALES: dict[str, Sequence[object]] = {
    "mode": ("observe", "action"),
    "fail_mode": ("open", "closed"),
    "agent_updates": ("record", "ask", "stop"),
    "block_at": _THRESHOLDS,
    "confirm_at": _THRESHOLDS,
    "hands_off": ("emulate", "refuse"),
    "sandbox": ("never", "auto", "required"),
    "network.mode": ("open", "ask", "strict"),
    "model_traffic": ("pass", "inspect"),
    "checkpoints": (False, True),
}
_LISTS_OF_LIMITS = ("denied_methods", "denied_paths", "network.deny", "rule_packs")
# These narrow who may work in the project. They never admit an agent that the profile does not.
ADMISSIONS = ("allowed_clients", "allowed_agents")
Effect = Literal["tightens", "loosens", "ignored"]


class Change(NamedTuple):
    wish: Wish
    effect: Effect
    is_trusted: bool


@dataclass
class Layered:
    profile: Profile
    rules: RuleBook
    changes: list[Change] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # The project's files and packs.
    paths: list[str] = field(default_factory=list)
    # For each file that has such a list: the list's key, and who is on it.
    admissions: list[tuple[str, list[str]]] = field(default_factory=list)

    def having(self, effect: Effect) -> list[Wish]:
        return [change.wish for change in self.changes if change.effect == effect]

    @property
    def notes(self) -> list[str]:
        ignored = ", ".join(dict.fromkeys(wish.key for wish in self.having("ignored")))
        return [
            *self.problems,
            *[f"The project's policy is not trusted, so these are ignored: {ignored}"] * bool(ignored),
        ]

    def refusal(self, client: str, agent: str) -> str:
        members = dict(zip(ADMISSIONS, (client, agent), strict=True))
        refusing = (f"`{key}: [{', '.join(names)}]`" for key, names in self.admissions if members[key] not in names)
        return next(
            (f"The project's policy has {setting}, which leaves out {client}/{agent}." for setting in refusing), ""
        )


def with_modes(profile: Profile, mode: Mode) -> Profile:
    return profile.model_copy(update={"mode": mode, "fail_mode": fail_mode_of(profile, mode)})


def flat_settings(profile: Profile) -> dict[str, Any]:
    settings = profile.model_dump()
    inner = {f"{name}.{key}": value for name in SECTIONS for key, value in (settings.pop(name) or {}).items()}
    return settings | inner


def layer(profile: Profile, rules: RuleBook, files: Sequence[ProjectFile], trust: Trust | None) -> Layered:
    """`profile` is `with_modes`. With no `trust`, as on a managed machine, nothing loosens."""
    layered, settings = Layered(profile, rules), flat_settings(profile)
    for file, is_trusted in _in_force(files[:MAX_FILES], trust or Trust()):
        wishes, problems, _ = wishes_in(file)
        layered.problems += [] if file.replaced_us else problems
        layered.paths += [file.path, *(pack.path for _, pack in file.packs if not pack.problem)]
        for key in ADMISSIONS:
            layered.admissions += [(key, names)] if (names := [w.value for w in wishes if w.key == key]) else []
        for wish in wishes:
            if effect := _apply(wish, file, settings, layered, is_trusted=is_trusted):
                layered.changes += [Change(wish, effect, is_trusted)] * (effect != "ignored" or not file.replaced_us)
    if settings["mode"] == "action":
        settings["fail_mode"] = "closed"
    layered.profile = _profile_of(settings) if layered.changes else profile
    return layered


def _in_force(files: Sequence[ProjectFile], trust: Trust) -> list[tuple[ProjectFile, bool]]:
    """Trust in a file's present text sets its earlier texts aside, but only if it was given after they were replaced."""
    trusted = set()
    for file in (file for file in files if not file.replaced_us):
        replaced_us = max(other.replaced_us for other in files if other.path == file.path)
        if (given := trust.of(file)) and given.trusted_us > replaced_us:
            trusted.add(file.path)
    return [(file, file.path in trusted) for file in files if not (file.replaced_us and file.path in trusted)]


def _apply(
    wish: Wish, file: ProjectFile, settings: dict[str, Any], layered: Layered, *, is_trusted: bool
) -> Effect | None:
    key, value, current = wish.key, wish.value, settings.get(wish.key)
    if key in ADMISSIONS:
        return "tightens" if not current or value in current else None
    if key == "rule_packs":
        return _add_pack(wish, file, layered)
    if value in (current or ()) if wish.is_entry else value == current:
        return None
    if not (tightens := _tightens(wish, current)) and not is_trusted:
        return "ignored"
    settings[key] = (*(current or ()), value) if wish.is_entry else value
    return "tightens" if tightens else "loosens"


def _tightens(wish: Wish, current: Any) -> bool:
    if scale := _SCALES.get(wish.key):
        return scale.index(wish.value) > scale.index(current)
    if wish.key.startswith("budget."):
        return current is None or (wish.key != "budget.per" and wish.value < current)
    return wish.key in _LISTS_OF_LIMITS


def _add_pack(wish: Wish, file: ProjectFile, layered: Layered) -> Effect | None:
    pack = dict(file.packs).get(wish.value) or ProjectFile(os.path.dirname(file.path), problem="it cannot be read")
    try:
        # An earlier text of the same pack has the same ids, and its rules stay.
        layered.rules = _extended(layered.rules, pack, layered.paths.count(pack.path) > 1)
    except DefenseClawError as error:
        layered.problems += [f"{wish.source}: rule_packs: {error}" if pack.problem else str(error)] * (
            not file.replaced_us
        )
        return None
    return "tightens"


@functools.lru_cache(maxsize=64)
def _extended(rules: RuleBook, pack: ProjectFile, is_repeated: bool) -> RuleBook:
    return rules.extended(yaml_of(pack), is_foreign=True, may_repeat_ids=is_repeated)


def _profile_of(settings: dict[str, Any]) -> Profile:
    nested: dict[str, Any] = {}
    for key, value in settings.items():
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    return Profile.model_validate(nested)
