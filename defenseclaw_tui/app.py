"""The console's shell: its pages, and the watchers that keep them current."""

import threading
from contextlib import suppress
from typing import ClassVar

from textual import work
from textual.app import App
from textual.binding import Binding, BindingType
from textual.message import Message

from defenseclaw_engine.data_dir import DataDir
from defenseclaw_engine.events.follow import commits
from defenseclaw_engine.events.reader import EventReader
from defenseclaw_tui.screens.events import EventsPage
from defenseclaw_tui.screens.page import Page


class EventsCommitted(Message):
    pass


class Console(App[None]):
    TITLE = "DefenseClaw"
    CSS_PATH = "console.tcss"
    MODES: ClassVar = {"events": EventsPage}
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q", "quit", "Quit")]

    def __init__(self, data_dir: DataDir, *, first_page: str = "events") -> None:
        super().__init__()
        self.data_dir, self.reader = data_dir, EventReader(data_dir.events)
        self._first_page = first_page
        self._leaving = threading.Event()

    def on_mount(self) -> None:
        self.switch_mode(self._first_page)
        self._watch_store()

    def on_unmount(self) -> None:
        self._leaving.set()

    @work(thread=True)
    def _watch_store(self) -> None:
        with suppress(OSError):
            for _ in commits(self.reader, self._leaving):
                self.post_message(EventsCommitted())

    def on_events_committed(self) -> None:
        if isinstance(self.screen, Page) and self.screen.is_mounted:
            self.screen.events_changed()
