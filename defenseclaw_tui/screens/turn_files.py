"""The files that a turn changed, beside the diff of one."""

import asyncio
import time
from typing import TYPE_CHECKING

from textual import on
from textual.containers import Container
from textual.message import Message

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.events.sessions import Session, Turn
from defenseclaw_tui.screens.session_rows import file_cells
from defenseclaw_tui.throttle import Throttled
from defenseclaw_tui.widgets.diff_view import DiffView, language_of
from defenseclaw_tui.widgets.rows import Cells, Rows
from defenseclaw_tui.widgets.tones import counted, plain

if TYPE_CHECKING:
    from defenseclaw_engine.checkpoints.changes import FileChange
    from defenseclaw_engine.operator.turn_files import TurnFiles

_MAX_LISTED = 1000
# A running turn's changes take a look at the whole project.
_RUNNING_SECONDS = 3


class ChangedFiles(Container):
    class Shown(Message):
        pass

    def __init__(self, data_dir: DataDir) -> None:
        self.files: Rows[FileChange] = Rows(title="Files", id="files", key=lambda file: file.path)
        self.diff = DiffView(classes="panel")
        super().__init__(self.files, self.diff)
        self.found: TurnFiles | None = None
        self._data_dir, self._read_at = data_dir, 0.0
        self._session: Session | None = None
        self._turn: Turn | None = None
        self.reload, self._read_diff = Throttled(self, self._list, 0.05), Throttled(self, self._show_diff, 0.02)

    def show(self, session: Session | None, turn: Turn | None) -> None:
        before, self._session, self._turn = self._turn, session, turn
        if not (turn and before and turn.ids == before.ids):
            self.found = None
            self.files.show([], file_cells)
            self.diff.show([])
            self.reload()
        elif turn != before and (turn.ending != "running" or time.monotonic() - self._read_at > _RUNNING_SECONDS):
            self.reload()

    async def loaded(self) -> "TurnFiles":
        """Read afresh. Raises if there is no checkpoint."""
        session, turn = self._session, self._turn
        if not (session and turn and turn.number):
            raise DefenseClawError("only a turn has a checkpoint")

        def read() -> "TurnFiles":
            from defenseclaw_engine.operator.turn_files import files_of

            return files_of(self._data_dir, session, turn)

        return await asyncio.to_thread(read)

    async def _list(self) -> None:
        turn, self._read_at = self._turn, time.monotonic()
        try:
            found, empty = await self.loaded(), "It changed no file."
        except (DefenseClawError, OSError) as error:
            found, empty = None, f"{str(error)[:1].upper()}{str(error)[1:]}." if turn else ""
        if (turn and turn.ids) != (self._turn and self._turn.ids):
            return
        self.found, files = found, found.files if found else []
        rows: list[tuple[FileChange | None, Cells]] = [
            (file, file_cells(file, is_undone=bool(found and file.path in found.undone)))
            for file in files[:_MAX_LISTED]
        ]
        if files[_MAX_LISTED:]:
            rows.append((None, [plain(f"… and {len(files) - _MAX_LISTED:,} more, in `defenseclaw diff`", "quiet")]))
        self.files.show_rows(rows, empty=empty)
        self.files.border_title = plain(f"{counted(len(files), 'file')} changed" if files else "Files")
        names = ", ".join(each.name for each in found.left_out[:8]) if found else ""
        self.files.border_subtitle = plain(names and f"not saved: {names}", "quiet")
        self._read_diff()
        self.post_message(self.Shown())

    @on(Rows.OptionHighlighted)
    def _file_chosen(self) -> None:
        self._read_diff()

    async def _show_diff(self) -> None:
        found, file = self.found, self.files.current
        self.diff.border_title = plain(abbreviate_home(file.name) if file else "Diff")
        if not (found and file):
            self.diff.show([])
            return
        from defenseclaw_engine.operator.undo import file_diff

        try:
            shown = await asyncio.to_thread(
                lambda: (file_diff(self._data_dir, found.saved, file.path), language_of(file.name))
            )
        except (DefenseClawError, OSError) as error:
            shown = ["", "", f"({error})"], "text"
        if found is self.found:
            self.diff.show(*shown)
