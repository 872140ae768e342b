"""Sessions, their turns, each turn's actions and the files that it changed."""

import asyncio
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from textual import events, on
from textual.containers import Container
from textual.widget import Widget

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.events import describe, queries
from defenseclaw_engine.events.reader import EVERYTHING
from defenseclaw_engine.events.schema import Stored
from defenseclaw_engine.events.sessions import Session, Sessions, Turn
from defenseclaw_engine.events.view import ListedView
from defenseclaw_engine.operator.sessions import sessions_in, stop_session
from defenseclaw_tui.screens import event_dialogs
from defenseclaw_tui.screens.page import Page, flow
from defenseclaw_tui.screens.session_rows import BRIEF_SESSION_HEADER, SESSION_HEADER, session_cells, turn_cells
from defenseclaw_tui.screens.turn_files import ChangedFiles
from defenseclaw_tui.throttle import Throttled
from defenseclaw_tui.widgets import event_columns
from defenseclaw_tui.widgets.event_list import EventList
from defenseclaw_tui.widgets.filter_box import FilterBox
from defenseclaw_tui.widgets.rows import Rows
from defenseclaw_tui.widgets.tones import counted, marked, plain

if TYPE_CHECKING:
    from defenseclaw_engine.operator.snapshot import Snapshot

# More sessions are read as the cursor nears the end of those listed.
_PAGE = 40
_WIDE = 110


