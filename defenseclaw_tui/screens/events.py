"""The live event list."""

import asyncio
from collections.abc import Iterable
from typing import ClassVar

from textual import on, work
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from defenseclaw_engine.events import describe
from defenseclaw_engine.events.schema import StoreError
from defenseclaw_engine.events.view import EventView
from defenseclaw_tui.screens.page import Page
from defenseclaw_tui.widgets.event_list import EventList
from defenseclaw_tui.widgets.tones import plain


class EventsPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "pause", "Pause")]

    def body(self) -> Iterable[Widget]:
        self._list = EventList(EventView(self.console.reader))
        yield Static(id="events-state")
        yield self._list
        yield Static(id="event-preview")

    def on_mount(self) -> None:
        self.events_changed()

    @work(exclusive=True)
    async def events_changed(self) -> None:  # type: ignore[override]
        view = self._list.view
        try:
            self._list.show(view, *await asyncio.to_thread(view.find_with_new))
        except StoreError as error:
            self.query_one("#event-preview", Static).update(plain(error, "bad"))

    def action_pause(self) -> None:
        self._list.set_following(not self._list.following)

    @on(EventList.Moved)
    def _describe(self) -> None:
        rows, stored = self._list, self._list.selected
        state = plain("● live", "good") if rows.following else plain(f"‖ paused, {rows.unseen} new", "warn")
        self.query_one("#events-state", Static).update(Content.assemble(state, plain(f"  {len(rows.view):,} events")))
        preview = f"{describe.meaning(stored.event)} {describe.summary(stored.event)}" if stored else "No events yet."
        self.query_one("#event-preview", Static).update(plain(preview))
