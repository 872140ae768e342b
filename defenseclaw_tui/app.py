"""The console's shell: its pages, and the watchers that keep them current."""

import asyncio
import gc
import importlib
import threading
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, cast

from textual import events, work
from textual.app import App
from textual.await_complete import AwaitComplete
from textual.binding import Binding
from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.message import Message
from textual.widgets import Input

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.errors import DefenseClawError
from defenseclaw_engine.base.watching import changes
from defenseclaw_engine.events.exposures import exposures
from defenseclaw_engine.events.follow import commits
from defenseclaw_engine.events.reader import EventReader
from defenseclaw_tui.commands import COMMANDS, PAGES, Command
from defenseclaw_tui.screens.page import Page
from defenseclaw_tui.state import ConsoleState
from defenseclaw_tui.themes import DARK, LIGHT
from defenseclaw_tui.throttle import Throttled
from defenseclaw_tui.toasts import Toasts

if TYPE_CHECKING:
    from defenseclaw_engine.operator.snapshot import Snapshot

# A change deep inside an agent's package, or a gateway that was killed, touches no watched file.
_RECHECK_SECONDS = 20


class EventsCommitted(Message):
    pass


def _load_page(name: str, state: ConsoleState) -> Page:
    """Each page is imported when it is first shown."""
    page: Page = getattr(importlib.import_module(f"defenseclaw_tui.screens.{name}"), f"{name.title()}Page")(state)
    return page


class Palette(Provider):
    @property
    def _console(self) -> "Console":
        return cast("Console", self.app)

    async def discover(self) -> Hits:
        for command in self._console.commands:
            yield DiscoveryHit(command.title, partial(self._console.run_command, command))

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for command in self._console.commands:
            if score := matcher.match(command.title):
                yield Hit(score, matcher.highlight(command.title), partial(self._console.run_command, command))


