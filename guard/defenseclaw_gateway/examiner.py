"""Judges one binding's questions, and puts each verdict on the record."""

import asyncio
import logging
import time
import traceback
from typing import TYPE_CHECKING

from msgspec.structs import replace

from defenseclaw_engine.config.resolve import Resolved
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.policy.judge import Judge
from defenseclaw_engine.policy.policy import Policy
from defenseclaw_engine.wire.messages import Question, Ruling, Terms, Verdict
from defenseclaw_gateway.recorder import Recorder

if TYPE_CHECKING:
    from defenseclaw_engine.budget.meter import Meter

log = logging.getLogger(__name__)

_MAX_SUBJECT_BYTES = 8192


class Examiner:
    def __init__(
        self, resolved: Resolved, principal: str, policy: Policy, recorder: Recorder, meter: "Meter | None"
    ) -> None:
        self._resolved, self._principal, self._recorder = resolved, principal, recorder
        self._generation, self.meter = policy.generation, meter
        self._loop = asyncio.get_running_loop()
        self._judge = Judge(resolved.profile, resolved.mode, policy.rules(resolved.profile_name), policy.key)

    @property
    def terms(self) -> Terms:
        resolved, profile = self._resolved, self._resolved.profile
        own = profile.auto_approve, profile.hands_off, profile.sandbox, profile.denied_paths
        return Terms(
            resolved.fail_mode, *own, resolved.profile_name, resolved.mode, profile.agent_updates, bool(self.meter)
        )

    def judge(self, question: Question) -> Verdict:
        """Safe to call from a worker thread."""
        try:
            verdict = self._judge.judge(question)
            return self._metered(question, verdict) if question.metering else verdict
        except Exception as error:
            # The exception's text could quote the frame, so only its type and place are logged.
            log.error("%s while judging:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            return self._failed(question, "The gateway hit an internal error while checking this; see its log.")

    def conclude(self, question: Question, verdict: Verdict, started_ns: int) -> Verdict:
        """The verdict to send. Anything but an allow is in the store by the time this returns."""
        if verdict.unresolved or question.lookup:
            return verdict
        if question.frame_count or question.acts or question.ruling or verdict.reason:
            self._record(question, verdict, started_ns)
        if self._recorder.error and self._resolved.fail_mode == "closed" and verdict.action != "block":
            reason = f"Nothing passes unrecorded, and the gateway {self._recorder.error}. It resumes by itself."
            verdict = self._failed(question, reason)
            self._record(question, verdict, started_ns, frame_count=0)
        return verdict

    def _metered(self, question: Question, verdict: Verdict) -> Verdict:
        """The policy has decided first, and what it holds back never takes a reservation."""
        if not (self.meter and question.metering) or verdict.action in ("block", "confirm"):
            return verdict
        if not self.meter.is_enforcing:
            # The ledger may be slow, and its callback must not keep the frame's text in memory.
            about = replace(question, texts=[], acts=None)
            self.meter.observe(
                question.metering,
                question.session_id,
                lambda late: self._loop.call_soon_threadsafe(self._record_ruling, about, late),
            )
            return verdict
        ruling = self.meter.enforce(question.metering, question.session_id)
        return self._judge.rule(question.ticket, ruling) if ruling else verdict

    def _record_ruling(self, question: Question, ruling: Ruling) -> None:
        self._record(question, self._judge.rule(question.ticket, ruling), time.time_ns(), frame_count=0)

    def _failed(self, question: Question, reason: str) -> Verdict:
        verdict = self._judge.rule(question.ticket, Ruling("block", reason, severity="HIGH"))
        if self._resolved.fail_mode == "closed":
            verdict.action = "block"
        return verdict

    def _record(self, question: Question, verdict: Verdict, started_ns: int, frame_count: int | None = None) -> None:
        resolved, now, acts = self._resolved, time.time_ns(), question.acts
        event = Event(
            now // 1000,
            question.ruling.kind if question.ruling else "evaluation",
            resolved.client,
            resolved.agent,
            resolved.profile_name,
            resolved.mode,
            self._principal,
            question.method,
            question.direction,
            question.surface,
            question.session_id,
            question.request_id,
            question.turn_id,
            verdict.raw_action,
            verdict.action,
            verdict.severity,
            tuple(verdict.rule_ids),
            verdict.finding_count,
            verdict.reason,
            verdict.evidence,
            verdict.unmediated,
            question.frame_count if frame_count is None else frame_count,
            (now - started_ns) // 1000,
            self._generation,
        )
        subjects = (acts.commands or acts.writes or acts.reads) if acts and not verdict.evidence else None
        self._recorder.add(event, self._judge.rules, subjects[0][:_MAX_SUBJECT_BYTES] if subjects else b"")
