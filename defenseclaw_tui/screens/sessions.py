"""Sessions, their turns, each turn's actions and the files that it changed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from textual import events, on
from textual.widget import Widget

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.base.text import counted
from defenseclaw_engine.events import queries
from defenseclaw_engine.events.schema import Stored
from defenseclaw_engine.events.sessions import Session, Turn
from defenseclaw_engine.operator.sessions import stop_session
from defenseclaw_tui.screens.event_page import EventPage
from defenseclaw_tui.screens.page import flow
from defenseclaw_tui.screens.session_list import SessionList
from defenseclaw_tui.screens.session_turns import SessionTurns
from defenseclaw_tui.screens.turn_files import ChangedFiles
from defenseclaw_tui.throttle import Throttled
from defenseclaw_tui.widgets.event_list import EventList
from defenseclaw_tui.widgets.filter_box import FilterBox
from defenseclaw_tui.widgets.rows import Rows
from defenseclaw_tui.widgets.tones import marked, plain

if TYPE_CHECKING:
    from defenseclaw_engine.operator.snapshot import Snapshot


class SessionsPage(EventPage):
    NAME = "sessions"
    ABOUT = (
        "What each agent did. Enter or Tab goes from a session to its turns, actions, files and diff, and Esc goes "
        "back. The filter is that of Events, and lists the turns in which something matches:\n\n"
        '  since:yesterday 14:00 until:15:00     secret:reached     project:*shop "rm -r"'
    )
    MOVES = {"tab": "cycle(1)", "shift+tab": "cycle(-1)", "right,l": "step(1)", "left,h": "step(-1)"}
    AUTO_FOCUS = "#sessions"

    def body(self) -> Iterable[Widget]:
        self._box, self._sessions = FilterBox(self.state.reader), SessionList(self.state)
        self._turn, self._changed = turn, changed = SessionTurns(self.state), ChangedFiles(self.state.data_dir)
        self._panels: list[Widget] = [self._sessions, turn.turns, turn.actions, changed.files, changed.diff]
        self._wanted: tuple[tuple[str, ...], str] | None = None
        self._read_turns = Throttled(self, self._open_session, 0.03)
        return self._box, self._sessions, turn, changed

    def show(self, snapshot: "Snapshot") -> None:
        self._sessions.reload()

    def events_changed(self) -> None:
        self._sessions.reload()

    def on_resize(self) -> None:
        self._sessions.reload()
        self._changed.show_rows()

    def go_to(self, key: tuple[str, ...], turn_id: str = "") -> None:
        self._wanted = key, turn_id
        self._box.set("")
        self._sessions.go_to_session(key)

    @on(FilterBox.Changed)
    def _filter_changed(self) -> None:
        self._sessions.select(self._box.selection)

    @on(SessionList.Changed)
    def _session_changed(self) -> None:
        self._read_turns()

    async def _open_session(self) -> None:
        await self._turn.load(session := self._sessions.current, self._sessions.selection)
        if session and self._wanted and self._wanted[0] == session.key:
            turn_id, self._wanted = self._wanted[1], None
            self._turn.go_to(turn_id)
            self._focus(self._turn.turns)

    @on(SessionTurns.Changed)
    def _turn_changed(self) -> None:
        self._changed.show(self._turn.session, self._turn.turns.current)
        self.update_keys()

    @on(EventList.Moved)
    @on(ChangedFiles.Shown)
    def _panel_changed(self) -> None:
        self.update_keys()

    @property
    def selected(self) -> Stored | None:
        return self._turn.actions.selected if self.focused is self._turn.actions else None

    def applicable(self) -> dict[str, bool]:
        session, found = self._sessions.current, self._changed.found
        return super().applicable() | {
            "stop": bool(session and session.is_running),
            "redo": bool(found and found.undone),
        }

    def _focus(self, panel: Widget) -> None:
        self._make_room_for(panel)
        self.set_focus(panel)

    def _make_room_for(self, panel: Widget) -> None:
        """A small terminal shows only the panels around the one in use, and any gives a diff the whole height."""
        at = self._panels.index(panel)
        self.update_classes({"-in-turn": at in (1, 2), "-in-files": at >= 3, "-in-diff": at == 4})

    def on_descendant_focus(self, focus: events.DescendantFocus) -> None:
        if self.focused in self._panels:
            self._make_room_for(self.focused)
            self.update_keys()

    @on(FilterBox.Left)
    def _leave_box(self) -> None:
        self._focus(self._sessions)

    def action_cycle(self, step: int) -> None:
        at = self._panels.index(self.focused) if self.focused in self._panels else -step
        self._focus(self._panels[(at + step) % len(self._panels)])

    def action_step(self, step: int) -> None:
        if self.focused is not self._panels[-1 if step > 0 else 0]:
            self.action_cycle(step)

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

    @flow
    async def action_frames(self) -> None:
        if session := self._sessions.current:
            (await self.state.open_page("events")).apply_filter(queries.timeline(session.id), "Frames")

    async def _turn_under_cursor(self) -> tuple[Session, Turn]:
        """The key may have come before the turns of the session that the cursor has just reached."""
        await self._open_session()
        if not ((session := self._turn.session) and (turn := self._turn.turns.current)):
            raise DefenseClawError("there is no turn here")
        return session, turn

    @flow
    async def action_undo(self) -> None:
        """The file under the cursor, if the files have the focus; else the turn."""
        from defenseclaw_tui.screens.undoing import undo_turn

        session, turn = await self._turn_under_cursor()
        self._changed.show(session, turn)
        await undo_turn(self, session, turn, self._changed.files.current if self.has_class("-in-files") else None)
        self._changed.reload()

    @flow
    async def action_redo(self) -> None:
        from defenseclaw_tui.screens.undoing import redo_turn

        await redo_turn(self, *await self._turn_under_cursor())
        self._changed.reload()

    @flow
    async def action_stop(self) -> None:
        if session := self._sessions.current:
            what = f"{session.agent} in {abbreviate_home(session.project)}, after {counted(session.totals.actions, 'action')}"
            effect = "Its turn is cancelled, and what it tries next is refused. The user's next prompt works as usual."
            if await self.confirm("Stop this agent?", [marked(what, "warn"), plain(effect)], "Stop", danger=True):
                self.say(await self.in_thread("Stopping", lambda: stop_session(self.state.data_dir, session)))
