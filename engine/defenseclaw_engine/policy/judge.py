"""Turns findings into a verdict, as one profile says."""

import fnmatch
import functools
import hashlib
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple, get_args

from defenseclaw_engine.base.text import from_utf8, to_utf8
from defenseclaw_engine.config.models import METHOD_OF_TOOL_KIND, Profile
from defenseclaw_engine.detect.book import RuleBook
from defenseclaw_engine.detect.finding import Finding
from defenseclaw_engine.detect.inspection import Hits, Inspection
from defenseclaw_engine.detect.shell.values import shown
from defenseclaw_engine.detect.zones import Zones
from defenseclaw_engine.model.hosts import Connection
from defenseclaw_engine.model.secrets import SecretNote
from defenseclaw_engine.model.subject import Subject
from defenseclaw_engine.model.verdict import Ruling, Span, Verdict
from defenseclaw_engine.model.vocabulary import ACTION_RANK, SEVERITY_RANK, Action, Mode, Role
from defenseclaw_engine.model.workspace import Workspace
from defenseclaw_engine.policy.evidence import excerpt, fingerprint, merged
from defenseclaw_engine.policy.exceptions import Exceptions
from defenseclaw_engine.policy.hosts import rule_on
from defenseclaw_engine.policy.needs import needs_of
from defenseclaw_engine.policy.scope import steps_of
from defenseclaw_engine.policy.secrets import named, with_known_values

MAX_RULE_IDS = 8
_MAX_MASKED = 100
# For a family's finding in text of each role: the action at `block_at`, at `confirm_at`, and below.
_ACTIONS: dict[tuple[str, Role | None], tuple[Action, Action, Action]] = {
    **{("secret", role): ("redact", "redact", "redact") for role in get_args(Role)},
    ("secret", "verbatim"): ("alert", "alert", "alert"),
    ("injection", "prompt"): ("block", "alert", "alert"),
    ("injection", "content"): ("confirm", "alert", "alert"),
    ("injection", "output"): ("alert", "alert", "alert"),
}


class Weighed(NamedTuple):
    findings: list[Finding]
    action: Action
    text: int | None = None
    approved: bool = False

    @property
    def finding(self) -> Finding:
        return self.findings[0]


