"""Settings that load, and yet do not do what their author meant."""

import difflib
import fnmatch
from collections.abc import Collection, Iterator

from defenseclaw_engine.agents.catalog import load_catalog
from defenseclaw_engine.base.yaml_file import Location, YamlFile
from defenseclaw_engine.config.models import DEFAULT_PROFILE, Acp, Config, Profile, RuleException, home_of
from defenseclaw_engine.detect.book import RuleBook
from defenseclaw_engine.editors import CLIENTS
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.vocabulary import SEVERITY_RANK
from defenseclaw_engine.notify.endpoints import NotSent, sender_for
from defenseclaw_engine.policy.secrets import KNOWN_VALUE

Fault = tuple[Location, str]
# The guard's own rulings, which a setting governs and no exception does.
_NOT_EXCEPTABLE = {"NET-": "use `network.allow`", "SANDBOX-": "use `allowed_paths`", "GUARD-": "it protects a secret"}


def misplaced_keys(file: YamlFile) -> Iterator[Fault]:
    """config.yaml ignores the top-level sections of other programs, and with them a key of ours that has slipped there."""
    for key in (str(key) for key in file.value or {} if key not in (*Config.model_fields, "tests")):
        if home := home_of(key):
            yield [key], f"this key belongs {home}, and has no effect here"
        elif near := difflib.get_close_matches(key, [*Config.model_fields, "tests"], 1, 0.8):
            yield [key], f"this key has no effect; did you mean `{near[0]}`?"


def faults_in_assignments(acp: Acp) -> Iterator[Fault]:
    named: list[tuple[Location, str | None]] = [(["default_profile"], acp.default_profile)]
    for section in "clients", "agents", "bindings":
        named += [([section, key, "profile"], switch.profile) for key, switch in getattr(acp, section).items()]
    for location, name in named:
        if name not in (None, DEFAULT_PROFILE, *acp.profiles):
            yield ["acp", *location], f"there is no profile '{name}'{_suggestion(str(name), acp.profiles, 0.6)}"
    for section, known in _known_names().items():
        yield from ((["acp", section, key], why) for key in getattr(acp, section) if (why := _misspelt(key, known)))
    for key in acp.bindings:
        pairs = zip(BindingId.parse(key), _known_names().values(), strict=True)
        yield from ((["acp", "bindings", key], why) for name, known in pairs if (why := _misspelt(name, known)))


def faults_in_urls(urls: tuple[str, ...]) -> Iterator[Fault]:
    for at, url in enumerate(urls):
        try:
            sender_for(url)
        except NotSent as error:
            yield ["gateway", "notify", "urls", at], str(error)


def faults_in(profile: Profile, rules: RuleBook) -> Iterator[Fault]:
    """Each location is inside the profile. `rules` are needed only if it has exceptions."""
    network, budget = profile.network, profile.budget
    for at, exception in enumerate(profile.exceptions):
        for key, why in _faults_of_exception(exception, rules):
            yield ["exceptions", at, key], why
    if (
        profile.confirm_at != Profile().confirm_at
        and SEVERITY_RANK[profile.confirm_at.upper()] > SEVERITY_RANK[profile.block_at.upper()]
    ):
        yield ["confirm_at"], f"has no effect, since `block_at: {profile.block_at}` already blocks that"
    for key in (key for key in ("allow", "forward") if network.mode == "open" and getattr(network, key)):
        yield ["network", key], "has no effect with `mode: open`"
    for at, host in enumerate(network.allow):
        if any(fnmatch.fnmatchcase(host, denied) for denied in network.deny):
            yield ["network", "allow", at], "has no effect, since `deny` covers it and wins"
    for at, path in enumerate(profile.allowed_paths):
        if any(
            f"{path.rstrip('/')}/".startswith(f"{denied.removesuffix('**').rstrip('/')}/")
            for denied in profile.denied_paths
        ):
            yield ["allowed_paths", at], "has no effect, since `denied_paths` covers it and wins"
    if "switch_mode" in profile.auto_approve:
        yield (
            ["auto_approve", profile.auto_approve.index("switch_mode")],
            "has no effect: only the user approves a change of mode",
        )
    if budget and not any(value is not None for key, value in budget if key != "per"):
        yield ["budget"], "limits nothing; add `cost_usd`, `tokens`, `tool_calls` or `elapsed_seconds`"
    for section, known in _known_names().items():
        for at, name in enumerate(getattr(profile, key := f"allowed_{section}")):
            if why := _misspelt(name, known):
                yield [key, at], why


def _faults_of_exception(exception: RuleException, rules: RuleBook) -> Iterator[tuple[str, str]]:
    known = rules.rules | {KNOWN_VALUE.id: KNOWN_VALUE}
    if families := {rule.family for id, rule in known.items() if fnmatch.fnmatchcase(id, exception.rule)}:
        if exception.paths and families == {"command"}:
            yield "paths", "has no effect on a command rule; use `match`"
    elif fix := next((fix for start, fix in _NOT_EXCEPTABLE.items() if exception.rule.startswith(start)), ""):
        yield "rule", f"{exception.rule} takes no exceptions; {fix}"
    else:
        yield "rule", unknown_rule(exception.rule, known)


def unknown_rule(id: str, known: Collection[str]) -> str:
    return f"there is no rule {id}{_suggestion(id.upper(), known, 0.6)}"


def _known_names() -> dict[str, Collection[str]]:
    return {"clients": CLIENTS, "agents": load_catalog().agents}


def _misspelt(name: str, known: Collection[str]) -> str:
    """A custom agent can have any name, so only one that is close to a known name counts."""
    hint = "" if name in known else _suggestion(name.lower(), known, 0.8)
    return hint and f"'{name}' is not in the catalog{hint}"


def _suggestion(name: str, known: Collection[str], closeness: float) -> str:
    return "".join(f"; did you mean `{near}`?" for near in difflib.get_close_matches(name[:80], known, 1, closeness))
