"""Sends every event at least once: the cursor moves only after the endpoint has answered for good."""

import os
import random
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.config.models import Config, Otlp
from defenseclaw_engine.events.event import Event, own_principal
from defenseclaw_engine.events.follow import commits
from defenseclaw_engine.events.reader import EventReader
from defenseclaw_engine.events.schema import Stored
from defenseclaw_engine.events.writer import record_changes
from defenseclaw_gateway.export import cursor, otlp
from defenseclaw_gateway.export.posture import record_posture

_LOSS = "The endpoint did not take records"
_BATCH = 500
_FIRST_BACKOFF_SECONDS = 0.5
_MAX_BACKOFF_SECONDS = 30
_MAX_RETRY_AFTER_SECONDS = 3600


class Shipper:
    def __init__(self, data_dir: DataDir, target: Otlp) -> None:
        self._data_dir, self._target, self._reader = data_dir, target, EventReader(data_dir.events)
        self._cursor = cursor.load(data_dir)

    def run(self) -> None:
        for _ in commits(self._reader):
            # After a full disk or an unreadable store, the next round starts again from the cursor.
            with suppress(DefenseClawError, OSError):
                while batch := self._next_batch():
                    self._deliver(batch)
                    self._cursor = cursor.Cursor(id=batch[-1].id, hash=batch[-1].hash)
                    cursor.save(self._data_dir, self._cursor)

    def _next_batch(self) -> list[Stored]:
        ids, at = self._reader.id_range(), self._cursor.id
        if at >= ids.stop or any(stored.hash != self._cursor.hash for stored in self._reader.fetch([at])):
            at = 0
        at = max(at, ids.start - 1)
        return list(self._reader.between(at, min(at + _BATCH, ids.stop)))

    def _deliver(self, batch: list[Stored]) -> None:
        backoff = _FIRST_BACKOFF_SECONDS
        while (reply := otlp.send(self._target, batch)).outcome == "retry":
            _tell_gateway(f"is waiting for its endpoint: {reply.problem}")
            time.sleep(max(min(reply.retry_after, _MAX_RETRY_AFTER_SECONDS), backoff * random.uniform(0.5, 1)))
            backoff = min(2 * backoff, _MAX_BACKOFF_SECONDS)
        if reply.outcome == "too large" and len(batch) > 1:
            self._deliver(batch[: len(batch) // 2])
            self._deliver(batch[len(batch) // 2 :])
        elif reply.outcome == "misconfigured":
            _tell_gateway(f"is paused, because {reply.problem}; fix gateway.otlp, or restart the gateway")
            threading.Event().wait()
        elif reply.outcome == "accepted":
            _tell_gateway("")
        else:
            self._note_loss(batch, reply.problem)

    def _note_loss(self, batch: list[Stored], problem: str) -> None:
        """Records the loss, unless the batch held only records of losses: each new one would be refused in turn."""
        reason = f"{_LOSS} {batch[0].id} to {batch[-1].id}: {problem}."
        print(reason, file=sys.stderr, flush=True)
        _tell_gateway(f"is losing records. {reason}")
        if not all(stored.event.kind == "lifecycle" and stored.event.reason.startswith(_LOSS) for stored in batch):
            event = Event(kind="lifecycle", principal=own_principal(), severity="MEDIUM", reason=reason)
            record_changes(self._data_dir, [event])


def _tell_gateway(problem: str) -> None:
    print(problem, flush=True)


def main() -> None:
    """The config comes on stdin, since it may hold an API key. Stdin closes when the gateway exits."""
    data_dir, config = DataDir(Path(sys.argv[1])), Config.model_validate_json(sys.stdin.readline())
    target = config.gateway.otlp
    assert target

    def exit_with_gateway() -> None:
        sys.stdin.read()
        os._exit(0)

    def report_posture() -> None:
        while True:
            with suppress(DefenseClawError):
                record_posture(data_dir, config.is_managed)
            time.sleep(target.posture_minutes * 60)

    os.nice(10)
    for task in exit_with_gateway, report_posture:
        threading.Thread(target=task, daemon=True).start()
    Shipper(data_dir, target).run()


if __name__ == "__main__":
    main()
