"""Each binding's health, and changing it."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from textual import on
from textual.containers import Container
from textual.widget import Widget

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.base.text import counted
from defenseclaw_engine.events import describe, queries
from defenseclaw_engine.events.filter import parse_filter, quoted
from defenseclaw_engine.events.schema import StoreError
from defenseclaw_engine.model.binding_id import BindingId
from defenseclaw_engine.model.vocabulary import Mode
from defenseclaw_engine.operator.refresh import plan_refresh
from defenseclaw_engine.operator.remove import plan_remove
from defenseclaw_engine.operator.setup import SetupRequest, plan_setup
from defenseclaw_engine.operator.snapshot import Snapshot
from defenseclaw_engine.operator.status import BindingStatus
from defenseclaw_tui.screens.page import Page, flow
from defenseclaw_tui.widgets.event_columns import actions
from defenseclaw_tui.widgets.event_list import EventList
from defenseclaw_tui.widgets.facts import Fact, Facts
from defenseclaw_tui.widgets.rows import Cells, Rows
from defenseclaw_tui.widgets.tones import fit, mark_of, marked, plain


def _cells(binding: BindingStatus) -> Cells:
    health = marked(binding.state, "good" if binding.healthy else "warn" if binding.will_ask else "bad")
    version = binding.lock.agent_pin.version if binding.lock else ""
    return [plain(binding.id, "strong"), health, binding.mode, binding.profile, plain(version, "quiet", limit=30)]


def _facts_of(binding: BindingStatus) -> Iterable[Fact]:
    for drift in binding.drifts:
        yield marked(drift.problem[:1].upper() + drift.problem[1:], "warn" if drift.tolerated else "bad")
        yield from [("Pinned", drift.pinned), ("Actual", drift.actual)]
    if binding.drifts:
        yield plain("Press p to review this and pin it again, or d to remove the binding.\n", "info", lines=True)
    if lock := binding.lock:
        yield "Profile", f"{binding.profile} (from: {binding.profile_source or 'the lock'})"
        yield "Mode", f"{binding.mode}, fails {lock.fail_mode}"
        yield "Entries", ", ".join(entry.pointer[-1] for entry in lock.entries)
        yield "Agent", lock.agent_pin.path
    yield from binding.coverage.rows
    yield from (("Note", note) for note in binding.notes)


def _preview_facts(preview: queries.Preview) -> list[Fact]:
    if not preview.observed:
        return [
            marked("Nothing has been observed yet, so there is no telling what this would stop.", "warn"),
            plain(""),
        ]
    blocked, asked, redacted = (preview.actions[action] for action in ("block", "confirm", "redact"))
    effect = f"blocked {blocked}, asked about {asked} and redacted {redacted}"
    headline = f"Of {counted(preview.observed, 'observed event')}, it would have {effect}."
    examples = {
        (describe.outcome(s.event), abbreviate_home(describe.summary(s.event))): mark_of(s.event)[1]
        for s in preview.examples
    }
    return [
        plain(headline, "strong"),
        *(plain(f"{what:<13}", tone) + fit(summary, 56) for (what, summary), tone in examples.items()),
        plain(""),
    ]


class BindingsPage(Page):
    NAME = "bindings"
    ABOUT = (
        "A binding is one agent in one editor, behind the guard. "
        "It stops when the agent, the guard or its entry changes, until you pin it again."
    )

    def body(self) -> Iterable[Widget]:
        self._rows = Rows[BindingStatus](
            "BINDING", "STATE", "MODE", "PROFILE", "VERSION", title="Bindings", classes="panel bindings"
        )
        self._facts = Facts(classes="panel")
        self._latest = EventList(self.state.reader, parse_filter('binding:""'))
        self._latest.border_title, self._latest.can_focus, self._latest.has_header = "Latest actions", False, False
        self._latest.when_empty = "Nothing yet. Start a thread with its entry in the editor."
        self._latest.columns = lambda width: [column for column in actions(width) if column.title != "AGENT"]
        yield self._rows
        yield Container(self._facts, self._latest, classes="split")

    def events_changed(self) -> None:
        self._latest.catch_up()

    def show(self, snapshot: Snapshot) -> None:
        empty = "No bindings yet. Press 2 to find or set up an agent."
        self._rows.show(snapshot.status.bindings, _cells, empty=empty)
        self._describe()

    @on(Rows.OptionHighlighted)
    def _describe(self) -> None:
        binding = self._rows.current
        self._facts.border_title = plain(binding.id if binding else "")
        self._facts.show(_facts_of(binding) if binding else [])
        self._latest.select(parse_filter(f"{queries.ACTIONS} binding:{quoted(str(binding.id) if binding else '')}"))

    @property
    def _binding(self) -> BindingStatus:
        if self._rows.current is None:
            raise DefenseClawError("there is no binding yet; press 2 to find or set up an agent")
        return self._rows.current

    def action_select(self, name: str) -> None:
        for binding in (binding for binding in self._rows.items if str(binding.id) == name):
            self._rows.go_to(binding)

    def action_promote(self, name: str) -> None:
        self.action_select(name)
        self.action_activate()

    @flow
    async def action_activate(self) -> None:
        binding, intro = self._binding, []
        with suppress(StoreError):
            preview = partial(queries.promotion_preview, self.state.reader, *binding.id, 40)
            intro = _preview_facts(await self.in_thread("Reading what was observed", preview))
        await self._set_mode(binding.id, "action", "Activate", intro)

    @flow
    async def action_observe(self) -> None:
        warning = marked("Nothing will be blocked or redacted.", "warn")
        await self._set_mode(self._binding.id, "observe", "Observe", [warning, plain("")])

    async def _set_mode(self, binding: BindingId, mode: Mode, verb: str, intro: list[Fact]) -> None:
        plan = partial(plan_setup, requests=[SetupRequest(binding, mode=mode)])
        restart = plain("Its open threads will stop, and need to be started again.", "quiet")
        await self.change(f"Put {binding} in {mode} mode?", verb, plan, [*intro, restart])

    @flow
    async def action_repin(self) -> None:
        binding = self._binding.id
        await self.change(f"Pin {binding} again?", "Pin again", lambda draft: plan_refresh(draft, *binding))

    @flow
    async def action_remove(self) -> None:
        binding = self._binding.id
        await self.change(f"Remove {binding}?", "Remove", partial(plan_remove, binding=binding), danger=True)

    @flow
    async def action_events(self) -> None:
        expression = f"binding:{quoted(str(self._binding.id))}"
        (await self.state.open_page("events")).apply_filter(expression)
