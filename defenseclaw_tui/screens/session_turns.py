"""A session's turns, beside the actions of one."""

import asyncio
from functools import partial

from textual import on
from textual.containers import Container
from textual.message import Message

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.events import describe
from defenseclaw_engine.events.reader import EVERYTHING, Selection
from defenseclaw_engine.events.sessions import Session, Sessions, Turn
from defenseclaw_engine.events.view import ListedView
from defenseclaw_engine.operator.sessions import sessions_in
from defenseclaw_tui.screens.session_rows import turn_cells
from defenseclaw_tui.state import ConsoleState
from defenseclaw_tui.widgets import event_columns
from defenseclaw_tui.widgets.event_list import EventList
from defenseclaw_tui.widgets.rows import Rows
from defenseclaw_tui.widgets.tones import plain


class SessionTurns(Container):
    class Changed(Message):
        """The cursor has moved, or the turns have been read again."""

    def __init__(self, state: ConsoleState) -> None:
        self.turns = Rows[Turn](title="Turns", id="turns", key=lambda turn: turn.ids[0])
        self.actions = EventList(state.reader, EVERYTHING, event_columns.actions_of_one)
        super().__init__(self.turns, self.actions, id="turn")
        self.session: Session | None = None
        self._state, self._known, self._reading = state, Sessions(state.reader, None), asyncio.Lock()
        self._listed: tuple[object, ...] | None = None
        self.actions.has_header = False
        self._list_actions()

    async def load(self, session: Session | None, selection: Selection) -> None:
        async with self._reading:
            try:
                turns = await asyncio.to_thread(self._find, session, selection) if session else []
            except DefenseClawError:
                turns = []
            if (session and session.key) != (self.session and self.session.key):
                self.turns.highlighted = None
            self.session = session
            self.turns.show(reversed(turns), turn_cells)
            where = f" in {abbreviate_home(session.project)}" if session and session.project else ""
            self.turns.border_title = plain(f"Turns of {session.agent}{where}" if session else "Turns")
            self.turns.border_subtitle = plain(session.id if session else "", "quiet", limit=40)
            self._turn_chosen()

    def go_to(self, turn_id: str) -> None:
        self.turns.go_to_key(next((turn.ids[0] for turn in self.turns.items if turn_id in turn.ids), None))

    def _find(self, session: Session, selection: Selection) -> list[Turn]:
        self._known = sessions_in(self._state.data_dir, self._state.reader)
        return self._known.turns_matching(session, selection)

    @on(Rows.OptionHighlighted)
    def _turn_chosen(self) -> None:
        self._list_actions()
        self.post_message(self.Changed())

    def _list_actions(self) -> None:
        session, turn, actions = self.session, self.turns.current, self.actions
        if not (session and turn):
            self._listed, actions.when_empty, actions.border_title = None, "", "Actions"
            actions.open(ListedView(self._state.reader, list))
            return
        title = f"Actions of turn {turn.number}" if turn.number else "Outside turns"
        actions.border_title = plain(" · ".join(filter(None, [title, describe.cost(turn.totals.cost)])))
        if self._listed == (session.key, turn.ids):
            actions.catch_up()
        else:
            self._listed, actions.when_empty = (session.key, turn.ids), "The agent reported no action."
            actions.open(ListedView(self._state.reader, partial(self._known.actions, session, turn)))
