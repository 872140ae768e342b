"""The live stream: actions, and the frames beneath them."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from textual import on
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.events import chain, describe, export, queries
from defenseclaw_engine.events.event import Event
from defenseclaw_engine.events.filter import FIELDS, both, parse_filter
from defenseclaw_engine.events.record import to_record
from defenseclaw_engine.events.schema import Stored
from defenseclaw_tui.screens import event_dialogs
from defenseclaw_tui.screens.forms import Field, Form
from defenseclaw_tui.screens.page import Page, flow
from defenseclaw_tui.widgets import event_columns
from defenseclaw_tui.widgets.event_list import NOTHING_YET, EventList
from defenseclaw_tui.widgets.facts import Fact
from defenseclaw_tui.widgets.filter_box import FilterBox
from defenseclaw_tui.widgets.tones import STYLES, counted, link, marked, plain, stacked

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


class EventsPage(Page):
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
        self.refresh_bindings_for(bool(stored and describe.can_allow(stored.event)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        stored = self._list.selected
        if action == "allow" and not (stored and describe.can_allow(stored.event)):
            return False
        return super().check_action(action, parameters)

    @property
    def _stored(self) -> Stored:
        if self._list.selected is None:
            raise DefenseClawError("there is no event here")
        self._list.set_following(False)
        return self._list.selected

    def apply_filter(self, expression: str, view: str = "Actions") -> None:
        self._box.set(expression)
        self._list.focus()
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
        event = self._stored.event
        if not (event.session_id and event.client):
            raise DefenseClawError("this event belongs to no session")
        key = event.session_id, event.client, event.agent, event.principal
        (await self.state.open_page("sessions")).go_to(key, event.turn_id)

    @flow
    async def action_allow(self) -> None:
        await event_dialogs.allow(self, self._stored)

    @flow
    async def action_secrets(self) -> None:
        await event_dialogs.review_secrets(self)

    @flow
    async def action_session(self) -> None:
        if not (session := self._stored.event.session_id):
            raise DefenseClawError("this event belongs to no session")
        self._box.set(queries.timeline(session))

    @on(EventList.Opened)
    @flow
    async def action_explain(self) -> None:
        await event_dialogs.explain(self, self._stored)

    @flow
    async def action_raw(self) -> None:
        text = json.dumps(to_record(self._stored), indent=2)
        await self.inform("v8 record", [plain(text, limit=50_000, lines=True)], copy=text)

    @flow
    async def action_copy(self) -> None:
        self.app.copy_to_clipboard(json.dumps(to_record(self._stored)))
        self.say("Copied the v8 record.")

    @flow
    async def action_exempt(self) -> None:
        await event_dialogs.exempt(self, self._stored)

    @flow
    async def action_export(self) -> None:
        if given := await self.app.push_screen_wait(
            Form("Export events", [Field("file", "File", "events.jsonl", hint=".jsonl or .csv")])
        ):
            path, view = Path(given["file"]).expanduser().absolute(), self._list.view
            what = f"The {self._view.lower()}" + f" that match `{self._box.value}`" * bool(self._box.value)
            if await self.confirm("Export?", [plain(f"{what} go to the new file {path}.")], "Export"):
                await self.in_thread(
                    "Exporting", lambda: export.to_file(path, view.reader.between(0, view.seen_up_to, view.selection))
                )
                self.say(f"Exported to {path}.")

    @flow
    async def action_verify_chain(self) -> None:
        checked = await self.in_thread("Verifying the chain", lambda: chain.verify(self.state.reader))
        if checked.problem:
            raise DefenseClawError(f"the event chain is broken: {checked.problem}")
        facts: list[Fact] = [marked(f"{counted(checked.records, 'record')} verified.", "good"), ("Head", checked.head)]
        await self.inform("The chain is whole", facts, copy=checked.head)
