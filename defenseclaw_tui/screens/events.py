"""The live event list."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from textual import on
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.events import chain, describe, export, queries
from defenseclaw_engine.events.filter import FIELDS, FilterError, parse_filter
from defenseclaw_engine.events.record import to_record
from defenseclaw_engine.events.schema import Stored
from defenseclaw_tui.screens.forms import Field, Form
from defenseclaw_tui.screens.page import Page, flow
from defenseclaw_tui.widgets.event_list import EventList
from defenseclaw_tui.widgets.facts import Fact
from defenseclaw_tui.widgets.filter_box import FilterBox
from defenseclaw_tui.widgets.tones import counted, mark_of, marked, plain, stacked

if TYPE_CHECKING:
    from defenseclaw_engine.operator.snapshot import Snapshot

_FINDINGS = "-action:allow"


def _headline(stored: Stored) -> Content:
    symbol, tone = mark_of(stored.event)
    outcome = plain(f"{symbol} {describe.outcome(stored.event).capitalize()}. ", tone).stylize("bold")
    return outcome + describe.meaning(stored.event)


def _explanation(stored: Stored) -> list[Fact]:
    event = stored.event
    way = {"client_to_agent": ", from the editor to the agent", "agent_to_client": ", from the agent to the editor"}
    return [
        _headline(stored),
        plain(""),
        ("Why", event.reason),
        ("What", event.evidence),
        ("Rules", f"{', '.join(event.rule_ids)} ({event.severity.lower()})" if event.rule_ids else ""),
        ("When", f"{describe.local_time(event):%Y-%m-%d %H:%M:%S}"),
        ("Binding", f"{describe.binding(event)}, profile '{event.profile}', {event.mode} mode" if event.mode else ""),
        ("Method", event.method and event.method + way.get(event.direction, "")),
        ("Session", event.session_id),
        (
            "Judged in",
            f"{event.latency_us / 1000:.2f} ms, for {counted(event.frame_count, 'frame')}" if event.frame_count else "",
        ),
    ]


class EventsPage(Page):
    NAME = "events"
    ABOUT = (
        "Every decision, as it is made. A filter is words and field:value terms; `-` excludes, a comma is `or`, "
        "and Tab completes:\n\n  agent:kiro decision:block severity:>=high rule:SEC-* since:2h\n\n"
        f"Fields: {', '.join(FIELDS)}."
    )
    AUTO_FOCUS = "EventList"

    def body(self) -> Iterable[Widget]:
        self._box, self._list = FilterBox(self.state.reader), EventList(self.state.reader, classes="panel")
        self._mistake, self._preview = Static(id="mistake"), Static(id="event-preview")
        return self._box, self._mistake, self._list, self._preview

    def show(self, snapshot: "Snapshot") -> None:
        if snapshot.status.is_managed:
            self._list.when_empty = "Your administrator keeps this machine's events."

    def events_changed(self) -> None:
        self._list.catch_up()

    @on(EventList.Moved)
    def _describe(self) -> None:
        rows, stored = self._list, self._list.selected
        state = plain("● live", "good") if rows.following else plain(f"‖ paused, {rows.unseen:,} new", "warn")
        rows.border_title = state + plain(
            f" · {counted(len(rows.view), 'event')}{' or more' * rows.view.is_cut}", "quiet"
        )
        lines = [_headline(stored), plain(abbreviate_home(describe.summary(stored.event)), limit=500)] if stored else []
        self._preview.update(stacked(lines))

    @property
    def _stored(self) -> Stored:
        if self._list.selected is None:
            raise DefenseClawError("there is no event here")
        self._list.set_following(False)
        return self._list.selected

    def apply_filter(self, expression: str) -> None:
        self._box.value, self._box.cursor_position = expression, len(expression)
        self._box.display = bool(expression)

    @on(Input.Changed)
    def _filter_changed(self) -> None:
        try:
            self._list.select(parse_filter(self._box.value))
        except FilterError as error:
            carets = " " * min(error.start, 40) + "^" * min(max(error.end - error.start, 1), 12)
            self._mistake.update(plain(f"{carets} {error.problem}", "bad"))
            self._mistake.display = True
        else:
            self._mistake.display = False

    @on(Input.Submitted)
    def _leave_box(self) -> None:
        self._box.display = bool(self._box.value)
        self._list.focus()

    def action_filter(self) -> None:
        self._box.open()

    def action_back(self) -> None:
        if self._box.display:
            self.apply_filter("")
            self._list.focus()
        elif not self._list.following:
            self._list.set_following(True)
        else:
            super().action_back()

    def action_pause(self) -> None:
        self._list.set_following(not self._list.following)

    def action_findings(self) -> None:
        terms = self._box.value
        self.apply_filter(
            terms.replace(_FINDINGS, "").strip() if _FINDINGS in terms else f"{terms} {_FINDINGS}".strip()
        )

    @flow
    async def action_session(self) -> None:
        if not (session := self._stored.event.session_id):
            raise DefenseClawError("this event belongs to no session")
        self.apply_filter(queries.timeline(session))

    @on(EventList.Opened)
    @flow
    async def action_explain(self) -> None:
        await self.inform(f"Event {self._stored.id:,}", _explanation(self._stored))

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
        from defenseclaw_engine.operator.profiles import plan_exception

        event = self._stored.event
        await self.change("Was this a false alarm?", "Add exception", lambda draft: plan_exception(draft, event))

    @flow
    async def action_export(self) -> None:
        if given := await self.app.push_screen_wait(
            Form("Export events", [Field("file", "File", "events.jsonl", hint=".jsonl or .csv")])
        ):
            path, view = Path(given["file"]).expanduser().absolute(), self._list.view
            what = f"The events that match `{self._box.value}`" if self._box.value else "All events"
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
