"""From the event store to messages. The gateway's sender and the console each read their own."""

import time
from contextlib import suppress

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.events.reader import EventReader, Selection
from defenseclaw_engine.model.vocabulary import Action
from defenseclaw_engine.notify.digest import Digest, Message

# Allows are stored in batches, and so after events that are newer.
_OUT_OF_ORDER_US = 60_000_000
_NOT_CLEAN = Selection(
    "shape IN (SELECT id FROM shapes WHERE raw_action != 'allow' OR flag != '' OR exposure = 'reached')"
)


class Feed:
    def __init__(self, reader: EventReader, at: Action, since_us: int) -> None:
        """Tells of no event from before `since_us`."""
        self.digest, self._reader, self._since_us = Digest(at), reader, since_us
        self._after: int | None = None

    def poll(self, *, is_last: bool = False) -> Message | None:
        """Reads what is new, and returns the message that is due."""
        # The gateway reports a store that cannot be used, and the next poll goes on from the same place.
        with suppress(DefenseClawError):
            last, earliest = self._reader.id_range().stop - 1, 0
            if self._after is None or self._after > last:
                self._after, earliest = self._start(), self._since_us
            for stored in self._reader.between(self._after, last, _NOT_CLEAN):
                if stored.event.time_us >= earliest:
                    self.digest.add(stored.event, time.monotonic())
                self._after = stored.id
            self._after = max(self._after, last)
        return self.digest.take(time.monotonic(), is_last=is_last)

    def _start(self) -> int:
        """An id from before all that is new, in this store or in one that has replaced it."""
        before = self._since_us - _OUT_OF_ORDER_US
        found = self._reader.query("SELECT id FROM events WHERE time_us < ? ORDER BY id DESC LIMIT 1", [before])
        return int(found[0][0]) if found else 0
