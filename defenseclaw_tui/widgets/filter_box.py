"""The filter's input line, with completion."""

from contextlib import suppress

from textual.binding import Binding
from textual.suggester import Suggester
from textual.widgets import Input

from defenseclaw_engine.base.text import inert
from defenseclaw_engine.events.filter import complete, completions
from defenseclaw_engine.events.reader import EventReader
from defenseclaw_engine.events.schema import StoreError


class _Completer(Suggester):
    offered: dict[str, list[str]] = {}

    async def get_suggestion(self, value: str) -> str | None:
        found = complete(value, self.offered)
        return found and inert(found)


class FilterBox(Input):
    BINDINGS = [Binding("tab", "cursor_right", "Complete")]

    def __init__(self, reader: EventReader) -> None:
        self._reader, self._completer = reader, _Completer(use_cache=False, case_sensitive=True)
        hint = "decision:block rule:SEC-* since:2h, or any words"
        super().__init__(placeholder=hint, suggester=self._completer, compact=True, select_on_focus=False)

    def open(self) -> None:
        self.display = True
        self.focus()
        self.run_worker(self._learn_values, thread=True)

    def _learn_values(self) -> None:
        with suppress(StoreError):
            self._completer.offered = completions(self._reader)
