"""An operator's changes to profiles."""

import glob
import re
from pathlib import Path
from typing import Any

import yaml

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.transaction import Draft
from defenseclaw_engine.base.yaml_file import YamlFile
from defenseclaw_engine.config.edit import add_values, config_in, own_value, set_values
from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.config.resolve import BindingRefused, admit, profile_named
from defenseclaw_engine.detect.book import RuleBook
from defenseclaw_engine.events import describe
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.operator.apply import Outcome
from defenseclaw_engine.operator.locks import locks_in
from defenseclaw_engine.policy.loaded import rules_for

# What an excerpt has in place of the real text.
_NOT_LITERAL = re.compile(r"\[REDACTED\]|…|\\(?:x\w\w|u\w{4}|U\w{8})")


def _own_settings(profile: Profile) -> dict[str, Any]:
    return profile.model_dump(mode="json", exclude_unset=True)


def profile_text(profile: Profile) -> str:
    """The profile as YAML, with each setting that it lacks as a comment that shows the default."""

    def lines(settings: dict[str, Any]) -> str:
        return "".join(
            yaml.safe_dump(
                {name: value},
                default_flow_style=None if isinstance(value, list | dict) else False,
                sort_keys=False,
                allow_unicode=True,
            )
            for name, value in settings.items()
        )

    own = _own_settings(profile)
    usual = Profile().model_dump(mode="json") | {
        "mode": "observe",
        "fail_mode": "closed",
        "budget": {"per": "day", "cost_usd": 20},
    }
    hints = lines({name: value for name, value in usual.items() if name not in own})
    return lines(own) + "".join(f"# {line}\n" for line in hints.splitlines())


def own_profile(draft: Draft, name: str) -> Profile:
    """The part of it that is in config.yaml, which is the only file that we write."""
    config_in(draft)
    return Profile.model_validate(own_value(draft, "acp", "profiles", name))


def parse_profile(text: str) -> Profile:
    return YamlFile(text.encode(errors="replace"), Path("line")).validate(Profile)


def plan_profile(draft: Draft, name: str, text: str) -> list[Outcome]:
    """Only the settings that differ are rewritten, so the rest keep their comments."""
    profile, data_dir = parse_profile(text), draft.data_dir
    if profile.rule_packs:
        rules_for(profile, RuleBook.built_in(data_dir.cache), data_dir)
    old, new = _own_settings(own_profile(draft, name)), _own_settings(profile)
    changes = {("acp", "profiles", name, key): new.get(key) for key in old | new if old.get(key) != new.get(key)}
    acp = set_values(draft, changes if old or new else {("acp", "profiles", name): {}}).acp  # type: ignore[arg-type]
    outcome = Outcome("changed", f"Changed profile '{name}'.")
    for lock in (lock for lock in locks_in(draft) if lock.profile == name and not lock.managed):
        try:
            admit(acp, lock.binding, lock.profile, lock.mode)
        except BindingRefused as refusal:
            outcome.details.append(f"This stops {lock.binding}: {refusal}.")
    return [outcome]


def plan_exception(draft: Draft, event: Event) -> list[Outcome]:
    """Excepts the event's rules for what it matched, in its profile, and nothing wider."""
    if not (event.kind == "evaluation" and event.rule_ids and event.evidence):
        raise DefenseClawError("only an event in which a rule matched something can become an exception")
    match = "*".join(map(glob.escape, _NOT_LITERAL.split(event.evidence)))
    if len(match.replace("*", "")) < 4:
        raise DefenseClawError("too little of what matched is on record to make a narrow exception; edit the profile")
    known = {(each.rule, each.match) for each in profile_named(config_in(draft).acp, event.profile).exceptions}
    added = [
        {"rule": rule, "match": match, "reason": "false alarm"} for rule in event.rule_ids if (rule, match) not in known
    ]
    add_values(draft, ("acp", "profiles", event.profile, "exceptions"), added)
    summary = f"Profile '{event.profile}' now lets `{match}` pass {', '.join(event.rule_ids)}."
    return [Outcome("changed", summary, BindingId(event.client, event.agent))]


def plan_allow(draft: Draft, name: str, kind: str, value: str) -> list[Outcome]:
    """Lists a host or a folder in a profile."""
    profile = profile_named(config_in(draft).acp, name)
    keys, listed = (
        (("network", "allow"), profile.network.allow) if kind == "host" else (("allowed_paths",), profile.allowed_paths)
    )
    add_values(draft, ("acp", "profiles", name, *keys), [value] * (value not in listed))
    return [Outcome("changed", f"Profile '{name}' now allows the {kind} {value}.")]


def plan_allow_event(draft: Draft, event: Event) -> list[Outcome]:
    """Lists the host or the folder that an event is about."""
    if not describe.can_allow(event):
        raise DefenseClawError("only a connection, or a write that a wall refused, can be allowed from here")
    if event.verb == "wall":
        return plan_allow(draft, event.profile, "folder", glob.escape(event.target))
    host = event.target.rpartition(":")[0].strip("[]")
    if "NET-DENIED" in event.rule_ids:
        raise DefenseClawError(f"{host} is under `network.deny` in profile '{event.profile}'; edit the profile")
    return plan_allow(draft, event.profile, "host", host)


def plan_acknowledge(draft: Draft, names: list[str]) -> list[Outcome]:
    """Each name is `client/entry`."""
    known = config_in(draft).acp.acknowledged
    add_values(draft, ("acp", "acknowledged"), [name for name in dict.fromkeys(names) if name not in known])
    return [Outcome("changed", f"Left {', '.join(names)} unguarded, with no more warnings.")]