class Console(App[None]):
    TITLE = "DefenseClaw"
    CSS_PATH = "console.tcss"
    COMMANDS: ClassVar = {Palette, *App.COMMANDS}
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]
    BINDINGS = [
        *(Binding(str(number), f"page('{name}')", show=False) for number, name in enumerate(PAGES, 1)),
        Binding("m,f10", "menu", "Menu"),
        Binding("question_mark", "help", "Help"),
        Binding("ctrl+p,colon", "command_palette", show=False),
        Binding("q", "quit", "Quit"),
    ]

    def __init__(
        self, data_dir: DataDir, *, first_page: str = "overview", read_only: bool = False, is_demo: bool = False
    ) -> None:
        super().__init__()
        reload = Throttled(self, self._take_snapshot, 0.05)
        self.state = ConsoleState(data_dir, EventReader(data_dir.events), read_only, is_demo, reload, self.open_page)
        for name in PAGES:
            self.add_mode(name, partial(_load_page, name, self.state))
        self._first_page, self._leaving, self._stop_watching = first_page, threading.Event(), asyncio.Event()
        self._has_snapshot, self._watch_secrets = asyncio.Event(), Throttled(self, self._count_secrets, 2)
        self._toasts = Toasts(self, self.state)
        for theme in DARK, LIGHT:
            self.register_theme(theme)
        # A key goes straight to its place, with no scrolling on the way.
        self.theme, self.animation_level = DARK.name, "none"

    @property
    def commands(self) -> list[Command]:
        return [command for command in COMMANDS if not (command.writes and self.state.read_only)]

    @property
    def page(self) -> Page | None:
        """None while the console starts or quits."""
        pages = (screen for screen in self.screen_stack if isinstance(screen, Page) and screen.is_ready)
        return next(pages, None) if self.is_running else None

    async def on_mount(self) -> None:
        await self.switch_mode(self._first_page)
        self._watch_store()
        # After the first paint, since loading the engine competes with drawing.
        self.set_timer(0.1, self._watch_files)
        self.set_interval(_RECHECK_SECONDS, self.state.reload)
        self.set_interval(_RECHECK_SECONDS, self.on_events_committed)

    def on_unmount(self) -> None:
        self._leaving.set()
        self._stop_watching.set()

    def push_screen(self, screen: Any, *args: Any, **kwargs: Any) -> Any:
        """Keys in one burst all reach the same dialog, and Textual's `dismiss` closes whatever is on top.

        Only the first answer counts. This is done here so that it covers Textual's own palettes too.
        """
        dismiss = screen.dismiss
        screen.dismiss = lambda result=None: dismiss(result) if self.screen is screen else AwaitComplete()
        return super().push_screen(screen, *args, **kwargs)

    def on_key(self, key: events.Key) -> None:
        """Text typed straight after `/` went to the list that had the focus then, and comes back here unused."""
        if isinstance(self.focused, Input) and key.is_printable and key.character:
            self.focused.insert_text_at_cursor(key.character)

    async def open_page(self, name: str) -> Any:
        """Show a page, and return it once it has its data."""
        # A later key of the same burst may have opened a dialog, which must not be left behind on a hidden page.
        while len(self.screen_stack) > 1:
            await asyncio.sleep(0.05)
        mounted = self.switch_mode(name)
        # Taken before any wait, since the next key may show another page.
        page = self.screen_stack[0]
        assert isinstance(page, Page)
        await mounted
        await self._has_snapshot.wait()
        await page.shown.wait()
        return page

    def action_page(self, name: str) -> None:
        self.switch_mode(name)

    @work
    async def run_command(self, command: Command) -> None:
        page = await self.open_page(command.page)
        if command.action and not await page.run_action(command.action):
            page.say("That does not apply to what the cursor is on.")

    def action_menu(self) -> None:
        from defenseclaw_tui.screens.menus import Menu

        self.push_screen(Menu(self.commands), lambda chosen: chosen and self.run_command(chosen))

    def action_help(self) -> None:
        from defenseclaw_tui.screens.menus import help_for

        if self.page:
            self.push_screen(help_for(self.page, self.commands))

    async def _take_snapshot(self) -> None:
        def take() -> "Snapshot":
            from defenseclaw_engine.operator.snapshot import take_snapshot

            return take_snapshot(self.state.data_dir)

        try:
            self.state.snapshot, self.state.snapshot_error = await asyncio.to_thread(take), ""
        except (DefenseClawError, OSError) as error:
            self.state.snapshot_error = str(error)
        if self.page:
            self.page.catch_up()
        self._has_snapshot.set()

    @work
    async def _watch_files(self) -> None:
        await self._take_snapshot()
        from defenseclaw_engine.operator.snapshot import files_behind

        await self._build_ahead("sessions")
        # With everything loaded, a full collection would take long enough to delay a key press.
        gc.freeze()

        with suppress(OSError, UnicodeError):
            async for _ in changes(lambda: files_behind(self.state.data_dir, self.state.snapshot), self._stop_watching):
                self.state.reload()

    async def _build_ahead(self, name: str) -> None:
        """Building and styling a page take most of the time to open it. Textual has no public way to do them ahead."""
        styles_seen = self._css_update_count
        await self._init_mode(name)
        page = self.get_screen_stack(name)[0]
        page._css_update_count = styles_seen
        page.post_message(events.Resize(self.size, self.size))

    @work(thread=True)
    def _watch_store(self) -> None:
        seen = None
        with suppress(OSError, UnicodeError):
            for _ in commits(self.state.reader, self._leaving):
                try:
                    stored = self.state.reader.id_range()
                except DefenseClawError:
                    stored = None
                if stored != seen:
                    seen = stored
                    self.post_message(EventsCommitted())

    def on_events_committed(self) -> None:
        if self.page:
            self.page.events_changed()
        self._watch_secrets()
        self._toasts.catch_up()

    async def _count_secrets(self) -> None:
        with suppress(DefenseClawError):
            count = len(await asyncio.to_thread(exposures, self.state.reader))
            if self.state.snapshot and count != self.state.snapshot.exposed_secrets:
                self.state.reload()
