"""The files that a turn changed, beside the diff of one."""

import asyncio
import time
from typing import TYPE_CHECKING

from textual import on
from textual.containers import Container
from textual.message import Message
from textual.timer import Timer

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.base.text import counted
from defenseclaw_engine.events.sessions import Session, Turn
from defenseclaw_engine.model.deed import RUNNING
from defenseclaw_tui.screens.session_rows import WIDE, file_cells
from defenseclaw_tui.throttle import Throttled
from defenseclaw_tui.widgets.diff_view import DiffView, language_of
from defenseclaw_tui.widgets.rows import Cells, Rows
from defenseclaw_tui.widgets.tones import plain

if TYPE_CHECKING:
    from defenseclaw_engine.checkpoints.changes import FileChange
    from defenseclaw_engine.operator.turn_files import TurnFiles

# A running turn's changes take a look at the whole project, so that is given a tenth of the time at most.
_RUNNING_SECONDS, _RUNNING_SHARE = 3, 0.1


class ChangedFiles(Container):
    class Shown(Message):
        pass

    def __init__(self, data_dir: DataDir) -> None:
        self.files: Rows[FileChange] = Rows(title="Files", id="files", key=lambda file: file.path)
        self.diff = DiffView(classes="panel")
        self.diff.border_title = "Diff"
        super().__init__(self.files, self.diff)
        self.found: TurnFiles | None = None
        self._data_dir, self._when_empty = data_dir, ""
        self._session: Session | None = None
        self._turn: Turn | None = None
        self._next_look: Timer | None = None
        self.reload, self._read_diff = Throttled(self, self._list, 0.05), Throttled(self, self._show_diff, 0.02)

    def show(self, session: Session | None, turn: Turn | None) -> None:
        was_of, was, self._session, self._turn = self._session, self._turn, session, turn
        if _identity(session, turn) != _identity(was_of, was):
            self.found, self._when_empty = None, "…" * bool(turn)
            self.show_rows()
            self.diff.show([])
            self.reload()
        elif session and turn and turn.ending == RUNNING:
            if not self._next_look:
                self._look_again_in(0.01)
        elif session and (turn != was or (session != was_of and not session.is_running)):
            # An undo from elsewhere shows as activity of the session.
            self.reload()

    def _look_again_in(self, seconds: float) -> None:
        def look() -> None:
            self._next_look = None
            if self.screen.is_active:
                self.reload()

        if self._next_look:
            self._next_look.stop()
        self._next_look = self.set_timer(seconds, look)

    async def _list(self) -> None:
        session, turn, began = self._session, self._turn, time.monotonic()
        if not (session and turn):
            return

        def read() -> "TurnFiles":
            from defenseclaw_engine.operator.turn_files import checkpoint_of, files_of

            return files_of(self._data_dir, checkpoint_of(self._data_dir, session, turn))

        try:
            found, empty = await asyncio.to_thread(read), "It changed no file."
        except (DefenseClawError, OSError) as error:
            found, empty = None, f"{str(error)[:1].upper()}{str(error)[1:]}."
        if _identity(session, turn) == _identity(self._session, self._turn):
            self.found, self._when_empty = found, empty
            self.show_rows()
            self._read_diff()
            if turn.ending == RUNNING:
                self._look_again_in(max(_RUNNING_SECONDS, (time.monotonic() - began) / _RUNNING_SHARE))

    def show_rows(self) -> None:
        found, width = self.found, self.app.size.width
        # What the panel has left beside the counts.
        self.files.widest_column = room = max((width if width < WIDE else width * 2 // 5) - 23, 20)
        rows: list[tuple[FileChange | None, Cells]] = []
        if found:
            rows += [(file, file_cells(file, room, is_undone=file.path in found.undone)) for file in found.files]
            if more := found.count - len(found.files):
                rows.append((None, [plain(f"… and {more:,} more, in `defenseclaw diff`", "quiet")]))
        self.files.show_rows(rows, empty=self._when_empty)
        self.files.border_title = plain(f"{counted(found.count, 'file')} changed" if found and rows else "Files")
        names = ", ".join(each.name for each in found.left_out[:8]) if found else ""
        self.files.border_subtitle = plain(names and f"not saved: {names}", "quiet")
        self.post_message(self.Shown())

    @on(Rows.OptionHighlighted)
    def _file_chosen(self) -> None:
        self._read_diff()

    async def _show_diff(self) -> None:
        found, file = self.found, self.files.current
        if not (found and file):
            self.diff.show([])
            return
        from defenseclaw_engine.operator.undo import file_diff

        try:
            lines, language = await asyncio.to_thread(
                lambda: (file_diff(self._data_dir, found.saved, file.path), language_of(file.name))
            )
        except (DefenseClawError, OSError) as error:
            lines, language = ["", "", f"({error})"], "text"
        if found is self.found:
            self.diff.show(lines if lines[2:] else ["", "", "(an empty file)"], abbreviate_home(file.name), language)


def _identity(session: Session | None, turn: Turn | None) -> object:
    return session and turn and (session.key, turn.ids)
