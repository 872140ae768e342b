"""Writes a gateway's changes to the ledger in order, and keeps them through an outage and a restart."""

import logging
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.files import read_bytes, write_atomically
from defenseclaw_engine.budget.database import LedgerRefused, LedgerUnavailable
from defenseclaw_engine.budget.ledger import Amounts, Ledger, Limits

log = logging.getLogger(__name__)

_WAIT_SECONDS = 3
_RETRY_SECONDS = 0.25
_MAX_BACKLOG = 10_000
_MAX_BACKLOG_BYTES = 64 << 20


class Posting(msgspec.Struct, omit_defaults=True):
    """One change to one hold. Applying it twice counts once."""

    step: Literal["reserve", "report", "settle", "void", "abandon"]
    hold_id: str
    amounts: Amounts = Amounts()
    limits: Limits = Limits()
    account: str = ""
    label: str = ""
    force: bool = False
    estimated: bool = False
    # The work's tokens are charged under other holds.
    drops_hold: bool = False

    def apply(self, ledger: Ledger) -> str | None:
        """The limit that is passed, if any. None if the hold had been settled before."""
        hold_id, amounts, limits = self.hold_id, self.amounts, self.limits
        if self.step == "reserve":
            # A turn needs some time left to start.
            headroom = Amounts(elapsed_ms=1)
            return ledger.reserve(
                hold_id, self.account, amounts, limits, label=self.label, headroom=headroom, force=self.force
            )
        if self.step == "report":
            return ledger.report(hold_id, amounts, limits, drops_hold=self.drops_hold)
        if self.step == "settle":
            return "" if ledger.settle(hold_id, amounts, estimated=self.estimated) else None
        (ledger.void if self.step == "void" else ledger.abandon)(hold_id)
        return ""


class Backlog(msgspec.Struct):
    postings: list[Posting]
    version: Literal[1] = 1


class Bookkeeper:
    def __init__(self, ledger: Ledger, backlog_file: Path) -> None:
        self.ledger, self._file = ledger, backlog_file
        # Why the ledger cannot be used, while that is so. Nobody waits for it meanwhile.
        self.problem = ""
        self._changed = threading.Condition()
        self._queue: dict[Future[str | None], Posting] = {Future(): posting for posting in self._load()}
        # A daemon, since a ledger that hangs must not delay a stop.
        threading.Thread(target=self._work, daemon=True).start()

    @property
    def is_full(self) -> bool:
        return len(self._queue) >= _MAX_BACKLOG

    def post(self, posting: Posting) -> Future[str | None]:
        """Never waits for the ledger."""
        outcome: Future[str | None] = Future()
        with self._changed:
            if self.problem and posting.step == "report":
                # A report holds totals, so the newest stands for them all.
                replaced = posting.step, posting.hold_id
                self._queue = {key: old for key, old in self._queue.items() if (old.step, old.hold_id) != replaced}
            self._queue[outcome] = posting
            if self.problem and posting.step != "report":
                self.save()
            self._changed.notify_all()
        return outcome

    def post_and_wait(self, posting: Posting) -> str | None:
        """After LedgerUnavailable, the posting is still applied once the ledger is back."""
        outcome = self.post(posting)
        with self._changed:
            # In steps, so that a suspend does not use up the wait.
            steps = range(round(_WAIT_SECONDS / _RETRY_SECONDS))
            if not any(self._changed.wait_for(lambda: outcome.done() or self.problem, _RETRY_SECONDS) for _ in steps):
                self._set_problem(f"the budget ledger did not answer within {_WAIT_SECONDS} s")
            if not outcome.done():
                raise LedgerUnavailable(self.problem)
        return outcome.result()

    def save(self) -> None:
        with self._changed, suppress(OSError):
            if self._queue:
                write_atomically(self._file, msgspec.json.encode(Backlog(list(self._queue.values()))))
            else:
                self._file.unlink(missing_ok=True)

    def _load(self) -> list[Posting]:
        try:
            data = read_bytes(self._file, _MAX_BACKLOG_BYTES)
            return msgspec.json.decode(data, type=Backlog).postings if data else []
        except (DefenseClawError, ValueError) as error:
            log.warning("the charges in %s cannot be read: %s", self._file, error)
            return []

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue)
                outcome, posting = next(iter(self._queue.items()))
            try:
                outcome.set_result(posting.apply(self.ledger))
            except Exception as error:
                if isinstance(error, LedgerUnavailable) and not isinstance(error, LedgerRefused):
                    self._set_problem(str(error))
                    time.sleep(_RETRY_SECONDS)
                    continue
                # It would fail again, and hold up all that follow it.
                log.warning("the ledger cannot take a %s: %s", posting.step, error)
                outcome.set_exception(error)
            with self._changed:
                self._queue.pop(outcome, None)
                self._set_problem("")
                if not self._queue:
                    self.save()

    def _set_problem(self, problem: str) -> None:
        with self._changed:
            if bool(problem) != bool(self.problem):
                log.warning(problem or "the budget ledger can be used again")
                self.save()
            self.problem = problem
            self._changed.notify_all()