class Judge:
    def __init__(
        self, profile: Profile, mode: Mode, rules: RuleBook, key: bytes = b"", policy_files: Sequence[str] = ()
    ) -> None:
        self.rules, self._key, self._policy_files = rules, key, policy_files
        self._exceptions = Exceptions(profile.exceptions, key, lambda workspace: self._zones(workspace))
        self._profile, self._enforcing = profile, mode == "action"
        self._block_at, self._confirm_at = (SEVERITY_RANK[at.upper()] for at in (profile.block_at, profile.confirm_at))
        self._is_denied = re.compile("|".join(map(fnmatch.translate, profile.denied_methods)) or "(?!)").match
        self._zones = functools.lru_cache(maxsize=256)(self._zones_of)

    def if_clean(self, subject: Subject) -> Verdict | None:
        """The verdict, if nothing at all is found. It costs little where much is."""
        verdict = None if subject.connection or subject.known_secrets else self.judge(subject, is_glance=True)
        return verdict if verdict and verdict.raw_action == "allow" else None

    def judge(self, subject: Subject, *, is_glance: bool = False) -> Verdict:
        verdict, inspection = Verdict(), self._inspection(subject, is_glance=is_glance)
        if activity := subject.activity:
            if activity.commands:
                if unresolved := {touch.spelling for touch in inspection.touches} - activity.real_paths.keys():
                    return Verdict(unresolved=list(unresolved))
                for script, command in zip(inspection.scripts, activity.commands, strict=True):
                    verdict.steps += steps_of(script, command, inspection) if subject.surface == "permission" else []
            verdict.unmediated = subject.unmediated
        found, verdict.carry = self.rules.inspect(inspection), inspection.carry
        found = with_known_values(found, subject) if (found and not is_glance) or subject.known_secrets else found
        denial = self._denial(subject) if self._profile.denied_methods else ""
        if found or denial:
            if is_glance:
                return Verdict("block", "block")
            self._decide(subject, [self._weighed(subject, hits) for hits in found], denial, verdict)
        if subject.connection:
            return self._connection_verdict(subject.connection, verdict)
        if activity and (verdict.approvals or subject.surface == "permission" or activity.commands):
            verdict.needs = needs_of(inspection, activity)
        return verdict

    def matching_rules(self, subject: Subject) -> set[str]:
        """Before any exception. Its paths must be resolved."""
        return {hits.findings[0].rule.id for hits in self.rules.inspect(self._inspection(subject))}

    def _inspection(self, subject: Subject, *, is_glance: bool = False) -> Inspection:
        inspection = Inspection(subject, is_glance=is_glance)
        if activity := subject.activity:
            inspection.add(activity)
            inspection.zones = self._zones(activity.workspace)
        return inspection

    def _connection_verdict(self, connection: Connection, of_command: Verdict) -> Verdict:
        is_suspect = bool(of_command.rule_ids)
        return self.verdict_for(rule_on(connection, self._profile.network, is_suspect=is_suspect))

    def find_secrets(self, subject: Subject) -> Verdict:
        """Where action mode would redact the subject's text."""
        hits = with_known_values(self.rules.inspect(Inspection(subject)), subject)
        found = [
            kept for each in hits if (kept := self._without_exceptions(self._weighed(subject, each), subject)).findings
        ]
        verdict = Verdict(spans=_spans(found, 0))
        if found := _unreported(found, subject):
            rule = found[0].finding.rule
            verdict.secret, verdict.rule_ids, verdict.severity = self._note(subject, found), [rule.id], rule.severity
        return verdict

    def verdict_for(self, ruling: Ruling) -> Verdict:
        action = ruling.action if self._enforcing or ruling.applies_in_observe_mode else "allow"
        verdict = Verdict(action, ruling.action, reason=ruling.reason, severity=ruling.severity)
        verdict.secret, verdict.spent = ruling.secret, ruling.spent
        verdict.rule_ids, verdict.finding_count = ([ruling.rule_id], 1) if ruling.rule_id else ([], 0)
        return verdict

    def _zones_of(self, workspace: Workspace) -> Zones:
        profile = self._profile
        return Zones(workspace, profile.allowed_paths + workspace.opened, profile.denied_paths, self._policy_files)

    def _weighed(self, subject: Subject, hits: Hits) -> Weighed:
        rule, role = hits.findings[0].rule, None if hits.text is None else subject.texts[hits.text][0]
        at_block, at_confirm, below = _ACTIONS.get((rule.family, role), ("block", "confirm", "alert"))
        rank = SEVERITY_RANK[rule.severity]
        action = at_block if rank >= self._block_at else at_confirm if rank >= self._confirm_at else below
        is_hidden_later = rule.family == "secret" and not subject.hides_secrets
        return Weighed(hits.findings, "allow" if is_hidden_later else action, hits.text)

    def _denial(self, subject: Subject) -> str:
        methods = [subject.operation] if subject.operation else []
        if activity := subject.activity:
            runs = bool(activity.commands) and activity.kind != "mcp"
            kinds = [activity.kind, *["edit"] * bool(activity.writes), *["execute"] * runs]
            methods += [METHOD_OF_TOOL_KIND[kind] for kind in kinds if kind in METHOD_OF_TOOL_KIND]
        return next((f"The profile denies {method}." for method in methods if self._is_denied(method)), "")

    def _decide(self, subject: Subject, found: list[Weighed], denial: str, verdict: Verdict) -> None:
        found_secrets = (f.target for w in found if w.finding.rule.family == "secret" for f in w.findings)
        secrets = itertools.chain(map(from_utf8, subject.known_secrets), found_secrets)
        found = [kept for w in found if w.action != "allow" and (kept := self._without_exceptions(w, subject)).findings]
        spans, found = _spans(found, subject.look_behind), _unreported(found, subject)
        # One injection trips several rules, and the strongest says it all.
        strongest = max((_injection_rank(w) for w in found), default=0)
        found = [w for w in found if _injection_rank(w) in (0, strongest)]
        if approved := set(subject.approved):
            found = [_approved(w) if w.action == "confirm" and _approval_keys(w) <= approved else w for w in found]
        found.sort(key=lambda w: (ACTION_RANK[w.action], SEVERITY_RANK[w.finding.rule.severity]), reverse=True)
        if found:
            worst = found[0].finding
            verdict.raw_action = found[0].action
            verdict.reason = ("Approved earlier. " if found[0].approved else "") + worst.rule.reason
            verdict.severity = max((w.finding.rule.severity for w in found), key=SEVERITY_RANK.__getitem__)
            rule_ids = list(dict.fromkeys(w.finding.rule.id for w in found))
            verdict.rule_ids, verdict.finding_count = rule_ids[:MAX_RULE_IDS], _count(found)
            if worst.rule.family == "secret":
                verdict.evidence = fingerprint(worst.target, self._key)
            else:
                verdict.evidence = excerpt(worst.source or shown(worst.target), self.rules, secrets)
            verdict.secret = self._note(subject, found) if subject.exposure else None
            if verdict.secret and verdict.raw_action == "redact":
                verdict.reason = verdict.secret.sentence
            asked = (w for w in found if w.action == "confirm" or w.approved)
            verdict.approvals = list({key for w in asked for key in _approval_keys(w)})
            verdict.taints = list({w.finding.rule.family for w in found if _taints(w, subject)})
        if denial and verdict.raw_action != "block":
            verdict.raw_action, verdict.reason = "block", denial
            verdict.severity = max(verdict.severity, "HIGH", key=SEVERITY_RANK.__getitem__)

        verdict.unmediated = verdict.unmediated or (subject.unmediated and bool(spans))
        if self._enforcing:
            verdict.action, verdict.spans = verdict.raw_action, spans
            # What the agent has done cannot be blocked, unless the frame that reports it is itself denied.
            if verdict.unmediated and verdict.action in ("confirm", "block") and not self._is_denied(subject.operation):
                verdict.action = "alert"

    def _note(self, subject: Subject, found: list[Weighed]) -> SecretNote | None:
        if not (hidden := [finding for w in found if w.action == "redact" for finding in w.findings]):
            return None
        known = [*map(from_utf8, subject.known_secrets), *(finding.target for finding in hidden[:_MAX_MASKED])]
        source = excerpt(from_utf8(subject.source), self.rules, known)
        return SecretNote(named(hidden), source, subject.exposure if self._enforcing else "reached")

    def _without_exceptions(self, weighed: Weighed, subject: Subject) -> Weighed:
        return weighed._replace(findings=self._exceptions.left_of(weighed.findings, subject))


