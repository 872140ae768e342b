"""Answers one profile's questions."""

import fnmatch
import functools
import hashlib
import itertools
import operator
import re
from typing import NamedTuple

from defenseclaw_engine.acp.frames import from_utf8, to_utf8
from defenseclaw_engine.acp.methods import METHOD_OF_TOOL_KIND
from defenseclaw_engine.config.models import Profile
from defenseclaw_engine.paths import has_more_matches
from defenseclaw_engine.policy.evidence import excerpt, fingerprint, merged
from defenseclaw_engine.rules.book import RuleBook
from defenseclaw_engine.rules.finding import Finding
from defenseclaw_engine.rules.models import InjectionRule, SecretRule
from defenseclaw_engine.rules.shell import analyse
from defenseclaw_engine.rules.shell.grants import grant_of
from defenseclaw_engine.rules.shell.script import Call, Script, Touch, too_complex
from defenseclaw_engine.rules.shell.values import shown
from defenseclaw_engine.rules.zones import Zones
from defenseclaw_engine.vocabulary import ACTION_RANK, SEVERITY_RANK, Action, Mode, Role
from defenseclaw_engine.wire.messages import Acts, Place, Question, Ruling, Span, Step, Verdict

MAX_RULE_IDS = 8
_RULE_ID = operator.attrgetter("rule.id")


class Weighed(NamedTuple):
    """Findings of one rule that share their fate. A text can hold a million."""

    findings: list[Finding]
    action: Action
    # Which of the question's texts it is in; None for a command or a path.
    text: int | None = None
    approved: bool = False

    @property
    def finding(self) -> Finding:
        return self.findings[0]


