"""Keeps a busy store from flooding the console with reads."""

import asyncio
from collections.abc import Awaitable, Callable

from textual.css.query import NoMatches
from textual.dom import DOMNode, NoScreen


class Throttled:
    """Calling it runs `work` in a worker. Calls that come meanwhile, or in the pause after, add up to one more run."""

    def __init__(self, owner: DOMNode, work: Callable[[], Awaitable[None]], pause: float) -> None:
        self._owner, self._work, self._pause = owner, work, pause
        self._wanted = self._running = False

    def __call__(self) -> None:
        self._wanted = True
        if not self._running:
            self._running = True
            self._owner.run_worker(self._run, group="throttled")  # type: ignore[arg-type]

    async def _run(self) -> None:
        try:
            while self._wanted:
                self._wanted = False
                await self._work()
                await asyncio.sleep(self._pause)
        except (NoMatches, NoScreen):
            # Work that resumes while the console quits finds its widgets gone.
            if self._owner.app.is_running:
                raise
        finally:
            self._running = False
