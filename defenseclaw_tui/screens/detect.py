"""Each editor's agent entries, and taking them over."""

import shlex
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from textual import on
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.editors import CUSTOM
from defenseclaw_engine.operator.adopt import plan_adopt
from defenseclaw_engine.operator.consent import BRIDGE_CARE, CUSTOM_CARE
from defenseclaw_engine.operator.found import FoundAgent
from defenseclaw_engine.operator.profiles import plan_acknowledge
from defenseclaw_engine.operator.setup import plan_setup
from defenseclaw_engine.operator.snapshot import Snapshot
from defenseclaw_tui.screens.page import Page, flow
from defenseclaw_tui.screens.setup_form import SetupForm, request_from
from defenseclaw_tui.widgets.facts import Fact, Facts
from defenseclaw_tui.widgets.rows import Cells, Rows
from defenseclaw_tui.widgets.tones import Tone, marked, plain

_CLASSES: dict[str, tuple[str, Tone, str]] = {
    "unbound": (
        "unbound",
        "warn",
        "It was set up on another machine, or its lock is gone, so it cannot start here. "
        "Press a to repair it. It goes on working on the other machine.",
    ),
    "adoptable": (
        "unguarded",
        "warn",
        "Press a to put the guard in front. It keeps its name, arguments and environment.",
    ),
    "client_registry": (
        "unguarded",
        "warn",
        "The editor launches it from its own registry. Press a to replace it with a guarded entry.",
    ),
    "bridge": ("bridge", "warn", f"Press a to put the guard in front. {BRIDGE_CARE}"),
    "client_default": (
        "unguarded",
        "warn",
        "The editor offers it by default. Press a to override it with a guarded entry of the same name.",
    ),
    "guarded": ("guarded", "good", "Its traffic goes through the guard."),
    "installable": ("installed", "info", "It is on PATH, but not in this editor. Press s to set it up."),
    "foreign": ("foreign", "quiet", "Not an agent in the catalog, so it is left untouched."),
}
_CUSTOM_OFFER = f"It is not in the catalog. If it is an ACP program, press c to guard it. {CUSTOM_CARE}"


def _identity(found: FoundAgent) -> tuple[object, ...]:
    return found.path, found.entry.pointer if found.entry else found.key


def _facts_of(found: FoundAgent, remote_note: str, is_exposed: bool) -> Iterable[Fact]:
    advice = _CUSTOM_OFFER if found.can_be_custom else _CLASSES[found.kind][2]
    yield plain(advice if found.can_adopt or not found.is_unguarded else f"{found.advice.capitalize()}.")
    yield from [plain("Press x to accept it as it is, and end the warning.", "quiet")] * is_exposed
    if found.entry:
        yield "Launches", shlex.join(word[:400] for word in found.entry.argv[:50])
        yield "Environment", ", ".join(found.entry.env)
    yield "Settings", str(found.path)
    yield "Class", found.kind
    yield "Over SSH", remote_note


