"""The filter's input line, with completion, and the place where its mistakes are shown."""

from collections.abc import Iterable
from contextlib import suppress

from textual import on
from textual.binding import Binding
from textual.containers import Vertical
from textual.message import Message
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Input, Static

from defenseclaw_engine.base.text import inert
from defenseclaw_engine.events.filter import FilterError, complete, completions, parse_filter
from defenseclaw_engine.events.reader import EVERYTHING, EventReader
from defenseclaw_engine.events.schema import StoreError
from defenseclaw_tui.widgets.tones import plain

_HINT = "since:yesterday 14:00 until:15:00, secret:reached, or any words"


class _Completer(Suggester):
    offered: dict[str, list[str]] = {}

    async def get_suggestion(self, value: str) -> str | None:
        found = complete(value, self.offered)
        return found and inert(found)


class _Line(Input):
    BINDINGS = [Binding("tab", "cursor_right", "Complete")]


class FilterBox(Vertical):
    """Hidden while it is empty and not being typed in."""

    class Changed(Message):
        pass

    class Left(Message):
        """The page takes the focus back."""

    def __init__(self, reader: EventReader) -> None:
        super().__init__()
        self._reader, self._completer = reader, _Completer(use_cache=False, case_sensitive=True)
        self._line = _Line(placeholder=_HINT, suggester=self._completer, compact=True, select_on_focus=False)
        self._mistake = Static(id="mistake")
        # Of the last text that had no mistake.
        self.selection = EVERYTHING

    def compose(self) -> Iterable[Widget]:
        return self._line, self._mistake

    @property
    def value(self) -> str:
        return self._line.value

    def open(self) -> None:
        self.display = True
        # At once, since the next key may be waiting already.
        self.screen.set_focus(self._line)
        self.run_worker(self._learn_values, thread=True)

    def set(self, expression: str) -> None:
        self._line.value, self._line.cursor_position = expression, len(expression)
        self._parse()
        self.display = bool(expression)

    @on(Input.Changed)
    def _parse(self) -> None:
        try:
            selection = parse_filter(self.value)
        except FilterError as error:
            carets = " " * min(error.start, 40) + "^" * min(max(error.end - error.start, 1), 12)
            self._mistake.update(plain(f"{carets} {error.problem}", "bad"))
            self._mistake.display = True
            return
        self._mistake.display = False
        if selection != self.selection:
            self.selection = selection
            self.post_message(self.Changed())

    @on(Input.Submitted)
    def _leave(self) -> None:
        self.display = bool(self.value)
        self.post_message(self.Left())

    def _learn_values(self) -> None:
        with suppress(StoreError):
            self._completer.offered = completions(self._reader)
