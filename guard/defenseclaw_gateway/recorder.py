"""Commits events: at once for anything but an allow, and in batches for the rest."""

import asyncio
import functools
import logging
from collections.abc import Callable

from defenseclaw_engine.detect.book import RuleBook
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.events.schema import StoreError
from defenseclaw_engine.events.writer import EventWriter
from defenseclaw_engine.policy.evidence import excerpt, whole, without_secrets
from defenseclaw_gateway.metrics import Metrics

log = logging.getLogger(__name__)

_BATCH_SECONDS = 0.05
# Small enough that a commit never holds up other guards' verdicts for long.
_MAX_BATCH = 250
_RETRY_SECONDS = 0.5
_MAX_BACKLOG = 50_000


class Recorder:
    def __init__(self, writer: EventWriter, on_health_change: Callable[[], None]) -> None:
        self._writer, self._on_health_change = writer, on_health_change
        self._loop = asyncio.get_running_loop()
        self._pending: list[Event] = []
        self._unscrubbed: list[tuple[Event, bytes, bytes, RuleBook]] = []
        self._timer: asyncio.TimerHandle | None = None
        self._dropped = 0
        self.metrics = Metrics()
        # Why the store cannot be written, while that is so.
        self.error = ""

    def add(self, event: Event, rules: RuleBook | None = None, quoted: bytes = b"", target: bytes = b"") -> None:
        """`quoted` is a command or path for the evidence. `rules` masks secrets in it, the target, the method and ids."""
        pending = self._pending
        if pending and event.surface == "output" and _continues(pending[-1], event):
            pending[-1].frame_count += event.frame_count
            return
        if len(pending) >= _MAX_BACKLOG:
            self._dropped += 1
            return
        pending.append(event)
        if rules:
            self._unscrubbed.append((event, quoted, target, rules))
        if not self.error and (event.raw_action != "allow" or len(pending) >= _MAX_BATCH):
            self.flush()
        elif self._timer is None:
            self._timer = self._loop.call_later(_BATCH_SECONDS, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        self._scrub()
        if not self._pending:
            return
        try:
            self._writer.append(self._pending + self._loss_report())
        except StoreError as error:
            self._set_error(str(error))
            self._timer = self._loop.call_later(_RETRY_SECONDS, self.flush)
        else:
            self.metrics.count(self._pending)
            self._pending, self._dropped = [], 0
            self._set_error("")

    def _scrub(self) -> None:
        for event, quoted, target, rules in self._unscrubbed:
            if quoted:
                event.evidence = excerpt(quoted.decode(errors="replace"), rules)
            if target:
                event.target = whole(target.decode(errors="replace"), rules, is_path=event.verb not in ("run", "fetch"))
            event.method, event.session_id = _scrubbed(event.method, rules), _scrubbed(event.session_id, rules)
            if not event.request_id.isdigit():
                event.request_id = _scrubbed(event.request_id, rules)
        self._unscrubbed.clear()

    def _loss_report(self) -> list[Event]:
        reason = f"{self._dropped} events were lost while the store could not be written."
        report = Event(time_us=self._pending[-1].time_us, kind="lifecycle", severity="HIGH", reason=reason)
        return [report] if self._dropped else []

    def _set_error(self, error: str) -> None:
        if error != self.error:
            self.error = error
            log.warning(error or "the event store can be written again")
            self._on_health_change()


_scrubbed = functools.lru_cache(maxsize=1024)(without_secrets)


def _continues(last: Event, event: Event) -> bool:
    """Clean output of one turn, back to back, is one event."""
    return (
        last.surface == "output"
        and last.raw_action == event.raw_action == "allow"
        and (last.turn_id, last.session_id, last.principal) == (event.turn_id, event.session_id, event.principal)
        and (last.client, last.agent, last.direction) == (event.client, event.agent, event.direction)
    )
