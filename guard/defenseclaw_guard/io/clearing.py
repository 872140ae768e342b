"""Clears a clean frame in the guard itself, with the gateway's own policy, and reports those allows in batches."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from defenseclaw_engine.channel.messages import Allow, Cleared, Evaluate, GuardSettings, Question
from defenseclaw_engine.model.verdict import Verdict
from defenseclaw_engine.model.vocabulary import Mode

if TYPE_CHECKING:
    from defenseclaw_engine.policy.judge import Judge

# How long after the gateway's last answer its policy counts as current.
_LEASE_SECONDS = 0.5
_BATCH_SECONDS = 0.02
_MAX_BATCH, _MAX_UNRECORDED, _MAX_WAITING = 128, 512, 4096
# Anything larger could hold up the user's Stop, and is judged in one of the gateway's threads.
_MAX_TEXT_BYTES, _MAX_COMMAND_BYTES = 4 << 20, 1 << 12


class Clearing:
    def __init__(self, cache: Path, ask: Callable[[Question, Callable[[Verdict], None]], None]) -> None:
        self._cache, self._ask, self._loop = cache, ask, asyncio.get_running_loop()
        self._judge: Judge | None = None
        self._policy: tuple[bytes, Mode] = b"", "observe"
        self._is_to_load = False
        self._lease_ends, self._layer = 0.0, ""
        self._batch: list[Allow] = []
        self._unrecorded = 0
        self._timer: asyncio.TimerHandle | None = None

    @property
    def is_recorded(self) -> bool:
        return not self._unrecorded

    def follow(self, settings: GuardSettings) -> None:
        self._layer = settings.layer
        if (policy := (settings.policy, settings.mode)) != self._policy:
            self._policy, self._judge, self._is_to_load = policy, None, bool(settings.policy)

    def _start_loading(self) -> None:
        """In a thread, and the gateway judges meanwhile."""
        policy, self._is_to_load = self._policy, False

        def loaded(loading: "asyncio.Future[Judge]") -> None:
            if self._policy is policy and not loading.exception():
                self._judge = loading.result()

        self._loop.run_in_executor(None, _load, *policy, self._cache).add_done_callback(loaded)

    def set_lease(self, may_clear: bool) -> None:
        self._lease_ends = time.monotonic() + _LEASE_SECONDS if may_clear else 0

    def clear(self, question: Evaluate) -> Verdict | None:
        """None if the gateway must be asked."""
        subject, origin, started = question.subject, question.origin, time.time_ns()
        # Not before a session is open: the user is waiting for the agent, which needs the CPU.
        if self._is_to_load and origin.session_id:
            self._start_loading()
        if (
            not self._judge
            or origin.layer != self._layer
            or question.reservation
            or self._unrecorded >= _MAX_UNRECORDED
        ):
            return None
        activity = subject.activity
        if (
            time.monotonic() > self._lease_ends
            or sum([len(text) for _, text in subject.texts]) > _MAX_TEXT_BYTES
            or (activity and sum(map(len, activity.commands)) > _MAX_COMMAND_BYTES)
        ):
            return None
        try:
            verdict = self._judge.if_clean(subject)
        except Exception:
            return None
        if verdict and not verdict.unresolved and (origin.frame_count or activity):
            now = time.time_ns()
            self.add(Allow(origin, subject.quoted, now // 1000, (now - started) // 1000, verdict.unmediated))
        return verdict

    def add(self, allow: Allow) -> None:
        if self._batch and self._batch[0].origin.layer != allow.origin.layer:
            self.report()
        # Only a binding that fails open goes on acting while its gateway is away.
        if self._unrecorded < _MAX_WAITING:
            self._batch.append(allow)
            self._unrecorded += 1
        if len(self._batch) == _MAX_BATCH:
            self._loop.call_soon(self.report)
        self._timer = self._timer or self._loop.call_later(_BATCH_SECONDS, self.report)

    def report(self) -> None:
        """Also before any other question, so that events keep their order."""
        if self._timer:
            self._timer.cancel()
        batch, self._batch, self._timer = self._batch, [], None

        def answered(verdict: Verdict) -> None:
            if verdict.offline:
                self._batch[:0] = batch
            else:
                self._unrecorded -= len(batch)

        if batch:
            self._ask(Cleared(0, batch[0].origin, batch), answered)


def _load(policy: bytes, mode: Mode, cache: Path) -> "Judge":
    from defenseclaw_engine.policy import portable

    return portable.load(policy, mode, cache)
