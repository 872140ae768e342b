"""Answers one binding's questions: the policy decides, the budget follows, and the verdict is recorded."""

import asyncio
import logging
import time
import traceback
import zlib
from functools import partial

from msgspec.structs import replace

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.text import inert
from defenseclaw_engine.budget.meter import Meter, cost_of
from defenseclaw_engine.channel.messages import (
    Allow,
    Charge,
    Cleared,
    Evaluate,
    FindSecrets,
    GuardSettings,
    Layers,
    Origin,
    Question,
    Record,
    Remember,
)
from defenseclaw_engine.events.event import Event, user_of
from defenseclaw_engine.model.deed import Deed
from defenseclaw_engine.model.metering import Metering
from defenseclaw_engine.model.verdict import Ruling, Verdict
from defenseclaw_engine.operator.apply import apply
from defenseclaw_engine.operator.profiles import plan_allow
from defenseclaw_engine.policy import portable
from defenseclaw_engine.policy.evidence import masked
from defenseclaw_engine.policy.judge import Judge
from defenseclaw_gateway.context import GatewayContext
from defenseclaw_gateway.deeds import deed_for
from defenseclaw_gateway.governed import Governed

log = logging.getLogger(__name__)

_MAX_QUOTED_BYTES = 8192
_MAX_PROJECT, _MAX_SESSIONS = 1024, 10_000
_ALLOW = Verdict()
_PASSED_ON = (
    "auto_approve",
    "checkpoints",
    "hands_off",
    "sandbox",
    "allowed_paths",
    "agent_updates",
    "model_traffic",
    "model_endpoints",
)


