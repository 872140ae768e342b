"""Each binding's health, and changing it."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import ClassVar

from textual import on
from textual.binding import BindingType
from textual.containers import Container
from textual.widget import Widget

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.events import describe, queries
from defenseclaw_engine.events.filter import quoted
from defenseclaw_engine.events.schema import StoreError
from defenseclaw_engine.model.vocabulary import Mode
from defenseclaw_engine.operator.refresh import plan_refresh
from defenseclaw_engine.operator.remove import plan_remove
from defenseclaw_engine.operator.setup import SetupRequest, plan_setup
from defenseclaw_engine.operator.snapshot import Snapshot
from defenseclaw_engine.operator.status import BindingStatus
from defenseclaw_tui.screens.page import Page, bindings_of, flow
from defenseclaw_tui.widgets.facts import Fact, Facts
from defenseclaw_tui.widgets.rows import Cells, Rows
from defenseclaw_tui.widgets.tones import counted, fit, homely, mark_of, marked, plain


def _facts_of(binding: BindingStatus) -> Iterable[Fact]:
    for drift in binding.drifts:
        yield marked(drift.problem[:1].upper() + drift.problem[1:], "warn" if drift.tolerated else "bad")
        yield from [("Pinned", drift.pinned), ("Actual", drift.actual)]
    if binding.drifts:
        yield plain("Press p to review this and pin it again.\n", "info", lines=True)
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
        (describe.outcome(s.event), homely(describe.summary(s.event))): mark_of(s.event)[1] for s in preview.examples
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
    BINDINGS: ClassVar[list[BindingType]] = bindings_of(NAME)

    def body(self) -> Iterable[Widget]:
        self._rows = Rows[BindingStatus]("BINDING", "STATE", "MODE", "PROFILE", title="Bindings", classes="panel brief")
        self._facts = Facts(classes="panel")
        yield Container(self._rows, self._facts, classes="split")

    def show(self, snapshot: Snapshot) -> None:
        rows: list[tuple[BindingStatus, Cells]] = [
            (
                b,
                [
                    plain(b.pair, "strong"),
                    marked("healthy", "good") if b.healthy else marked("stopped", "bad"),
                    b.mode,
                    b.profile,
                ],
            )
            for b in snapshot.status.bindings
        ]
        self._rows.show(rows, empty="No bindings yet. Press 2 to find or set up an agent.")
        self._describe()

    @on(Rows.OptionHighlighted)
    def _describe(self) -> None:
        binding = self._rows.current
        self._facts.border_title = plain(binding.pair if binding else "")
        self._facts.show(_facts_of(binding) if binding else [])

    @property
    def _binding(self) -> BindingStatus:
        if self._rows.current is None:
            raise DefenseClawError("there is no binding yet; press 2 to find or set up an agent")
        return self._rows.current

    def action_select(self, pair: str) -> None:
        for binding in (binding for binding in self._rows.items if binding.pair == pair):
            self._rows.go_to(binding)

    def action_promote(self, pair: str) -> None:
        self.action_select(pair)
        self.action_activate()

    @flow
    async def action_activate(self) -> None:
        binding, intro = self._binding, []
        with suppress(StoreError):
            preview = partial(queries.promotion_preview, self.console.reader, binding.client, binding.agent, 40)
            intro = _preview_facts(await self.slowly("Reading what was observed", preview))
        await self._set_mode(binding, "action", "Activate", intro)

    @flow
    async def action_observe(self) -> None:
        await self._set_mode(
            self._binding, "observe", "Observe", [marked("Nothing will be blocked or redacted.", "warn"), plain("")]
        )

    async def _set_mode(self, binding: BindingStatus, mode: Mode, verb: str, intro: list[Fact]) -> None:
        request = SetupRequest(binding.client, binding.agent, mode=mode)
        restart = plain("Its open threads will stop, and need to be started again.", "quiet")
        await self.change(
            f"Put {binding.pair} in {mode} mode?", verb, lambda draft: [plan_setup(draft, request)], [*intro, restart]
        )

    @flow
    async def action_repin(self) -> None:
        binding = self._binding
        await self.change(
            f"Pin {binding.pair} again?", "Pin again", partial(plan_refresh, client=binding.client, agent=binding.agent)
        )

    @flow
    async def action_remove(self) -> None:
        binding = self._binding
        await self.change(
            f"Remove {binding.pair}?", "Remove", partial(plan_remove, pair=(binding.client, binding.agent)), danger=True
        )

    @flow
    async def action_events(self) -> None:
        expression = f"binding:{quoted(self._binding.pair)}"
        (await self.console.go("events")).apply_filter(expression)