class SessionsPage(Page):
    NAME = "sessions"
    ABOUT = (
        "What each agent did. Enter goes from a session to its turns, actions, files and diff, and Esc goes back. "
        "The filter is that of Events, and lists the turns in which something matches:\n\n"
        '  since:yesterday 14:00 until:15:00     secret:reached     project:*shop "rm -r"'
    )
    MOVES = {"tab,right,l": "step(1)", "shift+tab,left,h": "step(-1)"}
    AUTO_FOCUS = "#sessions"

    def body(self) -> Iterable[Widget]:
        reader = self.state.reader
        self._box, self._changed = FilterBox(reader), ChangedFiles(self.state.data_dir)
        self._sessions = Rows[Session](title="Sessions", id="sessions", key=lambda session: session.key)
        self._turns = Rows[Turn](title="Turns", id="turns", key=lambda turn: turn.ids[0])
        self._actions = EventList(reader, EVERYTHING, event_columns.actions_of_one)
        self._actions.has_header, self._actions.border_title, self._actions.when_empty = False, "Actions", ""
        self._actions.open(ListedView(reader, list))
        self._panels: list[Widget] = [
            self._sessions,
            self._turns,
            self._actions,
            self._changed.files,
            self._changed.diff,
        ]
        self._limit, self._known, self._was_seen = _PAGE, Sessions(reader, None), False
        # The session whose turns are listed, and the turn whose actions are.
        self._session: Session | None = None
        self._turn: Turn | None = None
        self._wanted: tuple[tuple[str, ...], str] | None = None
        self._read_sessions, self._read_turns = Throttled(self, self._list, 0.3), Throttled(self, self._open, 0.03)
        return self._box, self._sessions, Container(self._turns, self._actions, id="turn"), self._changed

    def show(self, snapshot: "Snapshot") -> None:
        self._read_sessions()

    def events_changed(self) -> None:
        self._read_sessions()

    def on_resize(self) -> None:
        self._read_sessions()

    def go_to(self, key: tuple[str, ...], turn_id: str = "") -> None:
        self._wanted = key, turn_id
        self._box.set("")
        self._read_sessions()

    @on(FilterBox.Changed)
    def _filter_changed(self) -> None:
        self._limit = _PAGE
        self._read_sessions()

    async def _list(self) -> None:
        selection, wanted, is_brief = self._box.selection, self._wanted, self.app.size.width < _WIDE
        try:
            self._known, found = await asyncio.to_thread(self._find_sessions)
            empty = "No sessions yet. One appears with its first prompt to a guarded agent; try `defenseclaw demo`."
        except DefenseClawError as error:
            found, empty = [], f"✗ {error}"
        # The page is built ahead, and still has to open on the newest session.
        if not self._was_seen:
            self._was_seen, self._sessions.highlighted = self.is_active, None
        self._sessions.header = BRIEF_SESSION_HEADER if is_brief else SESSION_HEADER
        empty = empty if selection == EVERYTHING else "Nothing matches. Esc clears the filter."
        self._sessions.show(found, partial(session_cells, is_brief=is_brief), empty=empty)
        running = sum(session.is_running for session in found)
        self._sessions.border_title = plain("Sessions") + plain(f" · ● {running} running" * bool(running), "good")
        if wanted:
            self._sessions.go_to_key(wanted[0])
        self._read_turns()

    def _find_sessions(self) -> tuple[Sessions, list[Session]]:
        known = sessions_in(self.state.data_dir, self.state.reader)
        found = known.matching(self._box.selection, self._limit)
        # The one that is open stays in the list, though newer ones push it past the limit.
        kept = self._wanted[0] if self._wanted else self._session and self._session.key
        if kept and self._box.selection == EVERYTHING and all(session.key != kept for session in found):
            found += known.with_key(kept)
        return known, sorted(found, key=lambda session: not session.is_running)

    @on(Rows.OptionHighlighted, "#sessions")
    def _session_chosen(self) -> None:
        if (self._sessions.highlighted or 0) > self._limit - 5:
            self._limit += _PAGE
            self._read_sessions()
        self._read_turns()

    async def _open(self) -> None:
        session = self._sessions.current
        try:
            turns = await asyncio.to_thread(self._known.turns_matching, session, self._box.selection) if session else []
        except DefenseClawError:
            turns = []
        if not (session and self._session and session.key == self._session.key):
            self._turns.highlighted, self._turn = None, None
        self._session = session
        self._turns.show(reversed(turns), turn_cells)
        if session and self._wanted and self._wanted[0] == session.key:
            turn_id, self._wanted = self._wanted[1], None
            self._turns.go_to_key(next((turn.ids[0] for turn in turns if turn_id in turn.ids), None))
            self._focus(self._turns)
        self._turns.border_title = plain(
            f"Turns of {session.agent} in {abbreviate_home(session.project) or '?'}" if session else "Turns"
        )
        self._turns.border_subtitle = plain(session.id if session else "", "quiet", limit=40)
        self._turn_chosen()

    @on(Rows.OptionHighlighted, "#turns")
    def _turn_chosen(self) -> None:
        session, turn, before = self._session, self._turns.current, self._turn
        self._turn = turn
        if not (session and turn):
            self._actions.when_empty, self._actions.border_title = "", "Actions"
            self._actions.open(ListedView(self.state.reader, list))
        elif before and before.ids == turn.ids:
            self._actions.catch_up()
        else:
            self._actions.when_empty = "It did nothing but talk."
            self._actions.open(ListedView(self.state.reader, partial(self._known.actions, session, turn)))
        if session and turn:
            title = f"Actions of turn {turn.number}" if turn.number else "Outside turns"
            self._actions.border_title = plain(" · ".join(filter(None, [title, describe.cost(turn.totals.cost)])))
        self._changed.show(session, turn)
        self._update_keys()

    @on(EventList.Moved)
    @on(ChangedFiles.Shown)
    def _update_keys(self) -> None:
        self.refresh_bindings_for([self.check_action(name, ()) for name in ("stop", "allow", "redo")])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        stored = self._actions.selected if self.focused is self._actions else None
        applies = {
            "stop": self._session and self._session.is_running,
            "allow": stored and describe.can_allow(stored.event),
            "redo": self._changed.found and self._changed.found.undos,
        }
        return bool(applies.get(action, True)) and super().check_action(action, parameters)

    def _focus(self, panel: Widget) -> None:
        self._make_room_for(panel)
        self.set_focus(panel)

    def _make_room_for(self, panel: Widget) -> None:
        """A small terminal shows only the panels around the one in use."""
        at = self._panels.index(panel)
        self.set_class(at in (1, 2), "-in-turn")
        self.set_class(at >= 3, "-in-files")

    def on_descendant_focus(self, focus: events.DescendantFocus) -> None:
        if focus.widget in self._panels:
            self._make_room_for(focus.widget)
            self._update_keys()

    @on(FilterBox.Left)
    def _leave_box(self) -> None:
        self._focus(self._sessions)

    def action_step(self, step: int) -> None:
        at = self._panels.index(self.focused) if self.focused in self._panels else -step
        self._focus(self._panels[(at + step) % len(self._panels)])

    @on(Rows.OptionSelected)
    def _go_deeper(self) -> None:
        self.action_step(1)

    def action_files(self) -> None:
        self._focus(self._changed.files)

    def action_back(self) -> None:
        if self.focused in self._panels[1:]:
            self.action_step(-1)
        elif self._box.display:
            self._box.set("")
            self._leave_box()
        else:
            super().action_back()

    def action_filter(self) -> None:
        self._make_room_for(self._sessions)
        self._box.open()

    @property
    def _stored(self) -> Stored:
        if self.focused is not self._actions or self._actions.selected is None:
            raise DefenseClawError("move to an action first")
        return self._actions.selected

    @on(EventList.Opened)
    @flow
    async def _explain(self) -> None:
        await event_dialogs.explain(self, self._stored)

    @flow
    async def action_allow(self) -> None:
        await event_dialogs.allow(self, self._stored)

    @flow
    async def action_exempt(self) -> None:
        await event_dialogs.exempt(self, self._stored)

    @flow
    async def action_secrets(self) -> None:
        await event_dialogs.review_secrets(self)

    @flow
    async def action_frames(self) -> None:
        if session := self._session:
            (await self.state.open_page("events")).apply_filter(queries.timeline(session.id), "Frames")

    @flow
    async def action_undo(self) -> None:
        """The file under the cursor, if the files have the focus; else the turn."""
        from defenseclaw_tui.screens.undoing import undo

        file = self._changed.files.current if self.has_class("-in-files") else None
        found = await self._changed.loaded()
        title = f"Undo turn {found.saved.number}" + (f" in {file.name}?" if file else "?")
        await undo(self, title, found.saved, [file.path] if file else [])
        self._changed.reload()

    @flow
    async def action_redo(self) -> None:
        from defenseclaw_tui.screens.undoing import undo

        if undos := (await self._changed.loaded()).undos:
            await undo(self, "Take back the last undo of this turn?", undos[-1])
            self._changed.reload()

    @flow
    async def action_stop(self) -> None:
        if session := self._session:
            what = f"{session.agent} in {abbreviate_home(session.project)}, after {counted(session.totals.actions, 'action')}"
            effect = "Its turn is cancelled, and what it tries next is refused. The user's next prompt works as usual."
            if await self.confirm("Stop this agent?", [marked(what, "warn"), plain(effect)], "Stop", danger=True):
                self.say(await self.in_thread("Stopping", lambda: stop_session(self.state.data_dir, session)))