class BindingEvaluator:
    def __init__(self, context: GatewayContext, governed: Governed, principal: str, projects: dict[str, str]) -> None:
        """`projects` are by session, for the findings, which come without one."""
        policy, resolved = context.policy, governed.resolved
        self._resolved, self._principal, self._recorder = resolved, principal, context.recorder
        self._context, self._generation, self._governed = context, policy.generation, governed
        self.meter = (
            Meter(context.bookkeeper, budget, resolved, principal) if (budget := resolved.profile.budget) else None
        )
        self._user, self._projects = user_of(principal), projects
        self._lends_policy = not policy.config.is_managed
        self._loop = asyncio.get_running_loop()
        self._judge = Judge(resolved.profile, resolved.mode, governed.rules, policy.key, governed.policy_files)
        # Its patterns are anybody's, so they must not run where they could hold up other guards.
        self.has_foreign_rules = governed.has_foreign_rules

    @property
    def settings(self) -> GuardSettings:
        resolved, profile, governed = self._resolved, self._resolved.profile, self._governed
        is_lent = self._lends_policy and not self.has_foreign_rules
        return GuardSettings(
            fail_mode=resolved.fail_mode,
            profile=resolved.profile_name,
            mode=resolved.mode,
            metered=bool(self.meter),
            network_mode=profile.network.mode,
            forward=profile.network.forward,
            denied_paths=governed.hidden_paths,
            may_remember=not self._context.policy.config.is_managed,
            generation=zlib.crc32(f"{self._generation} {governed.key} {profile!r}".encode(errors="replace")),
            policy=portable.dump(profile, self._judge.rules, governed.policy_files) if is_lent else b"",
            layer=governed.key,
            policy_files=governed.policy_files,
            excepts_paths=any(exception.paths for exception in profile.exceptions),
            project=governed.report,
            **{name: getattr(profile, name) for name in _PASSED_ON},
        )

    @property
    def may_clear(self) -> bool:
        return self._lends_policy and not self._recorder.error

    def decide(self, question: Question) -> Verdict:
        """Safe to call from a worker thread."""
        try:
            if type(question) is Remember:
                return self._remember(question)
            verdict, ruling = decide(self._judge, question), None
            if self.meter and (metering := metering_in(question)):
                later = partial(self._record_later, question.origin)
                ruling = self.meter.charge(verdict.action, metering, question.origin.session_id, later)
            elif type(question) is Charge:
                ruling = cost_of(question.metering)
            return self._judge.verdict_for(ruling) if ruling else verdict
        except Exception as error:
            # The exception's text could quote the frame, so only its type and place are logged.
            log.error("%s while judging:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            return self._failed("The gateway hit an internal error while checking this; see its log.")

    def record(self, question: Question, verdict: Verdict, started_ns: int) -> Verdict:
        """Returns the verdict to send, which is a block if the store is down. Anything but an allow is stored first."""
        if verdict.unresolved or type(question) in (FindSecrets, Remember, Layers):
            return verdict
        if type(question) is Cleared:
            for allow in question.allows:
                if allow.is_action or self._lends_policy:
                    self._add_allow(allow)
            return verdict
        self._add_event(question, verdict, started_ns)
        if (error := self._recorder.error) and self._resolved.fail_mode == "closed" and verdict.action != "block":
            verdict = self._failed(f"Nothing passes unrecorded, and the gateway {error}. It resumes by itself.")
            self._add_event(replace(question, origin=replace(question.origin, frame_count=0)), verdict, started_ns)
        return verdict

    def _remember(self, question: Remember) -> Verdict:
        try:
            if self._context.policy.config.is_managed:
                raise DefenseClawError("only an administrator can change the profile")
            apply(
                self._context.data_dir,
                lambda draft: plan_allow(draft, self._resolved.profile_name, question.kind, question.value),
            )
        except DefenseClawError as error:
            return Verdict("block", reason=inert(str(error)))
        return Verdict()

    def _record_later(self, origin: Origin, ruling: Ruling) -> None:
        question = Record(0, replace(origin, frame_count=0), ruling)
        self._loop.call_soon_threadsafe(
            lambda: self._add_event(question, self._judge.verdict_for(ruling), time.time_ns())
        )

    def _failed(self, reason: str) -> Verdict:
        is_closed = self._resolved.fail_mode == "closed"
        return self._judge.verdict_for(Ruling("block", reason, severity="HIGH", applies_in_observe_mode=is_closed))

    def _add_event(self, question: Question, verdict: Verdict, started_ns: int) -> None:
        subject = question.subject if type(question) is Evaluate else None
        if not (question.origin.frame_count or (subject and subject.activity) or verdict.reason):
            return
        now = time.time_ns()
        event = self._event(question.origin, verdict, now // 1000, (now - started_ns) // 1000)
        event.kind = question.ruling.kind if type(question) is Record else "evaluation"
        event.cost, event.tokens = verdict.spent or (0, 0)
        if note := verdict.secret:
            event.target, event.exposure = note.source or event.target, note.exposure
        deed = deed_for(question.origin, subject, verdict)
        quoted = masked(subject.quoted, subject.known_secrets) if subject and not verdict.evidence else b""
        self._add(event, quoted, deed)

    def _add_allow(self, allow: Allow) -> None:
        event = self._event(allow.origin, _ALLOW, allow.time_us, allow.latency_us)
        event.kind, event.unmediated = "action" if allow.is_action else "evaluation", allow.unmediated
        self._add(event, allow.quoted, allow.origin.deed)

    def _add(self, event: Event, quoted: bytes, deed: Deed | None) -> None:
        if deed and deed.verb:
            if deed.verb == "turn" and len(self._projects) < _MAX_SESSIONS:
                self._projects[event.session_id] = deed.project[:_MAX_PROJECT]
            event.project = deed.project[:_MAX_PROJECT] or self._projects.get(event.session_id, "")
            event.verb, event.allowed_by = deed.verb, deed.allowed_by
            event.ending, event.flag, event.reason = deed.ending[:24], deed.flag, event.reason or deed.reason[:600]
            if deed.flag:
                event.rule_ids, event.severity = tuple(rule[:80] for rule in deed.rule_ids[:20]), deed.severity
        self._recorder.add(event, self._judge.rules, quoted[:_MAX_QUOTED_BYTES], deed.target if deed else b"")

    def _event(self, origin: Origin, verdict: Verdict, time_us: int, latency_us: int) -> Event:
        resolved = self._resolved
        return Event(
            time_us=time_us,
            client=resolved.binding.client,
            agent=resolved.binding.agent,
            profile=resolved.profile_name,
            mode=resolved.mode,
            principal=self._principal,
            raw_action=verdict.raw_action,
            effective_action=verdict.action,
            severity=verdict.severity,
            rule_ids=tuple(verdict.rule_ids),
            finding_count=verdict.finding_count,
            reason=verdict.reason,
            evidence=verdict.evidence,
            unmediated=verdict.unmediated,
            latency_us=latency_us,
            config_generation=self._generation,
            user=self._user,
            direction=origin.direction,
            method=origin.method,
            surface=origin.surface,
            session_id=origin.session_id,
            request_id=origin.request_id,
            turn_id=origin.turn_id,
            frame_count=origin.frame_count,
            target=origin.target,
        )


def decide(judge: Judge, question: Question) -> Verdict:
    """The policy's verdict, before any budget is checked."""
    if type(question) is Evaluate:
        return judge.judge(question.subject)
    if type(question) is Record:
        return judge.verdict_for(question.ruling)
    return judge.find_secrets(question.subject) if type(question) is FindSecrets else Verdict()


def metering_in(question: Question) -> Metering | None:
    if type(question) is Evaluate:
        return question.reservation
    return question.metering if type(question) is Charge else None
