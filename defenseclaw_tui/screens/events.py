"""The live stream: actions, and the frames beneath them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from textual import on
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.base.text import counted
from defenseclaw_engine.events import describe, queries
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.events.filter import FIELDS, both, parse_filter
from defenseclaw_engine.events.schema import Stored
from defenseclaw_tui.screens import event_dialogs, record_dialogs
from defenseclaw_tui.screens.event_page import EventPage
from defenseclaw_tui.screens.page import flow
from defenseclaw_tui.widgets import event_columns
from defenseclaw_tui.widgets.event_list import NOTHING_YET, EventList
from defenseclaw_tui.widgets.filter_box import FilterBox
from defenseclaw_tui.widgets.tones import STYLES, link, plain, stacked

if TYPE_CHECKING:
    from defenseclaw_engine.operator.snapshot import Snapshot

# What each view lists, and what it says when that is nothing.
_VIEWS = {
    "Actions": (queries.ACTIONS, NOTHING_YET),
    "Findings": (f"{queries.ACTIONS} finding:true", "No rule has matched."),
    "Hosts": ("verb:connect", "No connection is on record. The guard sees them in action mode, with a sandbox."),
    "Walls": ("rule:SANDBOX-*", "No wall has stopped a write."),
    "Secrets": ("verb:secret", "No secret has been on its way to a model."),
    "Frames": ("", NOTHING_YET),
}


def _preview_of(event: Event) -> list[Content]:
    why = f"{event.reason} " * (event.reason not in describe.line(event) and event.verb != "secret")
    rules = plain(f"  {' '.join(event.rule_ids)}", "quiet")
    return [event_dialogs.headline(event) + rules, plain(abbreviate_home(why or describe.line(event)), limit=500)]


class EventsPage(EventPage):
    NAME = "events"
    ABOUT = (
        "What your agents do, as they do it. A filter is words and field:value terms; `-` excludes, a comma is `or`, "
        "and Tab completes:\n\n  agent:kiro decision:block rule:SEC-* since:yesterday 14:00 until:15:00\n\n"
        f"Fields: {', '.join(FIELDS)}."
    )
    MOVES = {"right,l": "next_view(1)", "left,h": "next_view(-1)"}
    AUTO_FOCUS = "EventList"

    def body(self) -> Iterable[Widget]:
        self._view, self._views, self._preview = "Actions", Static(id="views"), Static(id="event-preview")
        self._box = FilterBox(self.state.reader)
        self._list = EventList(self.state.reader, parse_filter(queries.ACTIONS))
        self._views.auto_links = False
        return self._views, self._box, self._list, self._preview

    def on_mount(self) -> None:
        self._select()

    def show(self, snapshot: "Snapshot") -> None:
        self._select()

    def events_changed(self) -> None:
        self._list.catch_up()

    @on(FilterBox.Changed)
    def _select(self) -> None:
        terms, self._list.when_empty = _VIEWS[self._view]
        if self._box.value:
            self._list.when_empty = f"No event matches among the {self._view.lower()}. Esc clears the filter."
        elif self.state.snapshot and self.state.snapshot.status.is_managed:
            self._list.when_empty = "Your administrator keeps this machine's events."
        self._list.columns = event_columns.frames if self._view == "Frames" else event_columns.actions
        self._list.select(both(parse_filter(terms), self._box.selection))
        tabs = (
            link(
                f" {name} ",
                "bold $text on $primary 28%" if name == self._view else STYLES["quiet"],
                f"screen.view('{name}')",
            )
            for name in _VIEWS
        )
        self._views.update(Content(" ").join(tabs) + plain("  ← →", "quiet"))

    @on(EventList.Moved)
    def _describe(self) -> None:
        rows, stored = self._list, self._list.selected
        state = plain("● live", "good") if rows.following else plain(f"‖ paused, {rows.unseen:,} new", "warn")
        rows.border_title = state + plain(
            f" · {counted(len(rows.view), 'event')}{' or more' * rows.view.is_cut}", "quiet"
        )
        self._preview.update(stacked(_preview_of(stored.event)) if stored else "")
        self.update_keys()

    @property
    def selected(self) -> Stored | None:
        return self._list.selected

    def chosen(self) -> Stored:
        stored = super().chosen()
        self._list.set_following(False)
        return stored

    def apply_filter(self, expression: str, view: str = "Actions") -> None:
        self._box.set(expression)
        self.set_focus(self._list)
        self.action_view(view)

    @on(FilterBox.Left)
    def _leave_box(self) -> None:
        self._list.focus()

    def action_filter(self) -> None:
        self._box.open()

    def action_back(self) -> None:
        if self._box.display:
            self.apply_filter("", self._view)
        elif not self._list.following:
            self._list.set_following(True)
        elif self._view != "Actions":
            self.action_view("Actions")
        else:
            super().action_back()

    def action_pause(self) -> None:
        self._list.set_following(not self._list.following)

    def action_view(self, name: str) -> None:
        self._view = name
        self._select()

    def action_flip(self, name: str) -> None:
        self.action_view("Actions" if self._view == name else name)

    def action_next_view(self, step: int) -> None:
        names = list(_VIEWS)
        self.action_view(names[(names.index(self._view) + step) % len(names)])

    @flow
    async def action_open_session(self) -> None:
        event = self.chosen().event
        if not (event.session_id and event.client):
            raise DefenseClawError("this event belongs to no session")
        key = event.session_id, event.client, event.agent, event.principal
        (await self.state.open_page("sessions")).go_to(key, event.turn_id)

    @flow
    async def action_session(self) -> None:
        if not (session := self.chosen().event.session_id):
            raise DefenseClawError("this event belongs to no session")
        self._box.set(queries.timeline(session))

    @flow
    async def action_raw(self) -> None:
        await record_dialogs.show_record(self, self.chosen())

    @flow
    async def action_copy(self) -> None:
        record_dialogs.copy_record(self, self.chosen())

    @flow
    async def action_export(self) -> None:
        what = f"The {self._view.lower()}" + f" that match `{self._box.value}`" * bool(self._box.value)
        await record_dialogs.export_view(self, self._list.view, what)

    @flow
    async def action_verify_chain(self) -> None:
        await record_dialogs.verify_chain(self)