class Judge:
    def __init__(self, profile: Profile, mode: Mode, rules: RuleBook, key: bytes = b"") -> None:
        self.rules, self._key = rules, key
        self._profile, self._enforcing = profile, mode == "action"
        self._block_at, self._confirm_at = (SEVERITY_RANK[at.upper()] for at in (profile.block_at, profile.confirm_at))
        self._is_denied = re.compile("|".join(map(fnmatch.translate, profile.denied_methods)) or "(?!)").match
        self._zones = functools.lru_cache(maxsize=256)(self._zones_of)

    def judge(self, question: Question) -> Verdict:
        if question.ruling:
            return self.rule(question.ticket, question.ruling)
        verdict, weighed = Verdict(question.ticket), list[Weighed]()
        if question.acts:
            self._weigh_acts(question, question.acts, verdict, weighed)
            if verdict.unresolved:
                return verdict
            verdict.unmediated = question.unmediated
        for index, (role, text) in enumerate(question.texts):
            behind, carry = (0, "") if index else (question.look_behind, question.carry)
            findings, carry = self.rules.scan(text, role != "verbatim", behind, carry)
            if carry and not index:
                verdict.carry = carry
            for _, group in itertools.groupby(findings, _RULE_ID):
                alike = list(group)
                weighed.append(Weighed(alike, self._text_action(alike[0], role), index))
        denial = self._denial(question) if self._profile.denied_methods else ""
        if weighed or denial:
            self._decide(question, weighed, denial, verdict)
        return verdict

    def rule(self, ticket: int, ruling: Ruling) -> Verdict:
        verdict = Verdict(
            ticket, ruling.action if self._enforcing or ruling.holds_in_observe_mode else "allow", ruling.action
        )
        verdict.reason, verdict.severity = ruling.reason, ruling.severity
        verdict.rule_ids = [ruling.rule_id] if ruling.rule_id else []
        verdict.finding_count = len(verdict.rule_ids)
        return verdict

    def _zones_of(self, place: Place) -> Zones:
        return Zones(place, self._profile.allowed_paths, self._profile.denied_paths)

    def _weigh_acts(self, question: Question, acts: Acts, verdict: Verdict, weighed: list[Weighed]) -> None:
        touches = [Touch("read", from_utf8(path)) for path in acts.reads]
        if acts.writes:
            touches += [Touch("delete-tree" if acts.kind == "delete" else "write", from_utf8(p)) for p in acts.writes]
        findings: list[Finding] = []
        for command in acts.commands:
            script = analyse(from_utf8(command), from_utf8(acts.cwd), acts.place)
            touches += script.touches
            if question.surface == "permission":
                verdict.steps += _steps(script, from_utf8(command))
            findings += [
                found for call in script.calls for found in self.rules.commands.findings(call, tainted=question.tainted)
            ]
        if acts.commands and (unresolved := {touch.spelling for touch in touches} - acts.real_paths.keys()):
            verdict.unresolved = list(unresolved)
            return
        zones = self._zones(acts.place)
        for touch in touches:
            real_paths = list(map(from_utf8, acts.real_paths[touch.spelling]))
            findings += self.rules.paths.findings(touch, real_paths, zones)
            if has_more_matches(real_paths):
                findings += self.rules.commands.findings(too_complex(touch.source or touch.path), tainted=False)
        for finding in findings:
            rank = SEVERITY_RANK[finding.rule.severity]
            action: Action = "block" if rank >= self._block_at else "confirm" if rank >= self._confirm_at else "alert"
            weighed.append(Weighed([finding], action))

    def _text_action(self, finding: Finding, role: Role) -> Action:
        rule = finding.rule
        if not isinstance(rule, InjectionRule):
            return "alert" if role == "verbatim" else "redact"
        if role == "prompt" and rule.data_only:
            return "allow"
        if role == "output" or SEVERITY_RANK[rule.severity] < self._block_at:
            return "alert"
        return "block" if role == "prompt" else "confirm"

    def _denial(self, question: Question) -> str:
        methods = [] if question.is_response else [question.method]
        if acts := question.acts:
            kinds = [
                acts.kind,
                *["edit"] * bool(acts.writes),
                *["execute"] * (bool(acts.commands) and acts.kind != "mcp"),
            ]
            methods += [METHOD_OF_TOOL_KIND[kind] for kind in kinds if kind in METHOD_OF_TOOL_KIND]
        return next((f"The profile denies {method}." for method in methods if self._is_denied(method)), "")

    def _decide(self, question: Question, found: list[Weighed], denial: str, verdict: Verdict) -> None:
        secrets = (f.target for w in found if isinstance(w.finding.rule, SecretRule) for f in w.findings)
        found = [kept for w in found if w.action != "allow" and (kept := self._without_exceptions(w)).findings]
        # One injection trips several rules, and the strongest says it all.
        strongest = max((_injection_rank(w) for w in found), default=0)
        found = [w for w in found if _injection_rank(w) in (0, strongest)]
        if approved := set(question.approved):
            found = [_approved(w) if w.action == "confirm" and _approval_keys(w) <= approved else w for w in found]
        found.sort(key=lambda w: (ACTION_RANK[w.action], SEVERITY_RANK[w.finding.rule.severity]), reverse=True)
        if found:
            worst = found[0].finding
            verdict.raw_action = found[0].action
            verdict.reason = ("Approved earlier. " if found[0].approved else "") + worst.rule.reason
            verdict.severity = max((w.finding.rule.severity for w in found), key=SEVERITY_RANK.__getitem__)
            rule_ids = list(dict.fromkeys(w.finding.rule.id for w in found))
            verdict.rule_ids, verdict.finding_count = rule_ids[:MAX_RULE_IDS], _count(found)
            if isinstance(worst.rule, SecretRule):
                verdict.evidence = fingerprint(worst.target, self._key)
            else:
                verdict.evidence = excerpt(worst.source or shown(worst.target), self.rules, secrets)
            verdict.approvals = list({key for w in found if w.action == "confirm" for key in _approval_keys(w)})
            verdict.taints = any(_taints(weighed, question) for weighed in found)
        if denial and verdict.raw_action != "block":
            verdict.raw_action, verdict.reason = "block", denial
            verdict.severity = max(verdict.severity, "HIGH", key=SEVERITY_RANK.__getitem__)

        spans = _spans(found, question.look_behind)
        verdict.unmediated = verdict.unmediated or (question.unmediated and bool(spans))
        if self._enforcing or question.lookup:
            verdict.action, verdict.spans = verdict.raw_action, spans
            # What the agent has done cannot be blocked, unless the frame that reports it is itself denied.
            if verdict.unmediated and verdict.action in ("confirm", "block") and not self._is_denied(question.method):
                verdict.action = "alert"

    def _without_exceptions(self, weighed: Weighed) -> Weighed:
        rule = weighed.finding.rule
        globs = [entry.match for entry in self._profile.exceptions if fnmatch.fnmatchcase(rule.id, entry.rule)]

        @functools.cache
        def is_excepted(target: str, source: str) -> bool:
            source = fingerprint(target, self._key) if isinstance(rule, SecretRule) else source
            return any(_covers(glob, subject) for glob in globs for subject in (target, source) if subject)

        if not globs:
            return weighed
        return weighed._replace(findings=[f for f in weighed.findings if not is_excepted(f.target, f.source)])


