"""Judges one binding's questions, and puts each verdict on the record."""

import asyncio
import logging
import time
import traceback
from typing import TYPE_CHECKING

from msgspec.structs import asdict, replace

from defenseclaw_engine.channel.messages import (
    Answer,
    Charge,
    Evaluate,
    FindSecrets,
    GuardSettings,
    Origin,
    Question,
    Record,
)
from defenseclaw_engine.config.resolve import Resolved
from defenseclaw_engine.events.event import Event, EventKind
from defenseclaw_engine.model.metering import Metering
from defenseclaw_engine.model.subject import Activity
from defenseclaw_engine.model.verdict import Ruling, Verdict
from defenseclaw_engine.policy.judge import Judge
from defenseclaw_engine.policy.loaded import LoadedPolicy
from defenseclaw_gateway.recorder import Recorder

if TYPE_CHECKING:
    from defenseclaw_engine.budget.meter import Meter

log = logging.getLogger(__name__)

_MAX_QUOTED_BYTES = 8192


class Answers:
    def __init__(
        self, resolved: Resolved, principal: str, policy: LoadedPolicy, recorder: Recorder, meter: "Meter | None"
    ) -> None:
        self._resolved, self._principal, self._recorder = resolved, principal, recorder
        self._generation, self.meter = policy.generation, meter
        self._loop = asyncio.get_running_loop()
        self._judge = Judge(resolved.profile, resolved.mode, policy.rules(resolved.profile_name), policy.key)

    @property
    def settings(self) -> GuardSettings:
        resolved, profile = self._resolved, self._resolved.profile
        own = profile.auto_approve, profile.hands_off, profile.sandbox, profile.denied_paths
        return GuardSettings(
            resolved.fail_mode, *own, resolved.profile_name, resolved.mode, profile.agent_updates, bool(self.meter)
        )

    def decide(self, question: Question) -> Verdict:
        """Safe to call from a worker thread."""
        try:
            verdict, metering = decide(self._judge, question), metering_in(question)
            return self._metered(question.origin, metering, verdict) if metering else verdict
        except Exception as error:
            # The exception's text could quote the frame, so only its type and place are logged.
            log.error("%s while judging:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            return self._failed("The gateway hit an internal error while checking this; see its log.")

    def conclude(self, question: Question, verdict: Verdict, started_ns: int) -> Answer:
        """Anything but an allow is in the store by the time this returns."""
        if verdict.unresolved or type(question) is FindSecrets:
            return Answer(question.id, verdict)
        origin, activity = question.origin, question.subject.activity if type(question) is Evaluate else None
        if origin.frame_count or activity or verdict.reason:
            kind = question.ruling.kind if type(question) is Record else "evaluation"
            self._record(origin, verdict, started_ns, activity, kind)
        if self._recorder.error and self._resolved.fail_mode == "closed" and verdict.action != "block":
            verdict = self._failed(
                f"Nothing passes unrecorded, and the gateway {self._recorder.error}. It resumes by itself."
            )
            self._record(replace(origin, frame_count=0), verdict, started_ns, activity)
        return Answer(question.id, verdict)

    def _metered(self, origin: Origin, metering: Metering, verdict: Verdict) -> Verdict:
        """The policy has decided first, and what it holds back never takes a reservation."""
        if not self.meter or verdict.action in ("block", "confirm"):
            return verdict
        if not self.meter.is_enforcing:
            later = self._loop.call_soon_threadsafe
            self.meter.observe(metering, origin.session_id, lambda ruling: later(self._record_ruling, origin, ruling))
            return verdict
        ruling = self.meter.enforce(metering, origin.session_id)
        return self._judge.rule(ruling) if ruling else verdict

    def _record_ruling(self, origin: Origin, ruling: Ruling) -> None:
        self._record(replace(origin, frame_count=0), self._judge.rule(ruling), time.time_ns())

    def _failed(self, reason: str) -> Verdict:
        is_closed = self._resolved.fail_mode == "closed"
        return self._judge.rule(Ruling("block", reason, severity="HIGH", holds_in_observe_mode=is_closed))

    def _record(
        self,
        origin: Origin,
        verdict: Verdict,
        started_ns: int,
        activity: Activity | None = None,
        kind: EventKind = "evaluation",
    ) -> None:
        resolved, now = self._resolved, time.time_ns()
        event = Event(
            time_us=now // 1000,
            kind=kind,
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
            latency_us=(now - started_ns) // 1000,
            config_generation=self._generation,
            **asdict(origin),
        )
        quoted = (activity.commands or activity.writes or activity.reads) if activity and not verdict.evidence else None
        self._recorder.add(event, self._judge.rules, quoted[0][:_MAX_QUOTED_BYTES] if quoted else b"")


def decide(judge: Judge, question: Question) -> Verdict:
    """Before the budget has its say."""
    if type(question) is Evaluate:
        return judge.judge(question.subject)
    if type(question) is Record:
        return judge.rule(question.ruling)
    return judge.find_secrets(question.text) if type(question) is FindSecrets else Verdict()


def metering_in(question: Question) -> Metering | None:
    if type(question) is Evaluate:
        return question.reservation
    return question.metering if type(question) is Charge else None
