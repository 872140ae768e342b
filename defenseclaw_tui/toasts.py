"""The gateway's notifications, as toasts on whichever page is open."""

import asyncio
import math
import time
from typing import Literal

from textual.app import App
from textual.timer import Timer

from defenseclaw_engine.events.event import now_us
from defenseclaw_engine.notify.feed import Feed
from defenseclaw_tui.state import ConsoleState
from defenseclaw_tui.throttle import Throttled

_SECONDS = 8


class Toasts:
    def __init__(self, app: App[None], state: ConsoleState) -> None:
        self._app, self._state, self._feed = app, state, Feed(state.reader, "block", now_us())
        self._timer: Timer | None = None
        self.catch_up = Throttled(app, self._poll, 0.25)

    async def _poll(self) -> None:
        # A toast would cover a dialog's buttons.
        while len(self._app.screen_stack) > 1:
            await asyncio.sleep(0.25)
        if snapshot := self._state.snapshot:
            self._feed.digest.at = snapshot.config.gateway.notify.at
        if message := await asyncio.to_thread(self._feed.poll):
            is_mild = message.worst in ("would block", "finding", "drift")
            severity: Literal["warning", "error"] = "warning" if is_mild else "error"
            more = ["Events (4) has the rest."] * (len(message.lines) > 1)
            text, title = "\n".join(message.lines[:1] + more), message.headline.capitalize()
            self._app.notify(text, title=title, severity=severity, timeout=_SECONDS, markup=False)
        if self._timer:
            self._timer.stop()
        if (due_at := self._feed.digest.due_at) < math.inf:
            self._timer = self._app.set_timer(max(due_at - time.monotonic(), 0.01), self.catch_up)
