"""What every page has: the bars around it, and one way to preview, ask and change."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Static

from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.paths import abbreviate_home
from defenseclaw_engine.base.text import inert
from defenseclaw_tui.commands import commands_of, key_label
from defenseclaw_tui.screens.dialogs import Notice, Review, describe_change
from defenseclaw_tui.state import ConsoleState
from defenseclaw_tui.widgets.facts import Fact
from defenseclaw_tui.widgets.key_bar import KeyBar
from defenseclaw_tui.widgets.tones import marked, plain
from defenseclaw_tui.widgets.top_bar import TopBar

if TYPE_CHECKING:
    from defenseclaw_engine.operator.apply import Outcome, Plan
    from defenseclaw_engine.operator.snapshot import Snapshot

Result = TypeVar("Result")


def flow(steps: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Runs in a worker, so that it can wait for dialogs. What goes wrong is shown, and never ends the console."""

    async def guarded(page: "Page", *args: Any) -> None:
        try:
            await steps(page, *args)
        except (DefenseClawError, OSError) as error:
            await page.inform("That did not work", [marked(str(error), "bad")])
        finally:
            page.in_flow = False

    @functools.wraps(steps)
    def start(page: "Page", *args: Any) -> None:
        if not page.in_flow:
            page.in_flow = True
            page.run_worker(guarded(page, *args))

    return start


class Page(Screen[None]):
    NAME: ClassVar[str]
    ABOUT: ClassVar[str]
    # Keys that only move about, and so need no place in the menu.
    MOVES: ClassVar[dict[str, str]] = {}
    BINDINGS = [Binding("escape", "back", "Back", show=False)]

    def __init_subclass__(cls) -> None:
        """A page's keys come from the table of commands."""
        own = (
            Binding(c.key, c.action, c.short, show=bool(c.short), key_display=key_label(c.key), tooltip=c.title)
            for c in commands_of(cls.NAME)
        )
        cls.BINDINGS = [*own, *(Binding(keys, action, show=False) for keys, action in cls.MOVES.items())]
        super().__init_subclass__()

    def __init__(self, state: ConsoleState) -> None:
        super().__init__()
        self.state, self.shown = state, asyncio.Event()
        self.in_flow = self.is_ready = False
        self._keys_are_for: object = None

    def compose(self) -> ComposeResult:
        yield TopBar(self.NAME, self.state)
        yield from self.body()
        yield Static(id="progress")
        yield KeyBar()

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def show(self, snapshot: "Snapshot") -> None:
        """Called while the page is in view, when files have changed."""

    def events_changed(self) -> None:
        """Called while the page is in view, when the store may have new events."""

    def on_screen_resume(self, resume: events.ScreenResume) -> None:
        # A page that is built as the console quits stays empty.
        if not self.children:
            return
        # Styles are slow to apply, and a switch of pages applies them anyway if the theme has changed.
        resume.refresh_styles = False
        self.is_ready = True
        self.events_changed()
        self.catch_up()

    def catch_up(self) -> None:
        self.query_one(TopBar).refresh()
        if self.state.snapshot_error:
            self._show_progress(marked(self.state.snapshot_error, "bad"))
        if self.state.snapshot:
            self.show(self.state.snapshot)
            self.refresh_bindings()
        self.shown.set()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        writing = {command.action.partition("(")[0] for command in commands_of(self.NAME) if command.writes}
        return not (self.state.read_only and action in writing)

    def refresh_bindings_for(self, state: object) -> None:
        """Only when it has changed, since the footer is slow to build."""
        if state != self._keys_are_for:
            self._keys_are_for = state
            self.refresh_bindings()

    async def action_dismiss(self, result: None = None) -> None:
        """Does nothing: a second press of a closed dialog's button lands here, and must not close the page."""

    def action_back(self) -> None:
        self.app.switch_mode("overview")

    def say(self, text: str) -> None:
        self.notify(inert(abbreviate_home(text), 300), markup=False)

    async def in_thread(self, doing: str, work: Callable[[], Result]) -> Result:
        self._show_progress(plain(f"◌ {doing}…", "info"))
        try:
            return await asyncio.to_thread(work)
        finally:
            self._show_progress(None)

    def _show_progress(self, text: Any) -> None:
        for line in self.query("#progress").results(Static):
            line.update(text or "")
            line.display = bool(text)

    async def inform(self, title: str, facts: Sequence[Fact], *, copy: str = "") -> None:
        await self.app.push_screen_wait(Notice(title, facts, copy))

    async def confirm(self, title: str, facts: Sequence[Fact], verb: str, *, danger: bool = False) -> bool:
        if self.state.read_only:
            raise DefenseClawError("the console is read-only")
        return bool(await self.app.push_screen_wait(Review(title, facts, verb, danger=danger)))

    async def change(
        self,
        title: str,
        verb: str,
        plan: "Plan",
        intro: Sequence[Fact] = (),
        *,
        danger: bool = False,
        instead: Callable[[list[Fact]], Awaitable[None]] | None = None,
    ) -> "list[Outcome]":
        """Shows what the plan would do, asks, and does it. If it can do nothing, `instead` gets the reasons."""
        from defenseclaw_engine.base import transaction
        from defenseclaw_engine.operator.apply import SKIPPED, apply

        data_dir = self.state.data_dir
        outcomes, diff = await self.in_thread("Working out the change", lambda: transaction.preview(data_dir, plan))
        if not diff and instead:
            await instead([*describe_change(outcomes, ""), plain("")])
        elif not diff:
            await self.inform("Nothing to change", describe_change(outcomes, "") or [plain("It is already so.")])
        elif await self.confirm(title, [*intro, *describe_change(outcomes, diff)], verb, danger=danger):
            done = [o for o in await self.in_thread("Saving", lambda: apply(data_dir, plan)) if o.action != SKIPPED]
            self.state.reload()
            self.say(" ".join(outcome.summary for outcome in done))
            return done
        return []