def _unreported(found: list[Weighed], subject: Subject) -> list[Weighed]:
    if not (reported := set(map(from_utf8, subject.reported))):
        return found
    left = (w._replace(findings=[finding for finding in w.findings if finding.target not in reported]) for w in found)
    return [weighed for weighed in left if weighed.findings]


def _approval_keys(weighed: Weighed) -> set[str]:
    return {hashlib.sha256(to_utf8(f"{f.rule.id} {f.target}")).hexdigest()[:24] for f in weighed.findings}


def _injection_rank(weighed: Weighed) -> int:
    """Zero for any other finding."""
    rule = weighed.finding.rule
    return 10 * ACTION_RANK[weighed.action] + SEVERITY_RANK[rule.severity] if rule.family == "injection" else 0


def _approved(weighed: Weighed) -> Weighed:
    return weighed._replace(action="alert", approved=True)


def _count(found: list[Weighed]) -> int:
    """A rule with several patterns, or a value that a frame repeats, still counts once."""
    targets: dict[str, set[str]] = {}
    for weighed in found:
        rule = weighed.finding.rule
        seen = targets.setdefault(rule.id, set())
        seen.update([""] if rule.family == "injection" else [finding.target for finding in weighed.findings])
    return sum(map(len, targets.values()))


def _taints(weighed: Weighed, subject: Subject) -> bool:
    """Only what has reached the model counts, which the agent's own words and menus have not."""
    if weighed.text is None or SEVERITY_RANK[weighed.finding.rule.severity] < SEVERITY_RANK["MEDIUM"]:
        return False
    role = subject.texts[weighed.text][0]
    is_secret = weighed.finding.rule.family == "secret"
    return role in ("prompt", "content") or (role == "output" and (is_secret or subject.surface == "tool"))


def _spans(found: list[Weighed], look_behind: int) -> list[Span]:
    by_text: dict[int, list[tuple[int, int]]] = {}
    for findings, action, text, _ in found:
        if action == "redact" and text is not None:
            floor = 0 if text else look_behind
            by_text.setdefault(text, []).extend([(f.start if f.start > floor else floor, f.end) for f in findings])
    return [Span(text, start, end) for text, spans in by_text.items() for start, end in merged(spans)]