def _steps(script: Script, line: str) -> list[Step]:
    calls = [call for call in script.calls if call.spelled]
    if script.is_too_complex or script.is_unparsed or not calls:
        calls.append(Call("", [], line, exact_text=line))
    steps = dict.fromkeys((call.source, grant_of(call)) for call in calls)
    return [Step(source.encode(errors="replace").decode(), grant) for source, grant in steps]


def _covers(glob: str, subject: str) -> bool:
    """An exception's glob is for the whole subject, or for its end from the start of a word or a path segment."""
    glob, subject = glob.removeprefix("~/"), " ".join(subject.split())
    return any(fnmatch.fnmatchcase(subject, start + glob) for start in ("", "* ", "*/"))


def _approval_keys(weighed: Weighed) -> set[str]:
    return {hashlib.sha256(to_utf8(f"{f.rule.id} {f.target}")).hexdigest()[:24] for f in weighed.findings}


def _injection_rank(weighed: Weighed) -> int:
    """Zero for any other finding."""
    rule = weighed.finding.rule
    return 10 * ACTION_RANK[weighed.action] + SEVERITY_RANK[rule.severity] if isinstance(rule, InjectionRule) else 0


def _approved(weighed: Weighed) -> Weighed:
    return weighed._replace(action="alert", approved=True)


def _count(found: list[Weighed]) -> int:
    """A rule with several patterns, or a value that a frame repeats, still counts once."""
    targets: dict[str, set[str]] = {}
    for weighed in found:
        rule = weighed.finding.rule
        seen = targets.setdefault(rule.id, set())
        seen.update([""] if isinstance(rule, InjectionRule) else [finding.target for finding in weighed.findings])
    return sum(map(len, targets.values()))


def _taints(weighed: Weighed, question: Question) -> bool:
    """Only what has reached the model counts, which the agent's own words and menus have not."""
    if weighed.text is None or SEVERITY_RANK[weighed.finding.rule.severity] < SEVERITY_RANK["MEDIUM"]:
        return False
    role = question.texts[weighed.text][0]
    is_secret = isinstance(weighed.finding.rule, SecretRule)
    return role in ("prompt", "content") or (role == "output" and (is_secret or question.surface == "tool"))


def _spans(found: list[Weighed], look_behind: int) -> list[Span]:
    by_text: dict[int, list[tuple[int, int]]] = {}
    for findings, action, text, _ in found:
        if action == "redact" and text is not None:
            floor = 0 if text else look_behind
            by_text.setdefault(text, []).extend([(f.start if f.start > floor else floor, f.end) for f in findings])
    return [Span(text, start, end) for text, spans in by_text.items() for start, end in merged(spans)]
