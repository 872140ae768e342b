"""Whether the operator is protected, and the way to each fix."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import click
from textual import on
from textual.app import SuspendNotSupported
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.base.text import counted
from defenseclaw_engine.events import queries
from defenseclaw_engine.events.filter import parse_filter, quoted
from defenseclaw_engine.events.sessions import Session
from defenseclaw_engine.launch import daemon
from defenseclaw_engine.operator.sessions import sessions_in
from defenseclaw_tui.screens.doctor import consult
from defenseclaw_tui.screens.event_dialogs import review_secrets
from defenseclaw_tui.screens.page import Page, flow
from defenseclaw_tui.screens.session_rows import session_cells
from defenseclaw_tui.throttle import Throttled
from defenseclaw_tui.widgets.charts import Chart, Series
from defenseclaw_tui.widgets.event_list import EventList
from defenseclaw_tui.widgets.rows import Rows
from defenseclaw_tui.widgets.tones import ACTION_MARKS, SYMBOLS, marked, plain

if TYPE_CHECKING:
    from defenseclaw_engine.operator.snapshot import Concern, Snapshot


# The chart's time ranges: a name, the number of bars, and the seconds in each bar.
_RANGES = [("2 minutes", 24, 5), ("hour", 30, 120), ("24 hours", 24, 3600), ("7 days", 28, 21600)]
# For each remedy: its label, and the page and action that carry it out, if it is not done here.
_REMEDIES = {
    "adopt": ("Adopt", "detect", "adopt_client"),
    "repair": ("Repair", "detect", "repair_client"),
    "set up": ("Set up", "detect", "set_up"),
    "repin": ("Review", "bindings", "select"),
    "promote": ("Activate", "bindings", "promote"),
    "complete enrollment": ("Complete", "enrollment", "complete"),
    "start gateway": ("Start", "", ""),
    "restart gateway": ("Restart", "", ""),
    "edit": ("Edit", "", ""),
    "replace secrets": ("Review", "", ""),
    "doctor": ("Doctor", "", ""),
    "read": ("Details", "", ""),
}


def _tile(title: str) -> Static:
    tile = Static(plain("…", "quiet"), classes="panel tile")
    tile.border_title = title
    return tile


class OverviewPage(Page):
    NAME = "overview"
    ABOUT = "Whether your agents are protected. Enter leads from a problem to its fix, and opens a session or a rule."

    def body(self) -> Iterable[Widget]:
        self._tiles = {name: _tile(name) for name in ("Gateway", "Bindings", "Unguarded", "Spend today")}
        self._concerns: Rows[Concern] = Rows(title="Checking…", classes="panel concerns")
        self._chart, self._rules = Chart(classes="panel"), Rows[str](title="Top rules", classes="panel top-rules")
        self._latest = EventList(self.state.reader, parse_filter(queries.ACTIONS))
        self._latest.border_title, self._latest.can_focus, self._latest.has_header = "Latest actions", False, False
        self._sessions = Rows[Session](title="Sessions", classes="panel recent", key=lambda session: session.key)
        self._range = 0 if self.state.is_demo else 2
        self._recount, self._reload_spend = Throttled(self, self._read_counts, 2), Throttled(self, self._read_spend, 5)
        yield Horizontal(*self._tiles.values(), classes="tiles")
        yield self._concerns
        yield self._sessions
        yield Horizontal(self._chart, self._rules, classes="trends")
        yield self._latest

    def show(self, snapshot: "Snapshot") -> None:
        status, (tone, protection) = snapshot.status, snapshot.protection
        gateway = marked(f"Port {status.gateway.port}", "good") if status.gateway else marked("Stopped", "info")
        self._tiles["Gateway"].update(marked("Managed", "good") if status.is_managed else gateway)
        stopped, total = sum(not binding.healthy for binding in status.bindings), len(status.bindings)
        bindings = marked(f"{stopped} of {total} stopped", "bad") if stopped else marked(f"{total} healthy", "good")
        self._tiles["Bindings"].update(bindings if total else marked("None yet", "info"))
        exposed = len(snapshot.exposed)
        self._tiles["Unguarded"].update(
            marked(counted(exposed, "agent"), "warn") if exposed else marked("None", "good")
        )
        self._concerns.border_title = marked(protection, tone).stylize("bold")
        empty = "Every agent that your editors launch is guarded, in action mode."
        self._concerns.show(snapshot.concerns(), self._cells, empty=empty)
        self._reload_spend()

    def _cells(self, concern: "Concern") -> list[Content]:
        label, level = _REMEDIES[self._remedy_for(concern)][0], concern.level
        return [plain(f"{SYMBOLS[level]} {label}", level), plain(abbreviate_home(concern.text), limit=400)]

    def _remedy_for(self, concern: "Concern") -> str:
        return (
            "read" if self.state.read_only and concern.remedy not in ("replace secrets", "doctor") else concern.remedy
        )

    def events_changed(self) -> None:
        self._latest.catch_up()
        self._recount()
        if self.state.snapshot:
            self._reload_spend()

    async def _read_counts(self) -> None:
        reader, (name, buckets, each) = self.state.reader, _RANGES[self._range]
        self._chart.border_title = f"Actions, last {name}"
        # The event list beside it reports a store that cannot be read.
        with suppress(DefenseClawError):
            series = await asyncio.to_thread(queries.over_time, reader, buckets, each)
            rules = await asyncio.to_thread(queries.top_rules, reader, time.time() - buckets * each, 20)
            sessions = await asyncio.to_thread(lambda: sessions_in(self.state.data_dir, reader).newest(4))
            cells = partial(session_cells, is_brief=False, has_units=True)
            self._sessions.show(
                sessions, cells, empty="None yet. One appears with its first prompt to a guarded agent."
            )
            strips = []
            for action, (symbol, tone) in ACTION_MARKS.items():
                values = [bucket.actions[action] for bucket in series]
                strips.append(Series(f"{symbol} {action:<7}{sum(values):>7,}", tone, values))
            self._chart.show(strips, f"{name} ago".replace("hour ago", "an hour ago"), "now")
            rows = [(rule, (plain(f"{count:>3,}", "strong"), plain(rule))) for rule, count in rules]
            self._rules.show_rows(rows, empty="No rule has matched.")

    async def _read_spend(self) -> None:
        snapshot = self.state.snapshot
        if snapshot is None:
            return
        has_budget = any(profile.budget for profile in snapshot.config.acp.profiles.values())
        # A project's file may set one, and the first turn under it makes the ledger.
        if not (has_budget or self.state.data_dir.ledger.exists()):
            self._tiles["Spend today"].update(marked("No budget", "quiet"))
            return
        from defenseclaw_engine.base.money import dollars
        from defenseclaw_engine.operator.spending import all_spending

        try:
            spending = await asyncio.to_thread(all_spending, self.state.data_dir)
        except DefenseClawError:
            self._tiles["Spend today"].update(marked("See Budgets", "bad"))
        else:
            today = dollars(list(spending.daily_cost.values())[-1])
            is_out = any(gauge.left == 0 for standing in spending.standings for gauge in standing.gauges)
            self._tiles["Spend today"].update(marked(f"{today}, used up", "bad") if is_out else marked(today, "good"))

    def action_next_range(self) -> None:
        self._range = (self._range + 1) % len(_RANGES)
        self.run_worker(self._read_counts())

    @on(Rows.OptionSelected, ".top-rules")
    @flow
    async def _show_rule(self) -> None:
        (await self.state.open_page("events")).apply_filter(f"rule:{quoted(self._rules.current or '*')}")

    @on(Rows.OptionSelected, ".recent")
    @flow
    async def _open_session(self) -> None:
        if session := self._sessions.current:
            (await self.state.open_page("sessions")).go_to(session.key)

    @on(Rows.OptionHighlighted, ".concerns")
    def _update_keys(self) -> None:
        self.refresh_bindings_for(self.check_action("acknowledge", ()))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        concern = self._concerns.current
        if action == "acknowledge" and not (concern and concern.remedy in ("adopt", "repair")):
            return False
        return super().check_action(action, parameters)

    @flow
    async def action_acknowledge(self) -> None:
        if concern := self._concerns.current:
            (await self.state.open_page("detect")).acknowledge_client(concern.target)

    @on(Rows.OptionSelected, ".concerns")
    def _chosen(self) -> None:
        concern = self._concerns.current
        if concern and self._remedy_for(concern) == "start gateway":
            self.action_toggle_gateway()
        elif concern:
            self._remedy(concern)

    @flow
    async def _remedy(self, concern: "Concern") -> None:
        _, page, action = _REMEDIES[remedy := self._remedy_for(concern)]
        if page:
            getattr(await self.state.open_page(page), f"action_{action}")(*filter(None, [concern.target]))
        elif remedy == "replace secrets":
            await review_secrets(self)
        elif remedy == "doctor":
            await consult(self)
        elif remedy == "edit":
            await self._edit(concern)
        elif remedy == "restart gateway":
            if await self.confirm("Restart the gateway?", [marked(concern.text, "bad")], "Restart"):
                await self.in_thread("Restarting the gateway", lambda: daemon.restart(self.state.data_dir))
                self.state.reload()
        else:
            advice = plain("This page updates by itself once that is put right.", "quiet")
            await self.inform("What is wrong", [marked(concern.text, concern.level), advice], copy=concern.text)

    async def _edit(self, concern: "Concern") -> None:
        advice = plain(
            "The file opens in your $VISUAL or $EDITOR. This page updates by itself once it is saved.", "quiet"
        )
        if await self.confirm("What is wrong", [marked(concern.text, "bad"), advice], "Open the file"):
            try:
                with self.app.suspend():
                    click.edit(filename=concern.target)
            except (click.ClickException, SuspendNotSupported) as error:
                raise DefenseClawError(f"{concern.target} could not be opened: {error}") from None

    @flow
    async def action_doctor(self) -> None:
        await consult(self)

    @flow
    async def action_toggle_gateway(self) -> None:
        data_dir = self.state.data_dir
        if self.state.snapshot and self.state.snapshot.status.is_managed:
            raise DefenseClawError("your administrator runs the gateway")
        if daemon.state(data_dir):
            warning = (
                "Open sessions wait ten seconds for it. "
                "Then action mode blocks everything, and observe mode records nothing."
            )
            if await self.confirm("Stop the gateway?", [plain(warning)], "Stop", danger=True):
                await self.in_thread("Stopping the gateway", lambda: daemon.stop(data_dir))
        elif await self.confirm(
            "Start the gateway?", [plain("It runs in the background, and listens on loopback only.")], "Start"
        ):
            self.say(daemon.describe(await self.in_thread("Starting the gateway", lambda: daemon.start(data_dir))))
        self.state.reload()
