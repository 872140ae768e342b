"""The sessions that match a filter, the running ones first."""

import asyncio
from functools import partial

from textual import on
from textual.message import Message

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.events.reader import EVERYTHING, Selection
from defenseclaw_engine.events.sessions import Session
from defenseclaw_engine.operator.sessions import sessions_in
from defenseclaw_tui.screens.session_rows import BRIEF_SESSION_HEADER, SESSION_HEADER, WIDE, session_cells
from defenseclaw_tui.state import ConsoleState
from defenseclaw_tui.throttle import Throttled
from defenseclaw_tui.widgets.rows import Rows
from defenseclaw_tui.widgets.tones import plain

# More sessions are read as the cursor nears the end of those listed.
_PAGE, _LONG_PAGE = 40, 1000
_NONE_YET = "No sessions yet. One appears with its first prompt to a guarded agent; try `defenseclaw demo`."


class SessionList(Rows[Session]):
    class Changed(Message):
        """The cursor has moved, or the list has been read again."""

    def __init__(self, state: ConsoleState) -> None:
        super().__init__(title="Sessions", id="sessions", key=lambda session: session.key)
        self.selection, self.reload = EVERYTHING, Throttled(self, self._list, 0.3)
        self._state, self._limit, self._was_seen = state, _PAGE, False
        self._wanted: tuple[str, ...] | None = None
        self._wants_last = False

    def select(self, selection: Selection) -> None:
        self.selection, self._limit = selection, _PAGE
        self.reload()

    def go_to_session(self, key: tuple[str, ...]) -> None:
        self._wanted = key
        self.select(EVERYTHING)

    def action_last(self) -> None:
        super().action_last()
        if len(self.items) >= self._limit:
            self._limit, self._wants_last = self._limit + _LONG_PAGE, True
            self.reload()

    async def _list(self) -> None:
        goes_to_last, self._wants_last = self._wants_last, False
        selection, wanted, is_brief = self.selection, self._wanted, self.app.size.width < WIDE
        kept = wanted or (self.current.key if self.current else None)
        try:
            found = await asyncio.to_thread(self._find, selection, kept)
            empty = _NONE_YET if selection == EVERYTHING else "Nothing matches. Esc clears the filter."
        except DefenseClawError as error:
            found, empty = [], f"✗ {error}"
        # The page is built ahead, and still has to open on the newest session.
        if not self._was_seen and self.is_attached:
            self._was_seen, self.highlighted = self.screen.is_active, None
        self.header = BRIEF_SESSION_HEADER if is_brief else SESSION_HEADER
        was_on_last = self.highlighted == self.option_count - 1
        self.show(found, partial(session_cells, is_brief=is_brief), empty=empty)
        running = sum(session.is_running for session in found)
        self.border_title = plain("Sessions") + plain(f" · ● {running} running" * bool(running), "good")
        if goes_to_last and was_on_last:
            super().action_last()
        if wanted and wanted == self._wanted:
            self._wanted = None
            self.go_to_key(wanted)
        self._moved()

    def _find(self, selection: Selection, kept: tuple[str, ...] | None) -> list[Session]:
        known = sessions_in(self._state.data_dir, self._state.reader)
        found = known.matching(selection, self._limit)
        # The one that is open stays in the list, though newer ones push it past the limit.
        if kept and selection == EVERYTHING and all(session.key != kept for session in found):
            found += known.with_key(kept)
        return sorted(found, key=lambda session: not session.is_running)

    @on(Rows.OptionHighlighted)
    def _moved(self) -> None:
        at, count = self.highlighted or 0, len(self.items)
        self.border_subtitle = plain(f"{at:,} of {count:,}{'+' * (count >= self._limit)}" * (count > 1), "quiet")
        if at > self._limit - 5:
            self._limit += _PAGE
            self.reload()
        self.post_message(self.Changed())