class DetectPage(Page):
    NAME = "detect"
    ABOUT = (
        "Every agent entry in your editors. Adopting one puts the guard in front of it, in observe mode; "
        "removing the binding undoes that."
    )

    def body(self) -> Iterable[Widget]:
        self._rows, self._facts = Rows[FoundAgent](title="Entries"), Facts(title="Entry", classes="panel aside")
        self._marked: set[tuple[object, ...]] = set()
        self._remote_notes: dict[Path, str] = {}
        self._exposed: list[FoundAgent] = []
        yield Container(self._rows, self._facts, classes="split")

    def show(self, snapshot: Snapshot) -> None:
        self._remote_notes = {report.path: report.remote_note for report in snapshot.clients}
        self._exposed = snapshot.exposed
        rows: list[tuple[FoundAgent | None, Cells]] = []
        for report in (report for report in snapshot.clients if report.is_present):
            rows.append(
                (None, [plain(report.editor.name, "strong") + plain(f"  {abbreviate_home(str(report.path))}", "quiet")])
            )
            if report.error:
                rows.append((None, [marked(report.error, "bad")]))
            rows += [
                (found, self._cells(found))
                for found in sorted(report.found, key=lambda found: list(_CLASSES).index(found.kind))
            ]
        self._rows.show_rows(rows, empty="No editor's settings were found. Press s to set up an agent all the same.")
        self._describe()

    def _cells(self, found: FoundAgent) -> list[Content]:
        name, tone, _ = _CLASSES[found.kind]
        if found.is_unguarded and found not in self._exposed:
            name, tone = "accepted", "quiet"
        is_selectable = found.can_adopt and not self.state.read_only
        box = "   " if not is_selectable else "[x]" if _identity(found) in self._marked else "[ ]"
        return [plain(box), marked(name, tone), plain(found.label, limit=200), plain(found.agent or "", "quiet")]

    @on(Rows.OptionHighlighted)
    def _describe(self) -> None:
        found = self._rows.current
        self._facts.border_title = plain(found.label if found else "", limit=200)
        self._facts.show(_facts_of(found, self._remote_notes[found.path], found in self._exposed) if found else [])

    def action_mark(self) -> None:
        if (found := self._rows.current) and found.can_adopt:
            self._marked ^= {_identity(found)}
            self.catch_up()

    def action_mark_all(self) -> None:
        every = {_identity(found) for found in self._rows.items if found.can_adopt}
        self._marked = set() if self._marked >= every else every
        self.catch_up()

    @on(Rows.OptionSelected)
    async def _chosen(self) -> None:
        if (found := self._rows.current) and found.can_be_custom:
            await self.run_action("adopt_custom")
        elif found and (found.can_adopt or found.kind == "installable"):
            await self.run_action("adopt" if found.can_adopt else "set_up")

    def action_adopt_client(self, client: str) -> None:
        self._adopt_all([found for found in self._exposed if found.client == client])

    def action_repair_client(self, client: str) -> None:
        self._adopt_all([found for found in self._rows.items if found.client == client and found.kind == "unbound"])

    def _adopt_all(self, entries: list[FoundAgent]) -> None:
        self._marked = {_identity(found) for found in entries if found.can_adopt}
        self.catch_up()
        if self._marked:
            self.action_adopt()
        elif entries:
            self._acknowledge(entries)

    def acknowledge_client(self, client: str) -> None:
        self._acknowledge([found for found in self._exposed if found.client == client])

    def action_acknowledge(self) -> None:
        chosen = [found for found in self._exposed if _identity(found) in self._marked]
        self._acknowledge(chosen or [found for found in self._exposed if found == self._rows.current])

    @flow
    async def _acknowledge(self, entries: list[FoundAgent]) -> None:
        if not entries:
            raise DefenseClawError("move to an entry that is marked as unguarded")
        await self._offer_to_accept("Accept these as unguarded?", entries, [])

    async def _offer_to_accept(self, title: str, entries: list[FoundAgent], why: list[Fact]) -> None:
        plan = partial(plan_acknowledge, names=[f"{found.client}/{found.key}" for found in entries])
        if await self.change(title, "Accept as unguarded", plan, why):
            self._marked = set()

    @flow
    async def action_adopt(self) -> None:
        """The selected entries; else the one under the cursor; else all that can be."""
        current = self._rows.current
        candidates = [current] if current and current.can_adopt else self._rows.items
        wanted = self._marked or {_identity(found) for found in candidates if found.can_adopt}
        plan = partial(plan_adopt, chosen=lambda found: _identity(found) in wanted, allow_bridge=True)
        kinds = {found.kind for found in self._rows.items if _identity(found) in wanted}
        verb = "Repair" if kinds == {"unbound"} else "Adopt"
        exposed = [found for found in self._exposed if _identity(found) in wanted]
        instead = partial(self._offer_to_accept, "These cannot be guarded yet", exposed) if exposed else None
        if await self.change(f"{verb} these entries?", verb, plan, instead=instead):
            self._marked = set()

    @flow
    async def action_adopt_custom(self) -> None:
        found = self._rows.current
        if not (found and found.can_be_custom):
            raise DefenseClawError("move to an entry that is not in the catalog, or press s to add a program")
        plan = partial(plan_adopt, chosen=lambda each: _identity(each) == _identity(found), custom_entries=[found.key])
        await self.change(f"Guard '{found.label}' as an ACP program?", "Guard", plan)

    @flow
    async def action_set_up(self) -> None:
        installed = [found for found in self._rows.items if found.kind == "installable"]
        first = self._rows.current if self._rows.current in installed else next(iter(installed), None)
        form = SetupForm(first.client, first.key) if first else SetupForm("", "")
        if given := await self.app.push_screen_wait(form):
            request = request_from(given)
            for outcome in await self.change("Set up this agent?", "Set up", partial(plan_setup, requests=[request])):
                if outcome.lock and request.binding.client == CUSTOM:
                    command = shlex.join(outcome.lock.entries[0].argv)
                    await self.inform("Make this the agent's command in your editor", [plain(command)], copy=command)
